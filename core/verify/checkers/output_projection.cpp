#include "core/verify/checkers/output_projection.h"
#include "core/flow/engine_selection.h"
#include "core/hybrid/segment_emission.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace reachflow {
namespace {

bool is_affine_image(const InitialSet& set) {
  return set.constraints.empty() &&
         compile_tape(set.image, static_cast<int>(set.domain.size())).is_affine();
}

/// True if `constraint` only bounds a clock that satisfies it up to the horizon. It then ends no
/// run, so dropping it keeps every point of the flowpipe a witness of a run.
bool is_redundant_clock_bound(const Constraint& constraint, const Model& model) {
  if (constraint.value.get_kind() != Expression::NodeKind::Variable || constraint.is_strict)
    return false;
  const Expression& rate =
      model.system.automaton->get_mode({}).derivatives[constraint.value.get_index()];
  return rate.is_number() &&
         std::ranges::all_of(
             model.system.automaton->get_initial_sets(), [&](const InitialSet& set) {
               const Expression& start = set.image[constraint.value.get_index()];
               if (start.get_kind() != Expression::NodeKind::Variable) return false;
               const RationalRange values =
                   set.domain[start.get_index()] +
                   rate.get_value() * RationalRange(0, model.specification.bounds.get_horizon());
               return constraint.lower <= values.lo &&
                      (!constraint.upper || values.hi <= *constraint.upper);
             });
}

}  // namespace

bool is_purely_continuous(const Model& model) {
  const Automaton& automaton = *model.system.automaton;
  const auto has_one_location = [](const Component& component) {
    return component.locations.size() == 1;
  };
  return std::ranges::all_of(model.system.network->components, has_one_location) &&
         automaton.get_outgoing_jumps({}).empty() && !automaton.get_mode({}).is_urgent &&
         std::ranges::all_of(automaton.get_mode({}).invariant, [&](const Constraint& constraint) {
           return is_redundant_clock_bound(constraint, model);
         });
}

/// Returns the index of the projected variable for `form`. Forms with the same `key` share one
/// variable.
int OutputProjection::add_linear_form(const std::string& key, LinearForm form) {
  const auto index = static_cast<int>(std::ranges::find(keys_, key) - keys_.begin());
  if (index < std::ssize(keys_)) return index;
  const bool is_state = form.size() == 1 && form.front().coefficient == Interval(1);
  projected_.system.variables.push_back(is_state ? original_->system.variables[form.front().axis]
                                                 : fmt::format("(function {})", index + 1));
  keys_.push_back(key);
  forms_.push_back(std::move(form));
  return index;
}

Constraint OutputProjection::project_constraint(const Constraint& constraint) {
  const RangeConstraint range_constraint =
      ConstraintSet({constraint}, original_->system.get_dimension()).get_constraints().front();
  if (range_constraint.exact && range_constraint.form.size() > 1) {
    // Undoes the normalization, so that margins keep the units of the original constraint.
    Constraint result = range_constraint.exact->constraint;
    const Rational scale =
        std::max(range_constraint.written_scale, std::numeric_limits<double>::denorm_min());
    result.value =
        Expression::make_constant(scale) * Expression::make_variable(add_linear_form(
                                               range_constraint.exact->key, range_constraint.form));
    if (result.lower) *result.lower *= scale;
    if (result.upper) *result.upper *= scale;
    return result;
  }
  std::vector<Expression> variables(original_->system.get_dimension(), Expression());
  constraint.value.for_each_variable([&](int variable) {
    variables[variable] = Expression::make_variable(
        add_linear_form(std::to_string(variable), make_axis_form(variable)));
  });
  Constraint result = constraint;
  result.value = constraint.value.substitute_variables(variables);
  return result;
}

std::optional<OutputProjection> OutputProjection::make_output_projection(
    const Model& model, std::span<const int> axes) {
  const Automaton& automaton = *model.system.automaton;
  if (!may_use_adjoint_engine(model.system.get_dimension()) || model.system.is_relational ||
      !is_purely_continuous(model) ||
      !std::ranges::all_of(automaton.get_initial_sets(), is_affine_image))
    return std::nullopt;
  OutputProjection projection(model);
  Network network;
  network.components.emplace_back().locations.emplace_back().name = automaton.get_mode({}).name;
  std::vector<UnsafeRegion> unsafe_regions;
  for (const Conjunction& part : model.specification.get_unsafe_set({})) {
    Conjunction& projected = unsafe_regions.emplace_back().constraints;
    for (const Constraint& constraint : part)
      projected.push_back(projection.project_constraint(constraint));
  }
  for (const int axis : axes) {
    if (axis != model.system.get_time_axis())
      projection.add_linear_form(std::to_string(axis), make_axis_form(axis));
  }
  if (projection.forms_.empty()) projection.add_linear_form("0", make_axis_form(0));
  projection.system_ = select_adjoint_system(
      automaton.get_mode({}).derivatives, static_cast<int>(projection.forms_.size()),
      enclose_rational(model.specification.bounds.get_horizon()).get_upper());
  if (!projection.system_) return std::nullopt;

  Model& projected = projection.projected_;
  projected.system.declared_count = projected.system.get_dimension();
  projected.set_network(std::move(network), {});
  projected.system.kind = model.system.kind;
  if (model.specification.has_unsafe_set()) projected.set_unsafe_regions(std::move(unsafe_regions));
  projected.specification.bounds.max_jumps = model.specification.bounds.max_jumps;
  projected.specification.bounds.horizon = model.specification.bounds.get_horizon();
  projected.solver.default_accuracy = model.solver.get_accuracy(model.system, {});
  projected.output = model.output;
  // An axis that is not drawn has no projected variable, and maps to the elapsed time, like `t`.
  for (int& axis : projected.output.plot.axes) {
    axis = static_cast<int>(std::ranges::find(projection.keys_, std::to_string(axis)) -
                            projection.keys_.begin());
  }
  return projection;
}

ExplorationResult OutputProjection::compute_flowpipes(const ExplorationLimits& limits,
                                                      ExplorationSink& sink) const {
  const ExplorationBounds bounds(projected_.system, projected_.specification.bounds, limits);
  CompiledModeCache modes(projected_);
  const CompiledMode& mode = modes[ModeId()];
  const FlowProblem task{mode.dynamics.tape, *mode.accuracy, limits.refinement, bounds.horizon,
                         bounds.horizon};
  IntegrationDiagnostics diagnostics;
  for (const InitialSet& set : original_->system.automaton->get_initial_sets()) {
    const auto node = std::make_shared<const ReachTreeNode>();
    const std::unique_ptr<NodeSink> node_sink = sink.open_node(node);
    FlowpipeTaskResult result = emit_segments(*make_adjoint_flowpipe(task, *system_, set, forms_),
                                              *node, bounds, *node_sink);
    if (result.segment_count > 0) node_sink->close_node(result.summary);
    diagnostics.merge_diagnostics(result.diagnostics);
    if (result.termination) return {std::move(result.termination), false, diagnostics};
  }
  return {std::nullopt, false, diagnostics};
}

}  // namespace reachflow
