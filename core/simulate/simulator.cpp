#include "core/simulate/simulator.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace reachflow {
namespace {

using Kind = DecisionVariables::Kind;

constexpr std::size_t max_segment_count = 10'000;

double map_decision_to_range(const Interval& range, double decision) {
  return std::clamp(
      range.get_lower() + (decision + 1) / 2 * (range.get_upper() - range.get_lower()),
      range.get_lower(), range.get_upper());
}

std::size_t map_decision_to_index(std::size_t count, double decision) {
  return std::min(count - 1,
                  static_cast<std::size_t>((decision + 1) / 2 * static_cast<double>(count)));
}

std::vector<double> choose_values(DecisionVariables& decisions, Kind kind, std::size_t stage,
                                  const Box& value_ranges) {
  std::vector<double> values;
  for (const Interval& range : value_ranges)
    values.push_back(map_decision_to_range(range, decisions(kind, stage, values.size())));
  return values;
}

StateVector get_domain_point(const Run& run) {
  StateVector point;
  for (const Rational& coordinate : run.domain_point) point.push_back(coordinate.get_d());
  return point;
}

}  // namespace

double sum_durations(std::span<const TrajectorySegment> segments) {
  return std::ranges::fold_left(segments | std::views::transform(&TrajectorySegment::duration), 0.0,
                                std::plus());
}

SimulatedMode& Simulator::get_mode(ModeId id) {
  return modes_.try_emplace(id, system_, specification_, id, work_).first->second;
}

Simulator::SimulatedInitialSet& Simulator::get_initial_set(std::size_t index) {
  if (const auto found = initial_sets_.find(index); found != initial_sets_.end())
    return found->second;
  const InitialSet& set = system_.automaton->get_initial_sets()[index];
  const ParameterizedExpressions image(set.image, static_cast<int>(set.domain.size()));
  SimulatedInitialSet simulated{
      image.value_ranges,
      {image.expressions, static_cast<int>(set.domain.size() + image.value_ranges.size())},
      {set.constraints, system_.get_dimension()}};
  return initial_sets_.emplace(index, std::move(simulated)).first->second;
}

StateVector Simulator::compute_initial_state(const Run& run) {
  return get_initial_set(run.initial_set_index)
      .image(get_domain_point(run), run.nondeterministic_values);
}

StateVector Simulator::pull_back_gradient(const Run& run, const StateVector& state_gradient) {
  StateVector gradient(run.domain_point.size() + run.nondeterministic_values.size());
  for (const auto& [row, column, value] :
       get_initial_set(run.initial_set_index)
           .image.evaluate_jacobian(get_domain_point(run), run.nondeterministic_values))
    gradient[column] += state_gradient[row] * value;
  return gradient;
}

Run Simulator::choose_start(DecisionVariables& decisions) {
  const std::span<const InitialSet> sets = system_.automaton->get_initial_sets();
  Run run;
  run.initial_set_index =
      sets.size() == 1 ? 0 : map_decision_to_index(sets.size(), decisions(Kind::InitialSet, 0));
  for (const RationalRange& range : sets[run.initial_set_index].domain) {
    run.domain_point.push_back(
        range.is_point() ? range.lo
                         : Rational(range.get_midpoint() +
                                    range.get_radius() *
                                        decisions(Kind::DomainPoint, 0, run.domain_point.size())));
  }
  run.nondeterministic_values = choose_values(decisions, Kind::InitialValue, 0,
                                              get_initial_set(run.initial_set_index).value_ranges);
  run.segments.emplace_back().mode = sets[run.initial_set_index].mode;
  return run;
}

/// Input pieces are chosen on demand, since a segment of a long run reaches few of them.
SimulationTrace Simulator::integrate_segment(DecisionVariables& decisions, SimulatedMode& mode,
                                             const SegmentStart& start, double elapsed) const {
  const double horizon = specification_.bounds.get_horizon().get_d();
  const Box& ranges = mode.get_input_ranges();
  if (ranges.empty())
    return mode.integrate_flow(start.state, start.scale, {}, horizon - elapsed, max_work_);
  const std::size_t piece_count = decisions.get_input_piece_count();
  const auto get_start_time = [&](std::size_t index) {
    return horizon * static_cast<double>(index) / static_cast<double>(piece_count) - elapsed;
  };
  const auto later_pieces = std::views::iota(1UZ, piece_count);
  const auto has_started = [&](std::size_t index) { return get_start_time(index) <= 0; };
  auto piece = static_cast<std::size_t>(std::ranges::partition_point(later_pieces, has_started) -
                                        later_pieces.begin());
  const auto choose_next_piece = [&] {
    const std::size_t index = piece++;
    return InputBreakpoint{std::max(0.0, get_start_time(index)),
                           choose_values(decisions, Kind::Input, index, ranges)};
  };
  const auto update_inputs = [&](SimulationTrace& trace) {
    if (piece < piece_count && trace.inputs.back().time <= trace.times.back())
      trace.inputs.push_back(choose_next_piece());
    if (limits_inputs_) mode.limit_inputs(trace);
  };
  return mode.integrate_flow(start.state, start.scale, {choose_next_piece()}, horizon - elapsed,
                             max_work_, true, update_inputs);
}

