#pragma once

#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/counterexample/counterexample.h"
#include "core/falsify/descent.h"
#include "core/falsify/start_constraints.h"
#include "core/simulate/simulator.h"
#include "core/support/deadline.h"

namespace reachflow {

/// Searches for a run of a model that reaches the unsafe set. Floating-point simulation proposes
/// candidates, and only those that `validate_run` accepts are returned. Each search resumes from
/// the state of the previous one.
class Falsifier {
 public:
  /// A simulated run, its closest approach to the unsafe set, and the gradient of that distance.
  struct RunAnalysis {
    TracedRun traced_run;
    double distance = infinity;  ///< Infinite if the run enters no mode with an unsafe region.
    RunPoint point;
    DecisionVariables::Values gradient;
  };

  /// `model` must outlive this object. A non-empty `path` fixes the jump numbers of the simulated
  /// runs.
  Falsifier(const Model& model, Deadline deadline, std::vector<int> path = {})
      : model_(model),
        deadline_(deadline),
        simulator_(model.system, model.specification, std::move(path)) {
    simulator_.limit_inputs_to_invariant();
  }

  /// Gradient descent on the distance to the unsafe set at each of `times`, before any jump. For
  /// linear dynamics this yields the initial state and input that maximize the support function.
  std::optional<Counterexample> run_gradient_search(std::span<const double> times, double work);

  /// Runs one iteration of a `GradientDescent` over all choices of a run, through its jumps, or
  /// starts another if it has finished. `max_work` truncates the simulated run.
  std::optional<Counterexample> advance_descent(double max_work);
  /// Repeats `advance_descent`. The last iteration may exceed `work`.
  std::optional<Counterexample> run_descent_search(double work);
  /// True while one of the first descents is likely to reach the unsafe set.
  bool is_descent_promising() const;

  /// Mutates the best run so far, and restarts from random samples when the mutation step becomes
  /// too small.
  std::optional<Counterexample> run_mutation_search(double work);

  /// As `run_descent_search`, but validates no run. It only updates `get_nearest_run`.
  void explore_runs(double work);
  /// `max_work` limits the simulation, and separately the adjoint.
  RunAnalysis analyze_run(const DecisionVariables::DecisionAssignment& choices, double max_work);
  Simulator& get_simulator() { return simulator_; }

  /// Returns the choices of the run that came nearest to the unsafe set, if any.
  const std::optional<DecisionVariables::DecisionAssignment>& get_nearest_run() const {
    return nearest_run_;
  }
  double get_nearest_distance() const { return nearest_distance_; }
  /// Returns the number of operations of all simulations so far.
  double get_work() const { return simulator_.get_work(); }

  /// For each coordinate of the domain of `initial_set`, estimates its effect on the distance to
  /// the unsafe set. The other choices are those of `reference_run`, or random.
  std::vector<double> estimate_sensitivities(
      std::size_t initial_set,
      const std::optional<DecisionVariables::DecisionAssignment>& reference_run);

 private:
  /// A simulated run, truncated at its minimum distance to the unsafe set.
  struct MinimumDistanceRun {
    double distance = infinity;  ///< Negative inside the unsafe set.
    Run run;
    bool is_candidate = false;  ///< True if `run` may end in the unsafe set.
    RunPoint point = {};
  };

  /// Simulates the run of `decisions`, and stores it in `traced_run` unless that is null.
  MinimumDistanceRun find_minimum_distance_run(DecisionVariables& decisions,
                                               TracedRun* traced_run = nullptr);
  StartConstraints& get_start_constraints(std::size_t initial_set);
  void start_descent();
  MinimumDistanceRun run_descent_iteration(double max_work);
  std::optional<Counterexample> validate_candidate(const MinimumDistanceRun& candidate);
  std::optional<Counterexample> run_gradient_search(double time, std::size_t initial_set,
                                                    std::size_t region);
  DecisionVariables mutate_decisions(DecisionVariables decisions);
  DecisionVariables make_central_decisions(std::size_t initial_set);
  bool has_work_budget() const {
    return simulator_.get_work() < max_work_ && !deadline_.has_expired();
  }
  void set_work_budget(double work);

  const Model& model_;
  Deadline deadline_;
  Simulator simulator_;
  RandomGenerator random_{1};
  double max_work_ = 0;
  /// The minimum distance of the candidates that failed validation. A candidate that is clearly
  /// deeper in the unsafe set is always validated.
  double failed_distance_ = infinity;
  int failed_validation_count_ = 0;

  std::map<std::size_t, StartConstraints> start_constraints_;
  std::optional<DecisionVariables::DecisionAssignment> nearest_run_;
  double nearest_distance_ = infinity;

  std::optional<GradientDescent> descent_;
  std::size_t descent_count_ = 0;

  std::optional<DecisionVariables> current_;
  double current_distance_ = infinity;
  double mutation_step_ = 1;
  std::size_t trial_count_ = 0;
};

}  // namespace reachflow
