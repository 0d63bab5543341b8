#include "core/verify/approach_estimate.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "core/falsify/falsifier.h"

namespace reachflow {
namespace {

// These count the operations of the simulator. They are small because the deadline may have
// expired.
constexpr double approach_search_work = 2e7;
constexpr double approach_replay_work = 1e8;
constexpr double boundedness_work = 5e7;

/// A distance below this fraction of the range of the constraint's function is marginal.
constexpr double marginal_fraction = 1e-3;
/// So is one within the error of simulation, which is relative to the terms of that function.
constexpr double relative_simulation_error = 1e-7;

/// Returns the index of the first of `expressions` in which variable `variable` occurs.
std::optional<int> find_first_reader(std::span<const Expression> expressions,
                                     std::size_t variable) {
  const auto found = std::ranges::find_if(expressions, [&](const Expression& expression) {
    return expression.has_subexpression(
        [&](const Expression& node) { return node.is_variable(static_cast<int>(variable)); });
  });
  if (found == expressions.end()) return std::nullopt;
  return static_cast<int>(found - expressions.begin());
}

/// Sums the derivatives of the distance of a run by source of uncertainty.
class UncertaintyRanking {
 public:
  UncertaintyRanking(const AdjointProblem& problem, std::size_t input_piece_count)
      : system_(problem.model.system),
        simulator_(problem.simulator),
        run_(problem.traced_run.run),
        piece_duration_(problem.model.specification.bounds.get_horizon().get_d() /
                        static_cast<double>(input_piece_count)) {
    double elapsed = 0;
    for (const TrajectorySegment& segment : run_.segments)
      end_times_.push_back(elapsed += segment.duration);
  }

  std::optional<UncertaintySource> find_dominant_source(const DecisionVariables::Values& gradient) {
    std::map<RangeOccurrence, double> occurrence_effects;
    // Each decision variable ranges over [-1, 1].
    for (const auto& [key, derivative] : gradient)
      occurrence_effects[locate_decision(key)] += 2 * std::abs(derivative);
    std::map<UncertaintySourceKey, double> effects;
    for (const auto& [occurrence, effect] : occurrence_effects) {
      if (const std::optional<UncertaintySourceKey> name = get_source_name(occurrence))
        effects[*name] += effect;
    }
    const auto dominant =
        std::ranges::max_element(effects, {}, [](const auto& entry) { return entry.second; });
    if (dominant == effects.end()) return std::nullopt;
    return UncertaintySource{dominant->first.first, dominant->first.second, dominant->second};
  }

 private:
  using DecisionKind = DecisionVariables::Kind;
  using SourceKind = UncertaintySource::Kind;
  /// A choice in the model: its kind, its mode, the number of its jump, and its index there.
  using RangeOccurrence = std::tuple<DecisionKind, ModeId, int, std::size_t>;
  using UncertaintySourceKey = std::pair<SourceKind, std::string>;

  RangeOccurrence locate_decision(const DecisionVariables::Key& key) const {
    const auto [kind, stage, index] = key;
    if (kind != DecisionKind::Input)
      return {kind, run_.segments[stage].mode, run_.segments[stage].jump_number, index};
    const auto end = std::ranges::upper_bound(end_times_.begin(), end_times_.end() - 1,
                                              (static_cast<double>(stage) + 0.5) * piece_duration_);
    return {kind, run_.segments[end - end_times_.begin()].mode, 0, index};
  }

  std::optional<UncertaintySourceKey> get_source_name(const RangeOccurrence& occurrence) {
    const auto [kind, mode, jump_number, index] = occurrence;
    const Automaton& automaton = *system_.automaton;
    const int dimension = system_.get_dimension();
    if (kind == DecisionKind::JumpTime)
      return UncertaintySourceKey(SourceKind::JumpTime, automaton.get_mode(mode).name);
    const InitialSet& set = automaton.get_initial_sets()[run_.initial_set_index];
    SourceKind source_kind = SourceKind::InitialValue;
    std::optional<int> variable;
    if (kind == DecisionKind::Input) {
      source_kind = SourceKind::Input;
      variable = find_first_reader(simulator_.get_mode(mode).get_derivatives().expressions,
                                   dimension + index);
    } else if (kind == DecisionKind::ResetValue) {
      source_kind = SourceKind::ResetValue;
      const ParameterizedExpressions reset(find_jump(automaton, mode, jump_number)->reset,
                                           dimension);
      variable = find_first_reader(reset.expressions, dimension + index);
    } else {
      const ParameterizedExpressions image(set.image, static_cast<int>(set.domain.size()));
      variable = find_first_reader(
          image.expressions, kind == DecisionKind::DomainPoint ? index : set.domain.size() + index);
      if (variable >= system_.declared_count) source_kind = SourceKind::Parameter;
    }
    return variable.transform(
        [&](int i) { return UncertaintySourceKey(source_kind, system_.variables[i]); });
  }

