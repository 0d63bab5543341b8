#include "core/falsify/run_adjoint.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace reachflow {
namespace {

/// An event function is active if it reaches zero within this fraction of the visit horizon.
constexpr double active_event_tolerance = 1e-8;
/// The same for two constraints of a region to become equal. It is about one simulation step.
constexpr double kink_tolerance = 5e-3;

/// Propagates the adjoint backward from a point of a run to its start.
class RunAdjoint {
 public:
  RunAdjoint(const AdjointProblem& problem, const DecisionVariables& decisions)
      : model_(problem.model),
        simulator_(problem.simulator),
        run_(problem.traced_run.run),
        traces_(problem.traced_run.traces),
        decisions_(decisions),
        max_dwell_time_(model_.specification.bounds.get_max_dwell_time().get_d()) {}

  DecisionVariables::Values compute_gradient(const RunPoint& point) {
    if (get_segment_mode(point.segment).get_unsafe_set()[point.region].size() == 0) return {};
    double elapsed = sum_durations(std::span(run_.segments).first(point.segment));
    start_adjoint(point);
    pull_back_flow(point.segment, point.time, elapsed);
    for (std::size_t index = point.segment; index-- > 0;) {
      elapsed -= run_.segments[index].duration;
      pull_back_jump(index);
      pull_back_flow(index, run_.segments[index].duration, elapsed);
    }
    pull_back_start();
    if (!is_valid_ || simulator_.get_work() > simulator_.get_work_limit()) return {};
    std::erase_if(gradient_, [](const auto& entry) {
      return entry.second == 0 || !std::isfinite(entry.second);
    });
    return std::move(gradient_);
  }

 private:
  using Kind = DecisionVariables::Kind;

  struct PhasePoint {
    StateVector state;
    StateVector velocity;
  };

  SimulatedMode& get_segment_mode(std::size_t index) {
    return simulator_.get_mode(run_.segments[index].mode);
  }

  PhasePoint compute_phase_point(std::size_t index, double time) {
    SimulatedMode& mode = get_segment_mode(index);
    StateVector state = mode.compute_state(traces_[index], time);
    StateVector velocity = mode.compute_velocity(traces_[index], time, state);
    return {std::move(state), std::move(velocity)};
  }

  bool has_elapsed(double time) const { return time > active_event_tolerance * max_dwell_time_; }

  /// The distance is the maximum of the functions of a region. Where a falling one meets a rising
  /// one, its gradient is the convex combination of theirs that is stationary in time.
  void start_adjoint(const RunPoint& point) {
    SimulatedMode& mode = get_segment_mode(point.segment);
    EventFunctions& region = mode.get_unsafe_set()[point.region];
    const PhasePoint end = compute_phase_point(point.segment, point.time);
    adjoint_ = region.compute_normal(end.state);
    const StateVector values = region.evaluate_functions(end.state);
    const StateVector rates = region.compute_rates(end.state, end.velocity);
    const auto largest = std::ranges::max_element(values) - values.begin();
    for (std::size_t other = 0; other < values.size(); ++other) {
      const double relative_rate = rates[largest] - rates[other];
      if (!(rates[largest] * rates[other] <= 0) ||
          !(values[largest] - values[other] <
            kink_tolerance * max_dwell_time_ * std::abs(relative_rate)))
        continue;
      const StateVector other_normal = region.compute_gradient(end.state, other);
      for (std::size_t i = 0; i < adjoint_.size(); ++i)
        adjoint_[i] = std::lerp(adjoint_[i], other_normal[i], rates[largest] / relative_rate);
      break;
    }
    // A minimum at the boundary of the invariant moves with that boundary.
    if (has_elapsed(point.time))
      apply_saltation(mode.get_invariant(), end, compute_dot_product(adjoint_, end.velocity));
  }

  /// If a function of `events` crosses zero at `end`, adds the effect of the state on the time of
  /// that event to the adjoint, and returns true. `delay_derivative` is the derivative of the
  /// distance with respect to that time.
  bool apply_saltation(EventFunctions& events, const PhasePoint& end, double delay_derivative) {
    const StateVector values = events.evaluate_functions(end.state);
    const StateVector rates = events.compute_rates(end.state, end.velocity);
    for (std::size_t f = 0; f < values.size(); ++f) {
      if (!(std::abs(values[f]) < active_event_tolerance * max_dwell_time_ * std::abs(rates[f])))
        continue;
      const StateVector normal = events.compute_gradient(end.state, f);
      for (std::size_t i = 0; i < adjoint_.size(); ++i)
        adjoint_[i] -= delay_derivative / rates[f] * normal[i];
      return true;
    }
    return false;
  }

