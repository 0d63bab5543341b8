#include "core/falsify/falsifier.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/counterexample/run_validator.h"
#include "core/falsify/trace_distance.h"

namespace reachflow {
namespace {

using Kind = DecisionVariables::Kind;

constexpr double min_mutation_step = 2e-3;
/// The limit on the simulation in one iteration of a descent, which bounds the memory for its
/// traces.
constexpr double max_iteration_work = 1e9;

/// Returns the gradient of `direction`·x(`time`) with respect to the first state of `trace`, and
/// the bang-bang inputs that minimize it to first order.
std::pair<StateVector, InputSignal> compute_steepest_descent(SimulatedMode& mode,
                                                             const SimulationTrace& trace,
                                                             double time, StateVector direction,
                                                             double max_work) {
  const Box& ranges = mode.get_input_ranges();
  InputSignal inputs;
  const auto add_breakpoint = [&](double start, double /*end*/, std::span<const double> gradient) {
    if (ranges.empty()) return;
    InputBreakpoint breakpoint{start, {}};
    for (std::size_t j = 0; j < ranges.size(); ++j)
      breakpoint.values.push_back(gradient[j] > 0 ? ranges[j].get_lower() : ranges[j].get_upper());
    if (!inputs.empty() && inputs.back().values == breakpoint.values) inputs.pop_back();
    inputs.push_back(std::move(breakpoint));
  };
  direction = mode.integrate_adjoint(trace, time, std::move(direction), max_work, add_breakpoint);
  std::ranges::reverse(inputs);
  return {std::move(direction), std::move(inputs)};
}

}  // namespace

void Falsifier::set_work_budget(double work) {
  max_work_ = simulator_.get_work() + work;
  // A simulation in progress may exceed the budget by a bounded factor.
  simulator_.set_work_limit(max_work_ + 4 * work);
}

Falsifier::MinimumDistanceRun Falsifier::find_minimum_distance_run(DecisionVariables& decisions,
                                                                   TracedRun* traced_run) {
  MinimumDistanceRun best;
  const auto observe_segment = [&](const Run& run, SimulatedMode& mode,
                                   const SimulationTrace& trace) {
    if (traced_run != nullptr) traced_run->traces.push_back(trace);
    for (std::size_t index = 0; index < mode.get_unsafe_set().size(); ++index) {
      EventFunctions& region = mode.get_unsafe_set()[index];
      const auto [distance, time] = find_min_violation(mode, trace, region);
      // The earlier of two violations is easier to validate and to read.
      if (!(distance < best.distance) ||
          (best.distance < 0 && best.run.segments.size() < run.segments.size() &&
           failed_validation_count_ == 0))
        continue;
      best.distance = distance;
      best.point = {.segment = run.segments.size() - 1, .time = time, .region = index};
      best.is_candidate = may_be_in_region(mode, trace, region, distance, time);
      if (!best.is_candidate) continue;
      best.run = run;
      best.run.segments.back().duration = time;
    }
  };
  std::optional<SimulatedRun> run = simulator_.simulate_run(decisions, observe_segment);
  if (!run) {
    // The start moves to the boundary of the constraints, where the extreme runs are.
    get_start_constraints(simulator_.choose_start(decisions).initial_set_index)
        .project_decisions(decisions);
    run = simulator_.simulate_run(decisions, observe_segment);
  }
  if (run && traced_run != nullptr) traced_run->run = std::move(*run);
  if (best.distance < nearest_distance_) {
    nearest_distance_ = best.distance;
    nearest_run_ = decisions.get_choices();
  }
  return best;
}

StartConstraints& Falsifier::get_start_constraints(std::size_t initial_set) {
  return start_constraints_.try_emplace(initial_set, model_.system, initial_set).first->second;
}

std::optional<Counterexample> Falsifier::validate_candidate(const MinimumDistanceRun& candidate) {
  const bool is_deeper = candidate.distance < failed_distance_ - std::abs(failed_distance_) / 2;
  // Other candidates are validated with decreasing probability, since they probably fail for the
  // same reason.
  const bool is_retry_selected =
      failed_validation_count_ < 8 || random_.draw_bernoulli_flag(4.0 / failed_validation_count_);
  if (!candidate.is_candidate || !(is_deeper || is_retry_selected)) return std::nullopt;
  Run run = candidate.run;
  get_start_constraints(run.initial_set_index).solve_equalities(run.domain_point);
  std::optional<Counterexample> counterexample = validate_run(model_, std::move(run), deadline_);
  if (!counterexample) {
    failed_distance_ = std::min(failed_distance_, candidate.distance);
    ++failed_validation_count_;
  }
  return counterexample;
}

DecisionVariables Falsifier::make_central_decisions(std::size_t initial_set) {
  const std::span<const InitialSet> sets = model_.system.automaton->get_initial_sets();
  DecisionVariables decisions(random_, 0);
  decisions.get_values()[{Kind::InitialSet, 0, 0}] =
      (2.0 * static_cast<double>(initial_set) + 1) / static_cast<double>(sets.size()) - 1;
  for (std::size_t l = 0; l < sets[initial_set].domain.size(); ++l)
    decisions.get_values()[{Kind::DomainPoint, 0, l}] = 0;
  return decisions;
}

std::optional<Counterexample> Falsifier::run_gradient_search(double time, std::size_t initial_set,
                                                             std::size_t region) {
  DecisionVariables decisions = make_central_decisions(initial_set);
  InputSignal inputs;
  const auto apply_gradient = [&](const Run& run, SimulatedMode& mode, const SimulationTrace& trace,
                                  const StateVector& end) {
    StateVector gradient;
    std::tie(gradient, inputs) = compute_steepest_descent(
        mode, trace, time, mode.get_unsafe_set()[region].compute_normal(end), max_work_);
    gradient = simulator_.pull_back_gradient(run, gradient);
    for (std::size_t l = 0; l < run.domain_point.size(); ++l)
      decisions.get_values()[{Kind::DomainPoint, 0, l}] = gradient[l] > 0 ? -1 : 1;
  };
  // For one constraint and affine dynamics, the gradient does not depend on a simulated run.
  const Run first = simulator_.choose_start(decisions);
  SimulatedMode& first_mode = simulator_.get_mode(first.segments.front().mode);
  const bool is_gradient_known =
      first_mode.is_affine() && first_mode.get_unsafe_set()[region].size() == 1;
  if (is_gradient_known) {
    const StateVector start = simulator_.compute_initial_state(first);
    apply_gradient(first, first_mode, {{}, {0}, {start}}, start);
  }
  double distance = infinity;
  constexpr int max_iterations = 5;
  for (int iteration = is_gradient_known ? 1 : 0; iteration < max_iterations && has_work_budget();
       ++iteration) {
    std::optional<MinimumDistanceRun> candidate;
    const auto observe_segment = [&](const Run& run, SimulatedMode& mode,
                                     const SimulationTrace& trace) {
      if (run.segments.size() > 1) return;
      EventFunctions& unsafe = mode.get_unsafe_set()[region];
      const auto [min_violation, min_time] = find_min_violation(mode, trace, unsafe);
      candidate = {min_violation, run,
                   may_be_in_region(mode, trace, unsafe, min_violation, min_time)};
      candidate->run.segments.back().duration = min_time;
      if (min_violation < 0) return;
      time = std::min(iteration > 0 ? min_time : time, trace.times.back());
      apply_gradient(run, mode, trace, mode.compute_state(trace, time));
    };
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): `observe` replaces `inputs`
    const InputSignal current_inputs = inputs;
    simulator_.simulate_run(decisions, observe_segment,
                            current_inputs.empty() ? nullptr : &current_inputs);
    if (!candidate || (iteration > 1 && !(candidate->distance < distance))) break;
    if (candidate->is_candidate) return validate_candidate(*candidate);
    distance = candidate->distance;
  }
  return std::nullopt;
}

