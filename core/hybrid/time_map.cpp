#include "core/hybrid/time_map.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/flow/engine_selection.h"
#include "core/hybrid/heuristics/hints.h"
#include "core/support/precondition.h"
#include "core/taylor/range.h"

namespace reachflow {

std::optional<ConstrainedImageSet> TimeMap::integrate_set(const CompiledDynamics& dynamics,
                                                          const ConstrainedImageSet& start,
                                                          double horizon, double duration,
                                                          const StepCallback& step_callback) const {
  // A time map emits no segments, so the model's step size setting does not apply.
  AccuracySettings accuracy;
  accuracy.steps = {0, duration};
  const std::vector orders(dynamics.tape.variable_count,
                           std::max(1, suggest_time_map_order(*mode_.accuracy)));
  accuracy.orders = {orders, orders};
  accuracy.cutoff = mode_.accuracy->cutoff;
  accuracy.qr_precondition = mode_.accuracy->qr_precondition;
  const std::unique_ptr<Flowpipe> flowpipe = make_flowpipe({.dynamics = dynamics.tape,
                                                            .accuracy = accuracy,
                                                            .refinement = refinement_,
                                                            .horizon = horizon,
                                                            .duration = duration,
                                                            .may_split = false,
                                                            .linear_system = dynamics.linear.get()},
                                                           start, WitnessGuarantee::None);
  const int max_steps = suggest_hybrid_work_limits().max_time_map_steps;
  for (int step = 0; flowpipe->advance_step(true); ++step) {
    if (step >= max_steps || (step_callback && !step_callback(*flowpipe))) return std::nullopt;
  }
  if (flowpipe->get_failure()) return std::nullopt;
  return flowpipe->get_time_point_set();
}

std::optional<ConstrainedImageSet> TimeMap::integrate_set_for_duration(
    const ConstrainedImageSet& start, double duration) const {
  REACHFLOW_EXPECTS(duration >= 0 && std::fmod(duration, get_time_quantum(horizon_)) == 0);
  if (duration == 0) return start;
  return integrate_set(*mode_.timed_dynamics, start, horizon_, duration, {});
}

/// Integrates x' = w·f(x) over [0, 1], with the duration w as a constant state after the elapsed
/// time.
std::optional<ConstrainedImageSet> TimeMap::integrate_set_for_variable_duration(
    const ConstrainedImageSet& start, const TaylorModel& durations,
    const StepCallback& step_callback) const {
  if (start.get_variable_count() > suggest_hybrid_work_limits().max_time_map_states)
    return std::nullopt;
  const auto state_row_count = static_cast<std::size_t>(start.get_time_axis()) + 1;
  std::vector<TaylorModel> rows(start.get_rows().begin(),
                                start.get_rows().begin() + state_row_count);
  rows.push_back(durations.get_polynomial_part());
  // The duration 1 must be at most the horizon, and a multiple of its time quantum.
  constexpr double max_horizon = 0x1p30;
  const double hint = suggest_scaled_horizon(horizon_, enclose_range(rows.back()).get_magnitude());
  const double horizon = hint > 1 ? std::min(hint, max_horizon) : 1;
  const std::optional<ConstrainedImageSet> end =
      integrate_set(*mode_.scaled_dynamics, {std::move(rows), start.get_variable_count()}, horizon,
                    1, step_callback);
  if (!end) return std::nullopt;
  rows = start.get_rows();
  std::copy_n(end->get_rows().begin(), state_row_count, rows.begin());
  for (TaylorModel& row : std::span(rows).subspan(state_row_count))
    row.merge_generators_into_error();
  return ConstrainedImageSet(std::move(rows), start.get_variable_count(), start.get_constraints());
}

}  // namespace reachflow
