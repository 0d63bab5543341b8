// The hints for the linear engine.
#include <algorithm>

#include "core/flow/heuristics/hints.h"
#include "core/flow/heuristics/tuning.h"

namespace reachflow {
namespace {

/// Returns the default step size in units of the smallest time constant.
double get_relative_step(const LinearStepCriteria& criteria) {
  if (criteria.direction == LinearDirection::Adjoint)
    return criteria.has_inputs ? flow_tuning::adjoint_input_step : flow_tuning::adjoint_step;
  if (criteria.has_inputs) return flow_tuning::forward_input_step;
  return criteria.has_signal ? flow_tuning::forward_signal_step : flow_tuning::forward_step;
}

}  // namespace

double suggest_linear_step(const StepClock& clock, const LinearStepCriteria& criteria,
                           RefinementLevel refinement) {
  const double default_step =
      std::min(clock.get_max_step(),
               get_relative_step(criteria) / (criteria.spectral_radius.value + underflow_bound)) /
      flow_tuning::get_level_parameters(refinement).linear_step_divisor;
  return std::min(clock.get_max_step(),
                  std::max({default_step, clock.get_min_step(), clock.get_step_floor()}));
}

SeriesLimits suggest_series_limits(Estimate gain) {
  return {.max_order = flow_tuning::max_linear_order,
          .negligible_term_ratio = flow_tuning::negligible_term_ratio,
          .max_term_ratio =
              std::clamp(flow_tuning::max_amplified_cancellation / gain.value,
                         flow_tuning::min_term_ratio_limit, flow_tuning::max_term_ratio_limit)};
}

int suggest_output_order(std::span<const double> term_norms, const AccuracySettings& accuracy,
                         double step_size) {
  const int requested_order = accuracy.orders ? std::ranges::max(accuracy.orders->max_orders)
                                              : flow_tuning::max_linear_order;
  const double error_limit = accuracy.remainder_estimate
                                 ? std::ranges::min(*accuracy.remainder_estimate)
                                 : AccuracySettings::default_remainder_estimate;
  const double negligible_error = flow_tuning::negligible_cutoff_fraction *
                                  accuracy.cutoff.value_or(AccuracySettings::default_cutoff) *
                                  std::min(1.0, step_size);
  int order = static_cast<int>(term_norms.size()) - 1;
  for (double tail = 0; order > 1; --order) {
    tail += term_norms[order];
    if (tail > (order > requested_order ? error_limit : negligible_error)) break;
  }
  return order;
}

std::size_t suggest_linear_generator_count(std::size_t state_count) {
  return std::clamp(flow_tuning::max_linear_generator_entries / state_count,
                    flow_tuning::min_linear_generators_per_state * state_count,
                    flow_tuning::max_linear_generators_per_state * state_count);
}

bool is_error_generator_suggested(const TaylorModel& row) {
  return !(row.get_independent_error() <=
           bound_relative_error(flow_tuning::max_merged_roundings) * row.compute_norm());
}

double suggest_adjoint_cutoff(const TaylorModel& row) {
  return std::max(flow_tuning::adjoint_cutoff_error_fraction * row.get_total_error(),
                  flow_tuning::adjoint_cutoff_radius_fraction * row.estimate_radius());
}

ExponentialBoundHint suggest_exponential_bound(std::ptrdiff_t dimension, double exponent) {
  return {.use_squaring = dimension <= flow_tuning::max_dense_size ||
                          !(exponent < flow_tuning::preferred_norm_exponent),
          .max_closure_entries = flow_tuning::max_closure_entries,
          .use_norm_as_fallback = exponent < flow_tuning::accepted_norm_exponent};
}

bool is_sparse_squaring_suggested(std::ptrdiff_t dimension, std::ptrdiff_t nonzero_count) {
  return dimension > flow_tuning::max_dense_size &&
         nonzero_count < dimension * dimension / flow_tuning::min_entries_per_sparse_nonzero;
}

}  // namespace reachflow
