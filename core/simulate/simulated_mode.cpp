#include "core/simulate/simulated_mode.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/sets/constraint_set.h"

namespace reachflow {
namespace {

/// The maximum step size is the visit horizon divided by this count.
constexpr double min_step_count = 200;

/// Avoids a * b, which could underflow.
bool has_sign_change(double a, double b) { return (a < 0 && b > 0) || (a > 0 && b < 0); }

std::size_t find_step_index(const SimulationTrace& trace, double time) {
  return std::max<std::ptrdiff_t>(
      0, std::ranges::upper_bound(trace.times, time) - trace.times.begin() - 1);
}

/// Returns the indices of the event functions of the invariant of mode `id` that no guard has.
std::vector<std::size_t> list_blocking_functions(const System& system, ModeId id) {
  ConstraintSet guards;
  for (const Jump& jump : system.automaton->get_outgoing_jumps(id))
    guards.add_constraints({jump.guard, system.get_dimension()});
  std::vector<std::size_t> functions;
  std::size_t index = 0;
  for (const Constraint& constraint : system.automaton->get_mode(id).invariant) {
    const RangeConstraint boundary =
        ConstraintSet({constraint}, system.get_dimension()).get_constraints().front();
    const bool has_guard = std::ranges::any_of(
        guards.get_constraints(),
        [&](const RangeConstraint& guard) { return guard.has_same_function(boundary); });
    for (const bool has_bound : {constraint.lower.has_value(), constraint.upper.has_value()}) {
      if (has_bound && !has_guard) functions.push_back(index);
      if (has_bound) ++index;
    }
  }
  return functions;
}

}  // namespace

double compute_dot_product(const StateVector& a, const StateVector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void extend_scale(StateVector& scale, const StateVector& x) {
  for (std::size_t i = 0; i < x.size(); ++i) scale[i] = std::max(scale[i], std::abs(x[i]));
}

StateVector SimulationTrace::compute_scale(double time) const {
  StateVector scale = initial_scale;
  const std::size_t count = std::min(find_step_index(*this, time) + 2, states.size());
  for (const StateVector& state : std::span(states).first(count)) extend_scale(scale, state);
  return scale;
}

SimulatedMode::SimulatedMode(const System& system, const Specification& specification, ModeId id,
                             double& work)
    : max_step_(specification.bounds.get_max_dwell_time().get_d() / min_step_count),
      work_(work),
      derivatives_(system.automaton->get_mode(id).derivatives, system.get_dimension()),
      dynamics_(derivatives_.expressions,
                system.get_dimension() + static_cast<int>(derivatives_.value_ranges.size())),
      integrator_(
          system.get_dimension(),
          [this](std::span<const double> x, std::span<double> slope) {
            work_ += static_cast<double>(dynamics_.get_operation_count() + 8 * x.size() + 20);
            dynamics_.evaluate_outputs_into(x, inputs_, slope);
          },
          [this](std::span<const double> x) -> const auto& {
            return dynamics_.evaluate_jacobian(x, inputs_);
          }),
      invariant_(system.automaton->get_mode(id).invariant, system.get_dimension()),
      is_urgent_(system.automaton->get_mode(id).is_urgent) {
  for (const Jump& jump : system.automaton->get_outgoing_jumps(id)) {
    const ParameterizedExpressions reset(jump.reset, system.get_dimension());
    jumps_.push_back({&jump,
                      {jump.guard, system.get_dimension()},
                      reset.value_ranges,
                      {reset.expressions,
                       system.get_dimension() + static_cast<int>(reset.value_ranges.size())}});
  }
  for (const Conjunction& part : specification.get_unsafe_set(id))
    unsafe_set_.emplace_back(part, system.get_dimension());
  if (!get_input_ranges().empty() && invariant_.size() > 0)
    blocking_functions_ = list_blocking_functions(system, id);
}

SimulatedMode::SimulatedJump* SimulatedMode::find_jump(int number) {
  const auto found = std::ranges::find(
      jumps_, number, [](const SimulatedJump& outgoing) { return outgoing.jump->number; });
  return found == jumps_.end() ? nullptr : &*found;
}

void SimulatedMode::select_inputs(const InputSignal& inputs, double time) {
  const auto next = std::ranges::upper_bound(inputs, time, {}, &InputBreakpoint::time);
  if (next != inputs.begin()) inputs_ = std::prev(next)->values;
}

SimulationTrace SimulatedMode::integrate_flow(StateVector start, StateVector scale,
                                              InputSignal inputs, double duration, double max_work,
                                              bool enforces_invariant,
                                              const InputController& update_inputs) {
  extend_scale(scale, start);
  SimulationTrace trace{std::move(inputs), {0}, {start}, scale};
  if (is_urgent_) {
    trace.termination = TerminationReason::Deadlock;
    return trace;
  }
  integrator_.reset_scales();
  for (double time = 0; time < duration;) {
    if (work_ >= max_work) {
      trace.termination = TerminationReason::WorkLimit;
      break;
    }
    if (update_inputs) update_inputs(trace);
    const auto next = std::ranges::upper_bound(trace.inputs, time, {}, &InputBreakpoint::time);
    select_inputs(trace.inputs, time);
    if (!integrator_.advance_step(
            start, time, next == trace.inputs.end() ? duration : std::min(duration, next->time),
            max_step_)) {
      trace.termination = TerminationReason::IntegrationFailure;
      break;
    }
    trace.times.push_back(time);
    trace.states.push_back(start);
    if (!enforces_invariant || invariant_.size() == 0) continue;
    extend_scale(scale, start);
    if (invariant_.is_satisfied(start, scale)) continue;
    const StateVector event_values = invariant_.evaluate_functions(start);
    for (std::size_t f = 0; f < event_values.size(); ++f) {
      if (!(event_values[f] <= 0))
        time = std::min(time, locate_event(trace, trace.times.size() - 2, invariant_, f));
    }
    trace.states.back() = compute_state(trace, time);
    trace.times.back() = time;
    trace.termination = TerminationReason::Deadlock;
    break;
  }
  if (enforces_invariant) stop_at_urgent_guards(trace);
  return trace;
}

void SimulatedMode::limit_inputs(SimulationTrace& trace) {
  for (const std::size_t function : blocking_functions_) limit_inputs(trace, function);
}

void SimulatedMode::limit_inputs(SimulationTrace& trace, std::size_t function) {
  const double time = trace.times.back();
  const StateVector& x = trace.states.back();
  select_inputs(trace.inputs, time);
  const StateVector normal = invariant_.compute_gradient(x, function);
  StateVector input_gradient(inputs_.size());
  for (const auto& [row, column, value] : dynamics_.evaluate_jacobian(x, inputs_)) {
    if (std::cmp_greater_equal(column, x.size()))
      input_gradient[column - x.size()] += normal[row] * value;
  }
  StateVector inward_inputs = inputs_;
  for (std::size_t j = 0; j < inputs_.size(); ++j) {
    const Interval& range = get_input_ranges()[j];
    if (input_gradient[j] != 0)
      inward_inputs[j] = input_gradient[j] > 0 ? range.get_lower() : range.get_upper();
  }
  const StateVector velocity = dynamics_(x, inputs_);
  StateVector direction = dynamics_(x, inward_inputs);
  std::ranges::transform(direction, velocity, direction.begin(), std::minus());
  work_ += 4.0 * static_cast<double>(dynamics_.get_operation_count() + 8 * x.size() + 20);

  // The fraction of the change to `inward_inputs` that ends the step on the boundary, and a margin.
  constexpr double fraction_margin = 1e-2;
  const double rate_change = compute_dot_product(normal, direction);
  const double excess_rate = invariant_.evaluate_functions(x)[function] / max_step_ +
                             compute_dot_product(normal, velocity);
  const double fraction = std::min(1.0, fraction_margin - excess_rate / rate_change);
  if (!(rate_change < 0 && fraction > 0)) return;
  for (std::size_t j = 0; j < inputs_.size(); ++j)
    inputs_[j] = std::lerp(inputs_[j], inward_inputs[j], fraction);
  auto next = std::ranges::upper_bound(trace.inputs, time, {}, &InputBreakpoint::time);
  if (std::prev(next)->time == time) next = trace.inputs.erase(std::prev(next));
  trace.inputs.insert(next, {time, inputs_});
  trace.limited_steps.push_back({trace.times.size() - 1, normal, std::move(direction)});
}

void SimulatedMode::stop_at_urgent_guards(SimulationTrace& trace) {
  for (SimulatedJump& outgoing : jumps_) {
    const std::vector<Interval> windows = outgoing.jump->is_urgent
                                              ? find_time_windows(trace, outgoing.guard)
                                              : std::vector<Interval>();
    if (windows.empty()) continue;
    const double time = windows.front().get_lower();
    StateVector last = compute_state(trace, time);
    const auto retained_count = std::ranges::lower_bound(trace.times, time) - trace.times.begin();
    trace.times.resize(retained_count);
    trace.states.resize(retained_count);
    trace.times.push_back(time);
    trace.states.push_back(std::move(last));
    trace.termination = TerminationReason::Deadlock;
  }
}

StateVector SimulatedMode::compute_state(const SimulationTrace& trace, double time) {
  const std::size_t step = find_step_index(trace, time);
  select_inputs(trace.inputs, trace.times[step]);
  return integrator_.apply_fixed_step(trace.states[step], time - trace.times[step]);
}

StateVector SimulatedMode::compute_velocity(const SimulationTrace& trace, double time,
                                            const StateVector& x) {
  select_inputs(trace.inputs, time);
  return dynamics_(x, inputs_);
}

/// Uses the Illinois variant of regula falsi.
double SimulatedMode::locate_event(const SimulationTrace& trace, std::size_t step,
                                   EventFunctions& region, std::size_t function) {
  double time_a = trace.times[step];
  double time_b = trace.times[step + 1];
  double value_a = region.evaluate_functions(trace.states[step])[function];
  double value_b = region.evaluate_functions(trace.states[step + 1])[function];
  // A run that starts on the boundary may leave it and return within the step.
  constexpr int max_halvings = 30;
  double probe = time_b;
  for (int i = 1; i < max_halvings && !has_sign_change(value_a, value_b); ++i) {
    probe = (time_a + probe) / 2;
    const double value = region.evaluate_functions(compute_state(trace, probe))[function];
    if (has_sign_change(value, value_b)) std::tie(time_a, value_a) = std::pair(probe, value);
  }
  if (!has_sign_change(value_a, value_b)) return time_a;
  for (int iteration = 0; iteration < 60; ++iteration) {
    const double time = (time_a * value_b - time_b * value_a) / (value_b - value_a);
    const double value = region.evaluate_functions(compute_state(trace, time))[function];
    if (!(value != 0 && std::abs(time - time_b) > 1e-15 * time_b)) return time;
    std::tie(time_a, value_a) = has_sign_change(value, value_b) ? std::pair(time_b, value_b)
                                                                : std::pair(time_a, value_a / 2);
    std::tie(time_b, value_b) = std::pair(time, value);
  }
  return time_b;
}

std::vector<Interval> SimulatedMode::find_time_windows(const SimulationTrace& trace,
                                                       EventFunctions& region) {
  std::vector<Interval> windows;
  bool is_open = false;
  const auto add_sample = [&](double time, bool is_inside) {
    if (is_inside && is_open) windows.back() = compute_hull(windows.back(), time);
    if (is_inside && !is_open) windows.emplace_back(time);
    is_open = is_inside;
  };
  StateVector start_values = region.evaluate_functions(trace.states.front());
  StateVector scale = trace.initial_scale;
  add_sample(0, region.is_satisfied(trace.states.front(), scale));
  for (std::size_t step = 0; step + 1 < trace.times.size(); ++step) {
    extend_scale(scale, trace.states[step + 1]);
    StateVector end_values = region.evaluate_functions(trace.states[step + 1]);
    std::vector<double> events;
    for (std::size_t f = 0; f < end_values.size(); ++f) {
      if (has_sign_change(start_values[f], end_values[f]))
        events.push_back(locate_event(trace, step, region, f));
    }
    std::ranges::sort(events);
    for (const double time : events)
      add_sample(time, region.is_satisfied(compute_state(trace, time), scale));
    add_sample(trace.times[step + 1], region.is_satisfied(trace.states[step + 1], scale));
    start_values = std::move(end_values);
  }
  return windows;
}

StateVector SimulatedMode::integrate_adjoint(const SimulationTrace& trace, double time,
                                             StateVector direction, double max_work,
                                             const InputGradientObserver& observe) {
  const std::size_t state_count = direction.size();
  const std::vector<FloatEvaluator::JacobianEntry>* partials = nullptr;
  // The adjoint equation λ' = J'·λ, backward in time, with the Jacobian constant over each step.
  // The additional components integrate the sensitivity to each input.
  OdeIntegrator adjoint(state_count + get_input_ranges().size(),
                        [&](std::span<const double> lambda, std::span<double> slope) {
                          work_ += static_cast<double>(partials->size() + 8 * state_count);
                          std::ranges::fill(slope, 0);
                          for (const auto& [row, column, value] : *partials)
                            slope[column] += value * lambda[row];
                        });
  for (std::size_t step = find_step_index(trace, time) + 1;
       step-- > 0 && !integrator_.is_stiff();) {
    // A limited input cancels any change of the state across the boundary.
    for (const LimitedStep& limited :
         std::ranges::equal_range(trace.limited_steps, step, {}, &LimitedStep::step)) {
      const double multiplier = compute_dot_product(direction, limited.direction) /
                                compute_dot_product(limited.normal, limited.direction);
      for (std::size_t i = 0; i < state_count; ++i) direction[i] -= multiplier * limited.normal[i];
    }
    StateVector midpoint = trace.states[std::min(step + 1, trace.states.size() - 1)];
    for (std::size_t i = 0; i < state_count; ++i)
      midpoint[i] = (midpoint[i] + trace.states[step][i]) / 2;
    select_inputs(trace.inputs, trace.times[step]);
    partials = &dynamics_.evaluate_jacobian(midpoint, inputs_);
    const double length = time - trace.times[step];
    time = trace.times[step];
    for (double elapsed = 0; elapsed < length;) {
      direction.resize(state_count + get_input_ranges().size());
      const double end = time + (length - elapsed);
      if (!adjoint.advance_step(direction, elapsed, length, max_step_) || work_ > max_work)
        elapsed = length;
      observe(time + (length - elapsed), end, std::span(direction).subspan(state_count));
      direction.resize(state_count);
    }
  }
  return direction;
}

}  // namespace reachflow