std::vector<Simulator::JumpCandidate> Simulator::list_jump_candidates(
    DecisionVariables& decisions, const Run& run, const SimulationTrace& trace) {
  const std::size_t index = run.segments.size() - 1;
  SimulatedMode& source = get_mode(run.segments[index].mode);
  std::vector<JumpCandidate> candidates;
  for (SimulatedMode::SimulatedJump& outgoing : source.get_jumps()) {
    if (!path_.empty() && (index >= path_.size() || path_[index] != outgoing.jump->number))
      continue;
    for (const Interval& window : source.find_time_windows(trace, outgoing.guard))
      candidates.push_back({&outgoing, window});
  }
  // An immediate return to the previous mode is tried last, because a guard that holds in both
  // directions would cause an infinite cycle.
  const auto is_forward = [&](const JumpCandidate& candidate) {
    return index == 0 || !is_negligible_duration(candidate.window.get_upper()) ||
           candidate.outgoing->jump->target != run.segments[index - 1].mode;
  };
  const auto forward_count = static_cast<std::size_t>(
      std::ranges::stable_partition(candidates, is_forward).begin() - candidates.begin());
  if (forward_count > 1)
    std::rotate(candidates.begin(),
                candidates.begin() +
                    map_decision_to_index(forward_count, decisions(Kind::JumpIndex, index)),
                candidates.begin() + forward_count);
  return candidates;
}

bool Simulator::try_jump(DecisionVariables& decisions, Run& run, const SimulationTrace& trace,
                         SimulatedMode::SimulatedJump& outgoing, double time, SegmentStart& start) {
  TrajectorySegment& segment = run.segments.back();
  const ModeId target = outgoing.jump->target;
  std::vector<double> nondeterministic_values =
      choose_values(decisions, Kind::ResetValue, run.segments.size() - 1, outgoing.value_ranges);
  StateVector source_state = get_mode(segment.mode).compute_state(trace, time);
  StateVector target_state = outgoing.reset(source_state, nondeterministic_values);

  const auto earlier_exit = start.zero_time_exits.find(target);
  const bool closes_cycle = is_negligible_duration(time) &&
                            earlier_exit != start.zero_time_exits.end() &&
                            (skips_all_zero_time_cycles_ || earlier_exit->second == target_state);
  const bool may_flow = trace.termination == TerminationReason::Completed ||
                        !is_negligible_duration(trace.times.back());
  if (closes_cycle && may_flow && path_.empty()) return false;

  // A reset value has the rounding error of its terms, however small their sum is.
  StateVector scale = trace.compute_scale(time);
  extend_scale(scale, target_state);
  for (const auto& [row, column, value] :
       outgoing.reset.evaluate_jacobian(source_state, nondeterministic_values)) {
    if (std::cmp_less(column, source_state.size()) && std::isfinite(value))
      scale[row] = std::max(scale[row], std::abs(value * source_state[column]));
  }
  if (!get_mode(target).get_invariant().is_satisfied(target_state, scale)) return false;

  if (!is_negligible_duration(time)) start.zero_time_exits.clear();
  start.zero_time_exits[segment.mode] = std::move(source_state);
  start.state = std::move(target_state);
  start.scale = std::move(scale);
  segment.duration = time;
  segment.jump_number = outgoing.jump->number;
  segment.reset_values = std::move(nondeterministic_values);
  run.segments.emplace_back().mode = target;
  return true;
}