std::optional<Counterexample> Falsifier::run_gradient_search(std::span<const double> times,
                                                             double work) {
  set_work_budget(work);
  const std::span<const InitialSet> sets = model_.system.automaton->get_initial_sets();
  for (const double time : times) {
    for (std::size_t set = 0; set < sets.size(); ++set) {
      for (std::size_t region = 0;
           region < model_.specification.get_unsafe_set(sets[set].mode).size(); ++region) {
        if (std::optional<Counterexample> counterexample = run_gradient_search(time, set, region))
          return counterexample;
      }
    }
  }
  return std::nullopt;
}

void Falsifier::start_descent() {
  const std::size_t index = descent_count_++;
  const std::size_t set_count = model_.system.automaton->get_initial_sets().size();
  // The closest approach of a nominal run is often at its start, where no input has an effect. So
  // every second descent first aims at a later time: the last quarter, and then random ones.
  std::optional<DescentTarget> target;
  if (index % 2 == 1) {
    target = {.time_fraction = index == 1 ? 0.75 : (1 + random_.draw_uniform_real()) / 2,
              .region = random_.draw_index(model_.specification.get_unsafe_regions().size() + 1)};
  }
  if (index / 2 < set_count) {
    descent_.emplace(make_central_decisions(index / 2), target);
  } else if (index % 4 == 0 && current_) {
    descent_.emplace(*current_, target);
  } else {
    descent_.emplace(DecisionVariables(random_, 0.5), target);
  }
}

Falsifier::MinimumDistanceRun Falsifier::run_descent_iteration(double max_work) {
  if (!descent_ || descent_->has_finished()) start_descent();
  max_work = std::min(max_work, max_iteration_work);
  simulator_.set_work_limit(simulator_.get_work() + max_work);
  TracedRun traced_run;
  MinimumDistanceRun approach = find_minimum_distance_run(descent_->get_decisions(), &traced_run);
  simulator_.set_work_limit(simulator_.get_work() + max_work);
  descent_->advance_iterate({model_, simulator_, traced_run},
                            get_start_constraints(traced_run.run.initial_set_index), approach.point,
                            approach.distance, nearest_distance_);
  return approach;
}