  /// Pulls the adjoint back over the first `duration` of segment `index`, which starts at the total
  /// time `elapsed`.
  void pull_back_flow(std::size_t index, double duration, double elapsed) {
    if (!has_elapsed(duration)) return;
    SimulatedMode& mode = get_segment_mode(index);
    is_valid_ = is_valid_ && !mode.is_stiff();
    const auto piece_count = static_cast<double>(decisions_.get_input_piece_count());
    const double pieces_per_time = piece_count / model_.specification.bounds.get_horizon().get_d();
    const auto distribute_gradient = [&](double start, double end, std::span<const double> inputs) {
      if (inputs.empty()) return;
      const double first = std::max(0.0, (elapsed + start) * pieces_per_time);
      const double last = std::min(piece_count, (elapsed + end) * pieces_per_time);
      for (auto piece = static_cast<std::size_t>(first); static_cast<double>(piece) < last;
           ++piece) {
        const auto piece_start = static_cast<double>(piece);
        const double overlap = std::min(last, piece_start + 1) - std::max(first, piece_start);
        // Rounding lets an interval overlap its neighboring piece slightly.
        if (overlap > 1e-9)
          add_derivatives(Kind::Input, piece, inputs, mode.get_input_ranges(),
                          overlap / (last - first));
      }
    };
    adjoint_ = mode.integrate_adjoint(traces_[index], duration, std::move(adjoint_),
                                      simulator_.get_work_limit(), distribute_gradient);
    start_time_derivative_ = -compute_dot_product(adjoint_, compute_phase_point(index, 0).velocity);
  }

  /// Pulls the adjoint back over the jump that ends segment `index`.
  void pull_back_jump(std::size_t index) {
    const TrajectorySegment& segment = run_.segments[index];
    SimulatedMode& mode = get_segment_mode(index);
    SimulatedMode::SimulatedJump& outgoing = *mode.find_jump(segment.jump_number);
    const PhasePoint end = compute_phase_point(index, segment.duration);
    const std::size_t state_count = adjoint_.size();
    StateVector source(state_count + segment.reset_values.size());
    for (const auto& [row, column, value] :
         outgoing.reset.evaluate_jacobian(end.state, segment.reset_values))
      source[column] += value * adjoint_[row];
    add_derivatives(Kind::ResetValue, index, std::span(source).subspan(state_count),
                    outgoing.value_ranges);
    source.resize(state_count);
    adjoint_ = std::move(source);

    const double delay_derivative =
        compute_dot_product(adjoint_, end.velocity) + start_time_derivative_;
    if (decisions_.get_values().contains({Kind::JumpTime, index, 0})) {
      for (const Interval& window : mode.find_time_windows(traces_[index], outgoing.guard)) {
        if (window.contains(segment.duration))
          add_derivatives(Kind::JumpTime, index, {&delay_derivative, 1}, {&window, 1});
      }
    }
    if (has_elapsed(segment.duration) && !apply_saltation(outgoing.guard, end, delay_derivative))
      apply_saltation(mode.get_invariant(), end, delay_derivative);
  }

  void pull_back_start() {
    const StateVector derivatives = simulator_.pull_back_gradient(run_, adjoint_);
    Box domain;
    for (const RationalRange& range :
         model_.system.automaton->get_initial_sets()[run_.initial_set_index].domain)
      domain.push_back(range.is_point() ? Interval(0) : enclose_rational(range));
    add_derivatives(Kind::DomainPoint, 0, derivatives, domain);
    add_derivatives(Kind::InitialValue, 0, std::span(derivatives).subspan(domain.size()),
                    simulator_.get_initial_value_ranges(run_.initial_set_index));
  }

  /// `derivatives` are with respect to values in `ranges`, which the decisions map from [-1, 1].
  void add_derivatives(Kind kind, std::size_t stage, std::span<const double> derivatives,
                       std::span<const Interval> ranges, double weight = 1) {
    for (std::size_t i = 0; i < ranges.size(); ++i)
      gradient_[{kind, stage, i}] += weight * derivatives[i] * ranges[i].get_width() / 2;
  }

  const Model& model_;
  Simulator& simulator_;
  const Run& run_;
  const std::vector<SimulationTrace>& traces_;
  const DecisionVariables& decisions_;
  double max_dwell_time_;

  /// The derivatives of the distance with respect to the current state, and to the total time at
  /// which the rest of the run starts from that state.
  StateVector adjoint_;
  double start_time_derivative_ = 0;
  DecisionVariables::Values gradient_;
  bool is_valid_ = true;  ///< False if the adjoint could not be integrated.
};

}  // namespace

DecisionVariables::Values compute_distance_gradient(const AdjointProblem& problem,
                                                    const DecisionVariables& decisions,
                                                    const RunPoint& point) {
  return RunAdjoint(problem, decisions).compute_gradient(point);
}

}  // namespace reachflow
