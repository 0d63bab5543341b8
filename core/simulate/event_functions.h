#pragma once

#include "core/model/constraint.h"
#include "core/simulate/float_evaluator.h"

namespace reachflow {

/// A conjunction as floating-point functions g_i. It is satisfied where all g_i(x) <= 0.
class EventFunctions {
 public:
  EventFunctions(const Conjunction& constraints, int variable_count);

  std::size_t size() const { return evaluator_.size(); }
  const StateVector& evaluate_functions(const StateVector& x);
  /// Returns the maximum of g_i(x), which is negative in the interior, or infinity if one is
  /// undefined.
  double compute_violation(const StateVector& x);
  /// Tests g_i(x) <= 0 up to `tolerance_factor` times the tolerance of event location. That
  /// tolerance is relative to `scale`, the maximum magnitude of each variable in the run up to `x`.
  bool is_satisfied(const StateVector& x, const StateVector& scale, double tolerance_factor = 1);
  /// Returns the gradient of the function that is maximal at `x`.
  StateVector compute_normal(const StateVector& x);
  /// Returns the gradient of g_`function` at `x`.
  StateVector compute_gradient(const StateVector& x, std::size_t function);
  /// Returns the time derivative of each g_i at `x`, where x' = `velocity`.
  StateVector compute_rates(const StateVector& x, const StateVector& velocity);

 private:
  FloatEvaluator evaluator_;
  StateVector bound_magnitudes_;
  StateVector values_;
};

}  // namespace reachflow