  const System& system_;
  Simulator& simulator_;
  const Run& run_;
  double piece_duration_;
  std::vector<double> end_times_;  ///< The total time at the end of each segment.
};

/// Returns the index of the function of `region` that determines the distance at `state`. Of two
/// that are equal there, the faster one, such as a clock, only determines the time.
std::size_t select_limiting_function(EventFunctions& region, const StateVector& state,
                                     const StateVector& velocity) {
  const StateVector values = region.evaluate_functions(state);
  const StateVector rates = region.compute_rates(state, velocity);
  auto limiting = static_cast<std::size_t>(std::ranges::max_element(values) - values.begin());
  const double threshold = values[limiting] - 0.05 * std::abs(values[limiting]);
  for (std::size_t f = 0; f < values.size(); ++f) {
    if (values[f] >= threshold && std::abs(rates[f]) < std::abs(rates[limiting])) limiting = f;
  }
  return limiting;
}

/// Returns the expression of the constraint that has the event function with index `function`.
const Expression& get_constraint_value(const Conjunction& constraints, std::size_t function) {
  std::size_t function_count = 0;
  return std::ranges::find_if(constraints,
                              [&](const Constraint& constraint) {
                                function_count +=
                                    (constraint.lower ? 1 : 0) + (constraint.upper ? 1 : 0);
                                return function < function_count;
                              })
      ->value;
}

/// Sets the fields of `approach` that depend on the constraints of the region at `point`.
void describe_limiting_constraint(const AdjointProblem& problem, const RunPoint& point,
                                  SimulatedApproach& approach) {
  const auto& [run, traces] = problem.traced_run;
  const System& system = problem.model.system;
  const ModeId mode_id = run.segments[point.segment].mode;
  SimulatedMode& mode = problem.simulator.get_mode(mode_id);
  EventFunctions& region = mode.get_unsafe_set()[point.region];
  const SimulationTrace& trace = traces[point.segment];
  const StateVector state = mode.compute_state(trace, point.time);
  const std::size_t function =
      select_limiting_function(region, state, mode.compute_velocity(trace, point.time, state));
  const Expression& value = get_constraint_value(
      problem.model.specification.get_unsafe_set(mode_id)[point.region], function);
  approach.function = value.to_string(system.variables, max_function_text_length);
  approach.function_value = FloatEvaluator({&value, 1}, system.get_dimension())(state).front();

  // The range up to the closest approach is the scale, since a run may diverge later.
  double range = approach.dominant_source ? approach.dominant_source->effect : 0;
  for (std::size_t index = 0; index <= point.segment; ++index) {
    const double end = index < point.segment ? run.segments[index].duration : point.time;
    for (std::size_t i = 0; i < traces[index].times.size() && traces[index].times[i] <= end; ++i) {
      range =
          std::max(range, std::abs(region.evaluate_functions(traces[index].states[i])[function] -
                                   approach.distance));
    }
  }
  const StateVector normal = region.compute_gradient(state, function);
  double term_magnitude = std::abs(approach.function_value);
  for (std::size_t i = 0; i < state.size(); ++i) term_magnitude += std::abs(normal[i] * state[i]);
  using Proximity = SimulatedApproach::Proximity;
  approach.proximity = approach.distance > 0 ? Proximity::Outside : Proximity::Inside;
  if (std::abs(approach.distance) <=
      std::max(marginal_fraction * range, relative_simulation_error * term_magnitude))
    approach.proximity = Proximity::Marginal;
}

}  // namespace

std::optional<SimulatedApproach> estimate_closest_approach(
    const Model& model, const std::optional<DecisionVariables::DecisionAssignment>& nearest_run) {
  Falsifier falsifier(model, {});
  if (!nearest_run) falsifier.explore_runs(approach_search_work);
  const auto& choices = nearest_run ? nearest_run : falsifier.get_nearest_run();
  if (!choices) return std::nullopt;
  const Falsifier::RunAnalysis analysis = falsifier.analyze_run(*choices, approach_replay_work);
  if (!std::isfinite(analysis.distance)) return std::nullopt;
  const RunPoint& point = analysis.point;
  const std::span<const TrajectorySegment> segments = analysis.traced_run.run.segments;
  const ModeId mode = segments[point.segment].mode;
  const AdjointProblem problem{model, falsifier.get_simulator(), analysis.traced_run};

  SimulatedApproach approach;
  approach.mode = model.system.automaton->get_mode(mode).name;
  approach.time = model.system.is_discrete()
                      ? static_cast<double>(point.segment)
                      : sum_durations(segments.first(point.segment)) + point.time;
  if (problem.simulator.get_mode(mode).get_unsafe_set()[point.region].size() == 0) {
    approach.proximity = SimulatedApproach::Proximity::Inside;
    return approach;
  }
  approach.distance = analysis.distance;
  approach.dominant_source = UncertaintyRanking(problem, choices->input_piece_count)
                                 .find_dominant_source(analysis.gradient);
  describe_limiting_constraint(problem, point, approach);
  return approach;
}

bool has_bounded_simulations(const Model& model, double time) {
  constexpr int run_count = 32;
  Simulator simulator(model.system, model.specification);
  simulator.set_work_limit(boundedness_work);
  RandomGenerator random(1);
  bool has_longer_run = false;
  for (int i = 0; i < run_count && simulator.get_work() < boundedness_work; ++i) {
    // With one piece, an input can stay at an extreme value throughout.
    DecisionVariables decisions(random, 0.9, {.values = {}, .input_piece_count = 1UZ << (i % 4)});
    const std::optional<SimulatedRun> run = simulator.simulate_run(decisions);
    if (!run) continue;
    if (run->termination == TerminationReason::IntegrationFailure) return false;
    // A run that exhausts the work just after `time` may be about to blow up.
    const bool is_truncated = run->termination == TerminationReason::WorkLimit;
    has_longer_run = has_longer_run || sum_durations(run->segments) > (is_truncated ? 2 : 1) * time;
  }
  return has_longer_run;
}

}  // namespace reachflow
