#include "core/hybrid/compiled_mode.h"

#include <algorithm>
#include <utility>

#include "core/flow/engine_selection.h"
#include "core/model/transforms/input_extraction.h"

namespace reachflow {
namespace {

/// The result is valid only for flows whose duration is at most `horizon`.
CompiledDynamics compile_dynamics(const Model& model, std::span<const Expression> derivatives,
                                  const Rational& horizon) {
  CompiledDynamics dynamics{compile_tape_with_extracted_inputs(derivatives), nullptr};
  dynamics.linear = select_linear_system(
      derivatives, dynamics.tape, enclose_rational(horizon).get_upper(),
      {.state_count = model.system.get_dimension(), .is_restarted = model.system.has_modes()});
  return dynamics;
}

CompiledDynamics compile_timed_dynamics(const Model& model, std::vector<Expression> derivatives,
                                        bool is_scaled) {
  derivatives.push_back(Expression::make_constant(Rational(1)));
  if (is_scaled) {
    const Expression scale = Expression::make_variable(static_cast<int>(derivatives.size()));
    for (Expression& derivative : derivatives) derivative = scale * derivative;
    derivatives.emplace_back();
  }
  // A scaled flow has duration 1, independent of the horizon.
  return compile_dynamics(
      model, derivatives,
      is_scaled ? Rational(1) : model.specification.bounds.get_max_dwell_time());
}

JumpConstraints compile_jump_constraints(const Mode& source, const Jump& jump,
                                         ConstraintSet enabled, const ConstraintSet& invariant) {
  const auto variable_count = static_cast<int>(source.derivatives.size());
  enabled.add_constraints(invariant);
  JumpConstraints jump_constraints{std::move(enabled), {}, {}, {}};
  Conjunction outward;
  for (const RangeConstraint& constraint :
       jump_constraints.enabled_in_invariant.get_constraints()) {
    if (!constraint.exact) continue;
    const Expression& function = constraint.exact->constraint.value;
    const Expression lie_derivative = function.compute_lie_derivative(source.derivatives);
    Tape derivative_tape = compile_tape({&lie_derivative, 1}, variable_count);
    if (derivative_tape.outputs.front().empty()) continue;
    jump_constraints.surfaces.push_back(
        {constraint, compile_tape({&function, 1}, variable_count), std::move(derivative_tape)});
    const Constraint& required = constraint.exact->constraint;
    for (const RangeConstraint& boundary : invariant.get_constraints()) {
      if (!boundary.has_same_function(constraint)) continue;
      const Constraint& maintained = boundary.exact->constraint;
      if (maintained.lower && maintained.lower == required.upper)
        outward.push_back({lie_derivative, std::nullopt, 0});
      if (maintained.upper && maintained.upper == required.lower)
        outward.push_back({lie_derivative, 0, std::nullopt});
    }
  }
  jump_constraints.outward_flow = ConstraintSet(outward, variable_count);
  for (int i = 0; i < variable_count && !jump_constraints.reset; ++i) {
    if (!jump.reset[i].is_variable(i))
      jump_constraints.reset = compile_tape(jump.reset, variable_count);
  }
  return jump_constraints;
}

CompiledJump compile_jump(const Model& model, const CompiledMode& source, const Jump& jump) {
  // No run is lost: a jump whose reset violates the target mode's invariant cannot be taken.
  Conjunction constraints = jump.guard;
  append_constraints(
      constraints,
      substitute_variables(model.system.automaton->get_mode(jump.target).invariant, jump.reset));
  const ConstraintSet enabled(constraints, model.system.get_dimension());
  return {&jump, enabled, LazyValue<JumpConstraints>([&, enabled] {
            return compile_jump_constraints(*source.mode, jump, enabled, source.invariant);
          })};
}

}  // namespace

const CompiledMode& CompiledModeCache::operator[](ModeId id) {
  if (const auto iterator = modes_.find(id); iterator != modes_.end()) return iterator->second;
  const Automaton& automaton = *model_->system.automaton;
  const Mode& mode = automaton.get_mode(id);
  const int variable_count = model_->system.get_dimension();
  CompiledMode& compiled =
      modes_
          .emplace(id,
                   CompiledMode{&mode,
                                &model_->solver.get_accuracy(model_->system, id),
                                compile_dynamics(*model_, mode.derivatives,
                                                 model_->specification.bounds.get_max_dwell_time()),
                                LazyValue<CompiledDynamics>([&] {
                                  return compile_timed_dynamics(*model_, mode.derivatives, false);
                                }),
                                LazyValue<CompiledDynamics>([&] {
                                  return compile_timed_dynamics(*model_, mode.derivatives, true);
                                }),
                                ConstraintSet(mode.invariant, variable_count),
                                {},
                                false})
          .first->second;
  for (const Jump& jump : automaton.get_outgoing_jumps(id)) {
    compiled.jumps.push_back(compile_jump(*model_, compiled, jump));
    if (jump.is_urgent) compiled.urgent_guards.emplace_back(jump.guard, variable_count);
  }
  compiled.is_affine =
      compiled.dynamics.tape.is_affine() && compiled.invariant.is_affine() &&
      std::ranges::all_of(compiled.jumps, &ConstraintSet::is_affine, &CompiledJump::enabled) &&
      std::ranges::all_of(model_->specification.get_unsafe_set(id), [&](const Conjunction& unsafe) {
        return ConstraintSet(unsafe, variable_count).is_affine();
      });
  return compiled;
}

ConstraintSet make_time_constraint(const System& system, std::optional<Rational> from,
                                   std::optional<Rational> until) {
  return {{{Expression::make_variable(system.get_time_axis()), std::move(from), std::move(until)}},
          system.get_time_axis() + 1};
}

}  // namespace reachflow
