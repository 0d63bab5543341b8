#pragma once

#include <gsl/gsl_odeiv2.h>

#include <functional>
#include <memory>
#include <span>

#include "core/simulate/float_evaluator.h"

namespace reachflow {

/// Integrates an autonomous ODE with GSL: Prince-Dormand 8(9), or implicit Bulirsch-Stoer once
/// stiffness is detected. The error tolerance of each component is relative to its scale.
class OdeIntegrator {
 public:
  using DerivativeFunction =
      std::function<void(std::span<const double> x, std::span<double> slope)>;
  using JacobianFunction =
      std::function<const std::vector<FloatEvaluator::JacobianEntry>&(std::span<const double> x)>;

  /// Without `jacobian`, the method is always explicit and every scale is 1. Jacobian columns from
  /// `state_count` on are ignored.
  OdeIntegrator(std::size_t state_count, DerivativeFunction derivative,
                JacobianFunction jacobian = {});
  OdeIntegrator(const OdeIntegrator&) = delete;
  OdeIntegrator& operator=(const OdeIntegrator&) = delete;
  ~OdeIntegrator() = default;

  /// Discards the scales of the previous solution.
  void reset_scales();
  /// Advances `x` and `time` towards `end_time` by one error-controlled step of at most `max_step`.
  /// Returns false if the step fails.
  bool advance_step(StateVector& x, double& time, double end_time, double max_step);
  /// Returns `x` after one step of exactly `step_size`, which should not exceed the
  /// error-controlled step size.
  StateVector apply_fixed_step(StateVector x, double step_size);

  bool is_stiff() const { return is_stiff_; }

 private:
  template <class T>
  using GslPointer = std::unique_ptr<T, void (*)(T*)>;

  static int call_derivative(double time, const double* x, double* slope, void* self);
  static int call_jacobian(double time, const double* x, double* matrix, double* time_derivative,
                           void* self);
  void detect_stiffness(const StateVector& x);
  void update_scales(const StateVector& x, double max_step);

  DerivativeFunction derivative_;
  JacobianFunction jacobian_;
  gsl_odeiv2_system system_;
  GslPointer<gsl_odeiv2_step> stepper_;
  GslPointer<gsl_odeiv2_control> control_;
  GslPointer<gsl_odeiv2_evolve> evolution_;
  StateVector error_;
  StateVector scales_;
  std::size_t step_count_ = 0;  ///< Since `reset_scales`.
  double step_size_ = infinity;
  std::size_t short_step_count_ = 0;
  bool is_stiff_ = false;
};

}  // namespace reachflow