std::optional<Counterexample> Falsifier::advance_descent(double max_work) {
  return validate_candidate(run_descent_iteration(max_work));
}

std::optional<Counterexample> Falsifier::run_descent_search(double work) {
  set_work_budget(work);
  while (has_work_budget()) {
    if (std::optional<Counterexample> counterexample = advance_descent(2 * work))
      return counterexample;
  }
  return std::nullopt;
}

void Falsifier::explore_runs(double work) {
  set_work_budget(work);
  while (has_work_budget()) run_descent_iteration(work);
}

Falsifier::RunAnalysis Falsifier::analyze_run(const DecisionVariables::DecisionAssignment& choices,
                                              double max_work) {
  DecisionVariables decisions(random_, 0, choices);
  RunAnalysis analysis;
  simulator_.set_work_limit(simulator_.get_work() + max_work);
  const MinimumDistanceRun approach = find_minimum_distance_run(decisions, &analysis.traced_run);
  analysis.distance = approach.distance;
  analysis.point = approach.point;
  if (approach.distance == infinity) return analysis;
  simulator_.set_work_limit(simulator_.get_work() + max_work);
  analysis.gradient = compute_distance_gradient({model_, simulator_, analysis.traced_run},
                                                decisions, approach.point);
  return analysis;
}

bool Falsifier::is_descent_promising() const {
  constexpr std::size_t max_promising_descent_count = 2;
  return descent_ && descent_count_ <= max_promising_descent_count && descent_->is_promising();
}

DecisionVariables Falsifier::mutate_decisions(DecisionVariables decisions) {
  const double mutation_probability =
      std::min(1.0, (random_.draw_bernoulli_flag(0.5) ? 1.5 : 4.0) /
                        static_cast<double>(decisions.get_values().size() + 1));
  for (auto& [key, value] : decisions.get_values()) {
    if (!random_.draw_bernoulli_flag(mutation_probability)) continue;
    value = random_.draw_bernoulli_flag(0.15)
                ? decisions.draw_value(std::get<Kind>(key))
                : std::clamp(value + mutation_step_ * random_.draw_uniform_real(), -1.0, 1.0);
  }
  return decisions;
}

std::optional<Counterexample> Falsifier::run_mutation_search(double work) {
  set_work_budget(work);
  constexpr std::size_t initial_sample_count = 8;
  for (; has_work_budget(); ++trial_count_) {
    if (mutation_step_ < min_mutation_step)
      std::tie(current_distance_, mutation_step_, trial_count_) = std::tuple(infinity, 1.0, 0);
    const bool is_random_sample =
        !current_ || trial_count_ < initial_sample_count || current_distance_ == infinity;
    DecisionVariables trial = is_random_sample
                                  ? DecisionVariables(random_, trial_count_ % 2 == 0 ? 0.9 : 0.2)
                                  : mutate_decisions(*current_);
    const MinimumDistanceRun candidate = find_minimum_distance_run(trial);
    if (std::optional<Counterexample> counterexample = validate_candidate(candidate))
      return counterexample;
    // Without decision variables, the model has only this run.
    if (trial.get_values().empty() && has_work_budget()) break;
    const bool is_improvement = candidate.distance < current_distance_;
    if (is_improvement)
      std::tie(current_, current_distance_) = std::pair(std::move(trial), candidate.distance);
    if (!is_random_sample)
      mutation_step_ = std::min(
          1.0,
          mutation_step_ *
              (is_improvement ? 1.6
                              : 1 - 0.3 / static_cast<double>(current_->get_values().size() + 2)));
  }
  return std::nullopt;
}

std::vector<double> Falsifier::estimate_sensitivities(
    std::size_t initial_set,
    const std::optional<DecisionVariables::DecisionAssignment>& reference_run) {
  const std::vector<RationalRange>& domain =
      model_.system.automaton->get_initial_sets()[initial_set].domain;
  set_work_budget(1e8);
  DecisionVariables decisions(random_, 0,
                              reference_run.value_or(DecisionVariables::DecisionAssignment()));
  DecisionVariables central_decisions = make_central_decisions(initial_set);
  for (const auto& [key, value] : central_decisions.get_values())
    decisions.get_values()[key] = value;
  const double central_distance = find_minimum_distance_run(decisions).distance;
  std::vector<double> result(domain.size());
  for (std::size_t l = 0; l < domain.size() && has_work_budget(); ++l) {
    if (domain[l].is_point()) continue;
    for (const double end : {-1.0, 1.0}) {
      DecisionVariables perturbed = decisions;
      perturbed.get_values()[{Kind::DomainPoint, 0, l}] = end;
      const double change =
          std::abs(find_minimum_distance_run(perturbed).distance - central_distance);
      if (std::isfinite(change)) result[l] += change;
    }
  }
  return result;
}

}  // namespace reachflow
