#pragma once

#include <map>
#include <optional>
#include <utility>

#include "core/falsify/run_adjoint.h"
#include "core/falsify/start_constraints.h"

namespace reachflow {

/// Restricts the distance that the first iterations of a descent minimize.
struct DescentTarget {
  double time_fraction = 0;  ///< Only states after this fraction of the run's duration count.
  std::size_t region = 0;    ///< Only this region counts, modulo the number that a mode has.
};

/// Minimizes the distance of a run from the unsafe set over its decision variables, by resilient
/// propagation (Rprop): each variable moves against the sign of its derivative, by a step of its
/// own that shrinks when that sign changes. The first step reaches a corner and bang-bang inputs.
/// Steps that increase the distance are not rejected, since jumps make it discontinuous.
class GradientDescent {
 public:
  GradientDescent(DecisionVariables start, std::optional<DescentTarget> target)
      : decisions_(std::move(start)), target_(target) {}

  /// The current iterate.
  DecisionVariables& get_decisions() { return decisions_; }
  bool has_finished() const { return has_finished_; }
  /// True if the linearization at the last iterate reaches, or nearly reaches, the unsafe set.
  bool is_promising() const { return is_promising_; }

  /// `problem` has the run of the current iterate, whose closest approach is `distance` at `point`.
  /// `record_distance` is the least distance of any run so far.
  void advance_iterate(const AdjointProblem& problem, StartConstraints& start_constraints,
                       RunPoint point, double distance, double record_distance);

 private:
  struct VariableStep {
    double size = 0;
    double derivative = 0;  ///< In the previous iteration.
  };

  void subdivide_inputs(std::size_t factor, double step_size);
  /// Returns the decrease of the linearized distance from the iterate to the best corner.
  double predict_decrease(const DecisionVariables::Values& gradient) const;
  void apply_sign_steps(const DecisionVariables::Values& gradient);
  /// Moves the start along its gradient. Unlike signs, that leads to the best vertex of a
  /// constrained initial set when the step is projected on it.
  void apply_start_step(DecisionVariables::Values& gradient, bool has_improved);

  DecisionVariables decisions_;
  std::optional<DescentTarget> target_;
  std::map<DecisionVariables::Key, VariableStep> steps_;
  double initial_step_size_ = 2;
  double start_step_size_ = 2;
  double min_distance_ = infinity;
  int iteration_count_ = 0;
  int stalled_count_ = 0;  ///< The iterations since `min_distance_` last fell noticeably.
  bool has_finished_ = false;
  bool is_promising_ = true;
};

}  // namespace reachflow
