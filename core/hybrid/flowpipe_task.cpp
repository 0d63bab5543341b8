#include "core/hybrid/flowpipe_task.h"

#include <algorithm>
#include <utility>

#include "core/flow/engine_selection.h"
#include "core/hybrid/heuristics/hints.h"
#include "core/hybrid/urgency_tracker.h"
#include "core/taylor/range.h"

namespace reachflow {
namespace {

/// True if the flowpipe absorbs the errors from inputs into a parameter, and so needs at least one.
bool is_input_absorption_enabled(const CompiledMode& mode) {
  return !mode.dynamics.tape.is_affine() && mode.dynamics.tape.has_inputs();
}

/// Contains `set`.
ConstrainedImageSet change_to_flowpipe_basis(const ConstrainedImageSet& set,
                                             const CompiledMode& mode, RefinementLevel refinement,
                                             IntegrationDiagnostics& diagnostics) {
  const AccuracySettings& accuracy = *mode.accuracy;
  const BasisHint hint = suggest_flowpipe_basis(set, mode.is_affine, accuracy, refinement);
  ConstrainedImageSet result = set.change_basis(hint.degree, hint.max_term_pairs);
  if (is_input_absorption_enabled(mode) && result.get_basis()->get_variable_count() == 0) {
    const auto [degree, max_term_pairs] = suggest_nonlinear_basis(accuracy, refinement);
    result = result.change_basis(degree, max_term_pairs, 1);
  }
  if (!mode.is_affine && result.get_basis()->get_degree() < hint.degree)
    diagnostics.merge_diagnostics({.lowered_degree = result.get_basis()->get_degree()});
  return result;
}

}  // namespace

std::optional<FlowpipeTask> start_flowpipe(SymbolicState state, const CompiledMode& mode,
                                           const ExplorationBounds& bounds,
                                           IntegrationDiagnostics& diagnostics) {
  ConstrainedImageSet start =
      change_to_flowpipe_basis(state.set, mode, bounds.refinement, diagnostics);
  // A set with a witness guarantee must keep every constraint that it may violate.
  const bool keeps_constraints = state.witness_guarantee != WitnessGuarantee::None;
  if (!start.intersect_active_constraints(mode.invariant, keeps_constraints) ||
      !start.intersect_active_constraints(bounds.time_constraint, keeps_constraints))
    return std::nullopt;
  if (!keeps_constraints) start.drop_oldest_constraints();
  start.freeze_constraints();

  const TaylorModel& time = start.get_rows()[start.get_time_axis()];
  state.node.entry_time = intersect_enclosures(
      intersect_enclosures(enclose_range(time), state.entry.box.back()), {0, bounds.horizon});
  for (const RangeConstraint& constraint : mode.invariant.get_constraints())
    add_constraint(state.entry.constraints, constraint);
  const bool integrates_time =
      is_time_as_state_suggested(time, bounds.horizon, is_input_absorption_enabled(mode));
  const CompiledDynamics& dynamics = integrates_time ? *mode.timed_dynamics : mode.dynamics;
  // No run is lost: the invariant of the visit clock ends every run within the local horizon.
  const double duration =
      is_time_blocked(mode, start)
          ? 0
          : std::min(bounds.max_dwell_time,
                     round_sum_up(bounds.horizon, -state.node.entry_time.get_lower()));
  FlowProblem flow_problem{.dynamics = dynamics.tape,
                           .accuracy = *mode.accuracy,
                           .refinement = bounds.refinement,
                           .horizon = bounds.max_dwell_time,
                           .duration = duration,
                           .linear_system = dynamics.linear.get(),
                           .exact_start = std::move(state.exact_start),
                           .deadline = bounds.deadline};
  // A jump rounds the set to doubles, so higher precision helps only before the first jump.
  if (flow_problem.exact_start.empty()) flow_problem.refinement.bits = RefinementLevel().bits;
  return FlowpipeTask{std::make_shared<const ReachTreeNode>(state.node), &mode,
                      std::move(state.entry),
                      make_flowpipe(flow_problem, start, state.witness_guarantee)};
}

}  // namespace reachflow
