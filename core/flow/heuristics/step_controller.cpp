#include <algorithm>
#include <cmath>

#include "core/flow/heuristics/hints.h"
#include "core/flow/heuristics/tuning.h"

namespace reachflow {
namespace {

template <class Estimates, class Ratio>
double compute_max_ratio(std::span<const Estimates> states, Ratio get_ratio) {
  double maximum = 0;
  for (int i = 0; i < std::ssize(states); ++i) maximum = std::max(maximum, get_ratio(i, states[i]));
  return maximum;
}

int count_nonlinear_nodes(const Tape& tape) {
  return static_cast<int>(std::ranges::count_if(
      std::span(tape.nodes).first(tape.value_node_count), [](const Tape::Node& node) {
        return node.kind == Tape::NodeKind::Product || node.kind == Tape::NodeKind::Call;
      }));
}

}  // namespace

StepController::StepController(const Tape& dynamics, const AccuracySettings& accuracy,
                               RefinementLevel refinement, int degree, double horizon,
                               const StepClock& clock)
    : refinement_(refinement),
      time_tolerance_(flow_tuning::get_level_parameters(refinement).time_tolerance),
      space_tolerance_(flow_tuning::get_level_parameters(refinement).space_tolerance),
      overrides_settings_(flow_tuning::get_level_parameters(refinement).overrides_settings),
      horizon_(horizon),
      initial_clock_(clock),
      min_order_(accuracy.orders ? std::ranges::max(accuracy.orders->min_orders)
                                 : flow_tuning::default_min_order),
      max_order_(accuracy.orders ? std::ranges::max(accuracy.orders->max_orders)
                                 : flow_tuning::default_order),
      has_adaptive_order_(!accuracy.orders ||
                          accuracy.orders->min_orders != accuracy.orders->max_orders),
      state_orders_(accuracy.orders ? accuracy.orders->max_orders : std::vector<int>()),
      cutoff_(accuracy.cutoff.value_or(AccuracySettings::default_cutoff)),
      roundoff_(std::ldexp(1, -refinement.bits)),
      has_automatic_steps_(!accuracy.steps),
      has_automatic_orders_(!accuracy.orders),
      nonlinear_node_count_(std::max(1, count_nonlinear_nodes(dynamics))),
      requested_step_(clock.get_max_step()),
      next_step_(clock.get_max_step()),
      step_ceiling_(clock.get_max_step()),
      max_radii_(dynamics.variable_count),
      max_magnitudes_(dynamics.variable_count) {
  const int state_count = dynamics.variable_count;
  parameters_.remainder_estimates = accuracy.remainder_estimate.value_or(
      std::vector(state_count, AccuracySettings::default_remainder_estimate));
  // The settings have no entry for an auxiliary state variable.
  parameters_.remainder_estimates.resize(state_count,
                                         std::ranges::max(parameters_.remainder_estimates));
  state_orders_.resize(state_count, max_order_);
  parameters_.state_degrees = accuracy.orders ? state_orders_ : std::vector(state_count, degree);
  parameters_.use_pca = accuracy.qr_precondition.value_or(true) || overrides_settings_;
  parameters_.use_pairs = dynamics.has_inputs();
  if (overrides_settings_) {
    const flow_tuning::LevelParameters& level = flow_tuning::get_level_parameters(refinement);
    max_order_ = std::max(max_order_, level.min_order_limit);
    has_adaptive_order_ = true;
    cutoff_ = std::min(cutoff_, AccuracySettings::default_cutoff / level.cutoff_divisor);
    state_orders_.assign(state_count, max_order_);
    parameters_.state_degrees.assign(state_count, degree);
  }
  max_order_ = std::min(max_order_, flow_tuning::max_order);
  // Higher precision helps only if truncation errors decrease with it, so it determines the order
  // and the cutoff.
  if (refinement.is_multiprecision()) {
    overrides_settings_ = true;
    max_order_ = refinement.bits / flow_tuning::bits_per_order;
    cutoff_ = std::min(cutoff_, roundoff_);
    state_orders_.assign(state_count, max_order_);
  }
  parameters_.cutoffs.assign(state_count, cutoff_);
  parameters_.jacobian_order = flow_tuning::initial_jacobian_order;
  set_order(std::min(
      {has_adaptive_order_ ? min_order_ : max_order_, max_order_, flow_tuning::default_order}));
}

double StepController::suggest_step_size(const StepClock& clock) {
  return step_size_ = suggest_fitted_step(clock, requested_step_);
}

void StepController::set_order(int order) {
  parameters_.order = order;
  parameters_.state_orders = state_orders_;
  if (order > max_order_) std::ranges::fill(parameters_.state_orders, order);
}

bool StepController::reduce_step(double step_size) {
  const double step_floor = initial_clock_.get_step_floor();
  if (step_size_ <= step_floor) return false;
  requested_step_ = std::clamp(step_size, step_floor, step_size_ - initial_clock_.get_quantum());
  return true;
}

double StepController::get_error_limit(int state, const StateErrorEstimates& estimates) const {
  return std::max(parameters_.remainder_estimates[state],
                  flow_tuning::min_relative_error_limit * estimates.magnitude);
}

double StepController::get_error_target(int state, const StateErrorEstimates& estimates) const {
  if (refinement_.is_multiprecision())
    return flow_tuning::multiprecision_target_factor * get_negligible_error(estimates);
  const double target = std::max(
      {time_tolerance_ * step_size_ / horizon_ * estimates.radius,
       flow_tuning::point_target_fraction * time_tolerance_ * estimates.magnitude,
       get_negligible_error(estimates),
       flow_tuning::other_error_target_fraction * (estimates.space_error + estimates.other_error)});
  return std::min(target, get_error_limit(state, estimates));
}

double StepController::get_negligible_error(const StateErrorEstimates& estimates) const {
  return std::max(roundoff_ * estimates.magnitude,
                  flow_tuning::negligible_cutoff_fraction * cutoff_ * std::min(1.0, step_size_));
}

bool StepController::is_retry_after_expansion_suggested(
    std::span<const StateErrorEstimates> states) {
  const double limit_ratio = compute_max_ratio(
      states, [&](int i, const auto& s) { return s.time_error / get_error_limit(i, s); });
  const double target_ratio = compute_max_ratio(
      states, [&](int i, const auto& s) { return s.time_error / get_error_target(i, s); });
  const bool has_significant_term = std::ranges::any_of(
      states, [&](const auto& s) { return s.time_error > get_negligible_error(s); });
  const double relative_error = compute_max_ratio(states, [&](int i, const auto& s) {
    return s.time_error > get_error_limit(i, s) ? s.time_error / s.magnitude : 0;
  });
  const double min_step = initial_clock_.quantize_time(initial_clock_.get_min_step());
  const int order = parameters_.order;
  const bool is_order_low = target_ratio > 1 || (has_significant_term && !has_adaptive_order_);
  const bool needs_fallback = limit_ratio > 1 && step_size_ <= min_step &&
                              relative_error < flow_tuning::max_converging_error;
  if ((order < max_order_ && is_order_low) ||
      (order < flow_tuning::fallback_order && needs_fallback)) {
    const bool is_far =
        target_ratio > flow_tuning::double_increment_ratio && order + 1 < max_order_;
    set_order(order + (is_far ? 2 : 1));
    order_cooldown_ = flow_tuning::cooldown_steps;
    return true;
  }
  const auto scale_step = [&](double ratio) {
    const double factor = flow_tuning::step_safety_factor * std::pow(ratio + 1e-30, -1.0 / order);
    return step_size_ *
           std::clamp(factor, flow_tuning::min_step_factor, flow_tuning::max_step_factor);
  };
  next_step_ = scale_step(target_ratio);
  if (!overrides_settings_ && next_step_ < initial_clock_.get_min_step()) {
    // The configured step size is kept if its error is within the configured remainder estimate.
    const double allowed = std::max(scale_step(limit_ratio), limit_ratio <= 1 ? step_size_ : 0);
    next_step_ = std::max(next_step_, std::min(min_step, allowed));
  }
  return (limit_ratio > 1 || next_step_ < flow_tuning::accuracy_retry_fraction * step_size_) &&
         reduce_step(next_step_);
}

bool StepController::is_retry_after_validation_suggested(
    std::span<const VariationalEstimates> states) {
  const double error = compute_max_ratio(states, [](int /*state*/, const auto& s) {
    return s.truncation_residual.value /
           (s.image_mean + flow_tuning::jacobian_defect_weight * s.defect_mean + 1e-100);
  });
  const double target = flow_tuning::jacobian_tolerance * step_size_ / horizon_;
  int& order = parameters_.jacobian_order;
  if (error > target && order < flow_tuning::max_jacobian_order) {
    ++order;
    jacobian_cooldown_ = flow_tuning::cooldown_steps;
    if (error > flow_tuning::jacobian_retry_ratio * target) return true;
  } else if (error > flow_tuning::max_jacobian_error && is_retry_after_failure_suggested()) {
    return true;
  } else if (error < target / flow_tuning::jacobian_decrement_ratio &&
             order > flow_tuning::min_jacobian_order && --jacobian_cooldown_ < 0) {
    --order;
  }
  const double stiffness =
      compute_max_ratio(states, [](int /*state*/, const auto& s) { return s.stiffness; });
  const double stable_step =
      flow_tuning::max_stiffness * step_size_ / (stiffness + underflow_bound);
  next_step_ = std::min(
      next_step_, std::max(stable_step, overrides_settings_ ? 0 : initial_clock_.get_min_step()));
  return next_step_ < flow_tuning::stability_retry_fraction * step_size_ && reduce_step(next_step_);
}

bool StepController::is_retry_after_failure_suggested() {
  step_ceiling_ = step_size_ / 2;
  return reduce_step(step_ceiling_);
}

bool StepController::is_split_suggested(std::span<const StateErrorEstimates> states) const {
  if (!refinement_.splits_for_accuracy) return false;
  const double tolerance = space_tolerance_ * step_size_ / horizon_;
  const double ratio = compute_max_ratio(states, [&](int i, const auto& s) {
    const double scale =
        std::max({max_radii_[i], s.radius, flow_tuning::min_split_scale * s.magnitude});
    const double cutoff_error =
        flow_tuning::split_cutoff_factor * nonlinear_node_count_ * parameters_.cutoffs[i];
    return s.space_error / std::max(tolerance * scale, cutoff_error);
  });
  return ratio > 1;
}

/// Selects the parameter with the largest coefficients, with nonlinear terms weighted most.
int StepController::suggest_split_axis(std::span<const TaylorModel> polynomials,
                                       std::span<const VariableExtent> extents) const {
  std::vector<double> weights(polynomials.front().get_basis()->get_variable_count() + 1);
  for (std::size_t i = 0; i < polynomials.size(); ++i) {
    const std::vector<double> sensitivities = polynomials[i].compute_sensitivities();
    const double radius = extents[i].polynomial_radius;
    const double scale = std::max({radius, max_radii_[i], underflow_bound});
    for (std::size_t axis = 1; axis < weights.size() && radius > 0; ++axis) {
      const double linear_term = std::abs(polynomials[i].get_coefficient(0, axis));
      weights[axis] +=
          (sensitivities[axis] - flow_tuning::split_linear_discount * linear_term) / scale;
    }
  }
  return static_cast<int>(std::ranges::max_element(weights) - weights.begin());
}

bool StepController::is_reparameterization_suggested(
    std::span<const VariableExtent> extents) const {
  for (std::size_t i = 0; i < extents.size(); ++i) {
    if (extents[i].generator_radius >
        flow_tuning::absorption_threshold.compute_value(max_radii_[i], extents[i].polynomial_norm))
      return true;
  }
  return false;
}

void StepController::record_split() {
  diagnostics_.was_split = true;
  std::ranges::fill(parameters_.cutoffs, cutoff_);
}

void StepController::record_step(std::span<const StateErrorEstimates> states,
                                 std::span<const double> remainders) {
  const double max_step = initial_clock_.get_max_step();
  if (requested_step_ < std::min(initial_clock_.get_min_step(), max_step))
    diagnostics_.used_shorter_steps = true;
  if (parameters_.order > max_order_) diagnostics_.used_higher_order = true;
  if (parameters_.order == flow_tuning::max_order && max_order_ == flow_tuning::max_order)
    diagnostics_.used_lower_order = true;
  lower_order(states);
  for (int i = 0; i < std::ssize(states); ++i) {
    const double step_error = has_adaptive_order_
                                  ? std::max(remainders[i], get_error_target(i, states[i]))
                                  : remainders[i];
    parameters_.cutoffs[i] = std::max(
        cutoff_, flow_tuning::cutoff_remainder_fraction * step_error / nonlinear_node_count_);
    max_radii_[i] = std::max(max_radii_[i], states[i].radius);
    max_magnitudes_[i] = std::max(max_magnitudes_[i], states[i].magnitude);
    diagnose_errors(i, states[i]);
  }
  step_ceiling_ = std::min(max_step, flow_tuning::step_ceiling_growth * step_ceiling_);
  // A step that was shortened to end at a breakpoint does not limit the size of the next step.
  if (next_step_ >= step_size_) next_step_ = std::max(next_step_, requested_step_);
  requested_step_ = std::min(next_step_, step_ceiling_);
}

/// Decrements the order if the last term of every series is well below the allowed error.
void StepController::lower_order(std::span<const StateErrorEstimates> states) {
  if (--order_cooldown_ >= 0 || parameters_.order <= 1) return;
  const bool is_adapting = parameters_.order > min_order_ && has_adaptive_order_ &&
                           requested_step_ >= initial_clock_.get_max_step();
  const double ratio = compute_max_ratio(states, [&](int i, const auto& s) {
    const double allowed = parameters_.order > max_order_ ? get_error_limit(i, s)
                           : is_adapting                  ? get_error_target(i, s)
                                                          : get_negligible_error(s);
    return std::max(s.last_term, s.time_error) / allowed;
  });
  if (ratio < flow_tuning::order_decrement_ratio) set_order(parameters_.order - 1);
}

void StepController::diagnose_errors(int state, const StateErrorEstimates& estimates) {
  // A variable that is exactly zero has only underflow bounds as errors, which must not count.
  const double magnitude = estimates.magnitude + 1e-90;
  rounding_error_ += estimates.other_error / magnitude;
  truncation_error_ += (estimates.time_error + estimates.space_error) / magnitude;

  const double error = estimates.generator_radius;
  // The threshold for a retry is higher with configured steps or orders, and after splitting for
  // accuracy. A fixed step size never causes a retry.
  const bool is_automatic = has_automatic_steps_ && has_automatic_orders_ &&
                            (refinement_.level == 0 || !refinement_.splits_for_accuracy);
  const bool has_adaptive_step = initial_clock_.get_min_step() < initial_clock_.get_max_step() / 2;
  const flow_tuning::ErrorThreshold& threshold = is_automatic
                                                     ? flow_tuning::automatic_truncation_threshold
                                                     : flow_tuning::configured_truncation_threshold;
  if ((is_automatic || has_adaptive_step) && truncation_error_ > rounding_error_ &&
      error > threshold.compute_value(estimates.radius, estimates.magnitude) &&
      error > flow_tuning::peak_truncation_threshold.compute_value(max_radii_[state],
                                                                   max_magnitudes_[state]))
    diagnostics_.is_truncation_dominated = true;

  if (error > flow_tuning::dominant_error_fraction * estimates.radius &&
      error > flow_tuning::min_dominant_error *
                  (estimates.magnitude + flow_tuning::dominant_magnitude_offset) &&
      rounding_error_ < flow_tuning::max_rounding_error) {
    diagnostics_.is_error_dominated = true;
    diagnostics_.is_limited_by_rounding =
        has_automatic_steps_ ||
        truncation_error_ < flow_tuning::rounding_dominance_ratio * rounding_error_;
  }
}

}  // namespace reachflow