bool Simulator::choose_jump(DecisionVariables& decisions, Run& run, const SimulationTrace& trace,
                            SegmentStart& start) {
  const std::vector<JumpCandidate> candidates = list_jump_candidates(decisions, run, trace);
  for (const auto& [outgoing, window] : candidates) {
    const double time =
        window.get_width() > 1e-9 * window.get_upper()
            ? map_decision_to_range(window, decisions(Kind::JumpTime, run.segments.size() - 1))
            : window.get_lower();
    if (try_jump(decisions, run, trace, *outgoing, time, start)) return true;
  }
  // The target's invariant may hold only at the end of a window, on the boundary of the source's
  // invariant.
  return trace.termination == TerminationReason::Deadlock &&
         std::ranges::any_of(candidates, [&](const JumpCandidate& candidate) {
           return try_jump(decisions, run, trace, *candidate.outgoing, candidate.window.get_upper(),
                           start);
         });
}

TerminationReason Simulator::classify_termination(const Run& run, const SimulationTrace& trace,
                                                  double remaining) {
  if (is_negligible_duration(remaining - trace.times.back())) return TerminationReason::Completed;
  if (trace.termination != TerminationReason::Deadlock) return trace.termination;
  if (work_ >= max_work_) return TerminationReason::WorkLimit;
  if (run.segments.size() >= max_segment_count) return TerminationReason::SegmentLimit;
  SimulatedMode& last = get_mode(run.segments.back().mode);
  const auto is_enabled = [&](SimulatedMode::SimulatedJump& outgoing) {
    return !last.find_time_windows(trace, outgoing.guard).empty();
  };
  if (std::ssize(run.segments) > specification_.bounds.max_jumps &&
      std::ranges::any_of(last.get_jumps(), is_enabled))
    return TerminationReason::JumpBound;
  if (!system_.dwell_clock || !specification_.bounds.local_horizon ||
      !is_negligible_duration(specification_.bounds.local_horizon->get_d() -
                              trace.states.back()[*system_.dwell_clock]))
    return TerminationReason::Deadlock;
  return specification_.bounds.horizon_origin == HorizonOrigin::Implied
             ? TerminationReason::Completed
             : TerminationReason::DwellTimeBound;
}

std::optional<SimulatedRun> Simulator::simulate_run(DecisionVariables& decisions,
                                                    const SegmentObserver& observe,
                                                    const InputSignal* first_inputs) {
  SimulatedRun run{choose_start(decisions)};
  SegmentStart start{compute_initial_state(run), StateVector(system_.get_dimension())};
  extend_scale(start.scale, start.state);
  work_ += 1000;
  if (!get_initial_set(run.initial_set_index).constraints.is_satisfied(start.state, start.scale) ||
      !get_mode(run.segments.front().mode).get_invariant().is_satisfied(start.state, start.scale))
    return std::nullopt;
  for (double elapsed = 0;; elapsed += run.segments[run.segments.size() - 2].duration) {
    TrajectorySegment& segment = run.segments.back();
    SimulatedMode& current = get_mode(segment.mode);
    const double remaining = specification_.bounds.get_horizon().get_d() - elapsed;
    const SimulationTrace trace =
        first_inputs != nullptr && run.segments.size() == 1
            ? current.integrate_flow(start.state, start.scale, *first_inputs, remaining, max_work_)
            : integrate_segment(decisions, current, start, elapsed);
    segment.inputs = trace.inputs;
    work_ += 1000;
    segment.duration = trace.times.back();
    if (observe) observe(run, current, trace);
    const bool may_jump = std::ssize(run.segments) <= specification_.bounds.max_jumps &&
                          run.segments.size() < max_segment_count && work_ < max_work_;
    if (!may_jump || !choose_jump(decisions, run, trace, start)) {
      run.termination = classify_termination(run, trace, remaining);
      return run;
    }
  }
}

TerminationReason Simulator::replay_run(
    StateVector start, const std::vector<TrajectorySegment>& segments,
    const std::function<void(ModeId, double time, const StateVector&)>& on_sample) {
  double elapsed = 0;
  for (const TrajectorySegment& segment : segments) {
    SimulatedMode& current = get_mode(segment.mode);
    const SimulationTrace trace = current.integrate_flow(
        start, StateVector(start.size()), segment.inputs, segment.duration, max_work_, false);
    for (std::size_t i = 0; i < trace.times.size(); ++i)
      on_sample(segment.mode, elapsed + trace.times[i], trace.states[i]);
    if (trace.times.back() < segment.duration) return trace.termination;
    SimulatedMode::SimulatedJump* const outgoing = current.find_jump(segment.jump_number);
    if (outgoing == nullptr) break;
    start = outgoing->reset(trace.states.back(), segment.reset_values);
    elapsed += segment.duration;
  }
  return TerminationReason::Completed;
}

}  // namespace reachflow
