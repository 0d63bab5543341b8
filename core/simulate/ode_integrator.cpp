#include "core/simulate/ode_integrator.h"

#include <gsl/gsl_errno.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <mdspan>
#include <ranges>
#include <utility>

#include "core/numeric/matrix.h"

namespace reachflow {
namespace {

/// The implicit method factorizes a dense matrix in every step.
constexpr std::size_t max_stiff_state_count = 100;

/// The scales are updated after 0, 1, 2, 4, ... steps, and then at this period.
constexpr std::size_t scale_update_period = 32;
/// Keeps the absolute tolerance a normal double.
constexpr double min_scale = 1e-290;

/// Large systems get a looser tolerance, because simulating them costs as much as a flowpipe.
gsl_odeiv2_control* make_error_control(const StateVector& scales) {
  const double relative_tolerance = scales.size() > max_stiff_state_count ? 1e-5 : 1e-10;
  return gsl_odeiv2_control_scaled_new(1e-4 * relative_tolerance, relative_tolerance, 1, 0,
                                       scales.data(), scales.size());
}

bool is_finite(std::span<const double> x) { return compute_l1_norm(x) < 1e100; }

}  // namespace

OdeIntegrator::OdeIntegrator(std::size_t state_count, DerivativeFunction derivative,
                             JacobianFunction jacobian)
    : derivative_(std::move(derivative)),
      jacobian_(std::move(jacobian)),
      system_{call_derivative, call_jacobian, state_count, this},
      stepper_(gsl_odeiv2_step_alloc(gsl_odeiv2_step_rk8pd, state_count), gsl_odeiv2_step_free),
      control_(make_error_control(StateVector(state_count, 1)), gsl_odeiv2_control_free),
      evolution_(gsl_odeiv2_evolve_alloc(state_count), gsl_odeiv2_evolve_free),
      error_(state_count),
      scales_(state_count) {
  // GSL's default error handler aborts. The status codes are checked instead.
  [[maybe_unused]] static const bool is_handler_replaced = gsl_set_error_handler_off() != nullptr;
}

int OdeIntegrator::call_derivative(double /*time*/, const double* x, double* slope, void* self) {
  const OdeIntegrator& integrator = *static_cast<OdeIntegrator*>(self);
  const std::size_t state_count = integrator.system_.dimension;
  integrator.derivative_({x, state_count}, {slope, state_count});
  return is_finite({slope, state_count}) ? GSL_SUCCESS : GSL_EDOM;
}

int OdeIntegrator::call_jacobian(double /*time*/, const double* x, double* matrix,
                                 double* time_derivative, void* self) {
  const OdeIntegrator& integrator = *static_cast<OdeIntegrator*>(self);
  const std::size_t state_count = integrator.system_.dimension;
  std::fill_n(matrix, state_count * state_count, 0);
  std::fill_n(time_derivative, state_count, 0);
  const std::mdspan entries(matrix, state_count, state_count);
  for (const auto& [row, column, value] : integrator.jacobian_({x, state_count})) {
    if (std::cmp_less(column, state_count)) entries[row, column] = value;
  }
  return GSL_SUCCESS;
}

/// Switches to the implicit method if a fast decay rate, rather than accuracy, holds the explicit
/// step size at its stability limit.
void OdeIntegrator::detect_stiffness(const StateVector& x) {
  constexpr std::size_t stiffness_check_period = 500;
  if (is_stiff_ || !jacobian_ || x.size() > max_stiff_state_count ||
      ++short_step_count_ % stiffness_check_period != 0)
    return;
  is_stiff_ = std::ranges::any_of(jacobian_(x), [&](const FloatEvaluator::JacobianEntry& entry) {
    return entry.row == entry.column && entry.value * step_size_ < -2.5;
  });
  if (is_stiff_) stepper_.reset(gsl_odeiv2_step_alloc(gsl_odeiv2_step_bsimp, x.size()));
}

void OdeIntegrator::reset_scales() {
  std::ranges::fill(scales_, 0);
  step_count_ = 0;
}

/// The scale of a component is its maximum magnitude so far, or the amount that another component
/// can add to it in one step. Without the latter, a component that holds only rounding noise would
/// force the step size to zero.
void OdeIntegrator::update_scales(const StateVector& x, double max_step) {
  StateVector slope(x.size());
  if (step_count_ == 0) derivative_(x, slope);
  for (std::size_t i = 0; i < x.size(); ++i)
    scales_[i] = std::max(scales_[i], std::abs(x[i] != 0 ? x[i] : slope[i] * max_step));
  const auto propagate_scale = [&](const FloatEvaluator::JacobianEntry& entry) {
    if (std::cmp_greater_equal(entry.column, x.size())) return;
    const double gain = std::min(1.0, std::abs(entry.value) * max_step);
    scales_[entry.row] = std::max(scales_[entry.row], gain * scales_[entry.column]);
  };
  const std::vector<FloatEvaluator::JacobianEntry>& partials = jacobian_(x);
  std::ranges::for_each(partials, propagate_scale);
  std::ranges::for_each(partials | std::views::reverse, propagate_scale);

  // A component that is still zero gets the maximum scale. Above 1 the relative tolerance
  // dominates.
  const double max_magnitude = std::ranges::max(scales_);
  StateVector scales = scales_;
  for (double& scale : scales)
    scale = max_magnitude > 0 ? std::clamp(scale > 0 ? scale : max_magnitude, min_scale, 1.0) : 1;
  control_.reset(make_error_control(scales));
}

bool OdeIntegrator::advance_step(StateVector& x, double& time, double end_time, double max_step) {
  if (jacobian_ && (step_count_ % scale_update_period == 0 || std::has_single_bit(step_count_)))
    update_scales(x, max_step);
  ++step_count_;
  step_size_ = std::min(step_size_, max_step);
  if (step_size_ < max_step / 20) detect_stiffness(x);
  const double start_time = time;
  gsl_odeiv2_evolve_reset(evolution_.get());
  const int status = gsl_odeiv2_evolve_apply(evolution_.get(), control_.get(), stepper_.get(),
                                             &system_, &time, end_time, &step_size_, x.data());
  if (status == GSL_SUCCESS && is_finite(x) &&
      (time == end_time || time - start_time > 1e-13 * max_step))
    return true;
  step_size_ = infinity;
  return false;
}

StateVector OdeIntegrator::apply_fixed_step(StateVector x, double step_size) {
  if (step_size == 0) return x;
  if (gsl_odeiv2_step_apply(stepper_.get(), 0, step_size, x.data(), error_.data(), nullptr, nullptr,
                            &system_) != GSL_SUCCESS) {
    std::ranges::fill(x, std::nan(""));
  }
  return x;
}

}  // namespace reachflow
