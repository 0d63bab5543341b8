#include "core/falsify/descent.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace reachflow {
namespace {

/// The first subdivision gives about one input piece per simulation step.
constexpr std::size_t min_descent_piece_count = 192;
constexpr std::size_t max_descent_piece_count = 3072;
constexpr int targeted_iteration_count = 2;
constexpr int max_stalled_iteration_count = 6;
/// A decrease below this fraction of the distance is no progress.
constexpr double min_relative_decrease = 1e-2;

/// Returns the sample of the run with the least distance under `target`, if it has one.
std::optional<RunPoint> find_target_point(const AdjointProblem& problem,
                                          const DescentTarget& target) {
  const auto& [run, traces] = problem.traced_run;
  double earliest_time = target.time_fraction * sum_durations(run.segments);
  double min_violation = infinity;
  std::optional<RunPoint> point;
  for (std::size_t index = 0; index < traces.size(); ++index) {
    const TrajectorySegment& segment = run.segments[index];
    const SimulationTrace& trace = traces[index];
    std::vector<EventFunctions>& regions =
        problem.simulator.get_mode(segment.mode).get_unsafe_set();
    for (std::size_t i = 0; i < trace.times.size() && !regions.empty(); ++i) {
      if (trace.times[i] < earliest_time) continue;
      const std::size_t region = target.region % regions.size();
      const double violation = regions[region].compute_violation(trace.states[i]);
      if (violation >= min_violation) continue;
      min_violation = violation;
      point = {.segment = index, .time = trace.times[i], .region = region};
    }
    earliest_time -= segment.duration;
  }
  return point;
}

bool has_input_derivative(const DecisionVariables::Values& gradient) {
  return std::ranges::any_of(gradient | std::views::keys, [](const DecisionVariables::Key& key) {
    return std::get<DecisionVariables::Kind>(key) == DecisionVariables::Kind::Input;
  });
}

}  // namespace

void GradientDescent::subdivide_inputs(std::size_t factor, double step_size) {
  decisions_.subdivide_input_pieces(factor);
  steps_.clear();
  initial_step_size_ = step_size;
  stalled_count_ = 0;
}

double GradientDescent::predict_decrease(const DecisionVariables::Values& gradient) const {
  double decrease = 0;
  for (const auto& [key, derivative] : gradient) {
    const auto entry = decisions_.get_values().find(key);
    if (entry != decisions_.get_values().end())
      decrease += std::abs(derivative) + derivative * entry->second;
  }
  return decrease;
}

void GradientDescent::apply_sign_steps(const DecisionVariables::Values& gradient) {
  for (const auto& [key, derivative] : gradient) {
    VariableStep& step = steps_.try_emplace(key, initial_step_size_).first->second;
    const bool has_reversed = step.derivative != 0 && (step.derivative > 0) != (derivative > 0);
    step = {has_reversed ? step.size / 2 : std::min(2.0, 1.2 * step.size), derivative};
    double& value = decisions_.get_values()[key];
    value = std::clamp(value - std::copysign(step.size, derivative), -1.0, 1.0);
  }
}

void GradientDescent::apply_start_step(DecisionVariables::Values& gradient, bool has_improved) {
  constexpr double max_start_step_size = 32;
  start_step_size_ = std::min(max_start_step_size, (has_improved ? 2 : 0.25) * start_step_size_);
  const std::ranges::subrange start(
      gradient.lower_bound({DecisionVariables::Kind::DomainPoint, 0, 0}),
      gradient.lower_bound({DecisionVariables::Kind::DomainPoint, 1, 0}));
  double norm = 0;
  for (const double derivative : start | std::views::values) norm = std::hypot(norm, derivative);
  for (const auto& [key, derivative] : start)
    decisions_.get_values()[key] -= start_step_size_ * derivative / norm;
  gradient.erase(start.begin(), start.end());
}

void GradientDescent::advance_iterate(const AdjointProblem& problem,
                                      StartConstraints& start_constraints, RunPoint point,
                                      double distance, double record_distance) {
  const bool is_first = iteration_count_++ == 0;
  const bool has_improved = distance + min_relative_decrease * std::abs(distance) < min_distance_;
  const bool is_targeted = target_ && iteration_count_ <= targeted_iteration_count;
  stalled_count_ = has_improved || is_targeted ? 0 : stalled_count_ + 1;
  min_distance_ = std::min(min_distance_, distance);
  if (distance == infinity) {
    has_finished_ = true;
    is_promising_ = false;
    return;
  }
  if (is_targeted) point = find_target_point(problem, *target_).value_or(point);
  if (is_first && decisions_.get_input_piece_count() < min_descent_piece_count)
    subdivide_inputs(min_descent_piece_count / decisions_.get_input_piece_count(), 2);

  DecisionVariables::Values gradient = compute_distance_gradient(problem, decisions_, point);
  const double decrease = predict_decrease(gradient);
  is_promising_ = is_targeted || 2 * decrease > distance;
  const bool is_stationary = !is_targeted && decrease <= min_relative_decrease * std::abs(distance);
  if (is_stationary || stalled_count_ >= max_stalled_iteration_count) {
    // Only the best run so far is worth a finer input signal.
    has_finished_ = min_distance_ > record_distance || !has_input_derivative(gradient) ||
                    decisions_.get_input_piece_count() >= max_descent_piece_count;
    is_promising_ = is_promising_ && !has_finished_;
    if (!has_finished_) subdivide_inputs(4, 1);
    return;
  }
  if (!start_constraints.empty()) {
    apply_start_step(gradient, has_improved);
    start_constraints.project_decisions(decisions_);
  }
  apply_sign_steps(gradient);
}

}  // namespace reachflow
