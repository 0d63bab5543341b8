// Estimates the time at which each run crosses a section, as a polynomial in ξ.
#include <algorithm>

#include "core/hybrid/heuristics/hints.h"
#include "core/hybrid/heuristics/tuning.h"
#include "core/sets/image.h"
#include "core/taylor/range.h"

namespace reachflow {
namespace {

bool has_converged(const TaylorModel& residual, const NewtonScales& scales) {
  const double tolerance =
      std::max(hybrid_tuning::negligible_duration * scales.horizon * scales.min_rate,
               hybrid_tuning::newton_residual_reduction * scales.initial_residual_norm);
  const double noise = residual.get_independent_error() +
                       hybrid_tuning::newton_error_fraction * residual.get_total_error();
  return residual.compute_norm() <= std::max(tolerance, noise);
}

/// Approximates `numerator` / `denominator` by a polynomial.
TaylorModel estimate_quotient(const TaylorModel& numerator, const TaylorModel& denominator) {
  const Expression division = Expression::make_variable(0) / Expression::make_variable(1);
  TaylorModel quotient =
      enclose_image(compile_tape({&division, 1}, 2), std::vector{numerator, denominator}).front();
  if (!(quotient.get_total_error() <
        hybrid_tuning::max_newton_quotient_error * quotient.compute_norm())) {
    quotient = TaylorModel(numerator.get_basis(), 0, 0);
    quotient.add_scaled_operand(1 / denominator.get_coefficient(0, 0), numerator);
  }
  return quotient.get_polynomial_part();
}

}  // namespace

bool is_earlier_start_suggested(const Interval& rate) {
  return rate.get_magnitude() >
         hybrid_tuning::min_rate_ratio_for_earlier_start * rate.get_mignitude();
}

/// Affine in ξ, within the window, and increasing with the distance from the section.
PolynomialHint suggest_initial_durations(const TaylorModel& function, const Interval& rate,
                                         double time_offset, double window) {
  std::vector<double> coefficients(1 + function.get_basis()->get_variable_count());
  const std::span<double> slopes = std::span(coefficients).subspan(1);
  for (std::size_t l = 0; l < slopes.size(); ++l) slopes[l] = function.get_coefficient(0, 1 + l);
  const double sign = rate.get_lower() > 0 ? -1 : 1;
  const double scale = sign * hybrid_tuning::initial_duration_radius * window /
                       (compute_l1_norm(slopes) + underflow_bound);
  for (double& slope : slopes) slope *= scale;
  coefficients.front() = time_offset + window / 2;
  return {.degree = 1, .coefficients = std::move(coefficients)};
}

std::optional<PolynomialHint> suggest_newton_step(const Tape& lie_derivative,
                                                  const ConstrainedImageSet& states,
                                                  const TaylorModel& residual,
                                                  const NewtonScales& scales) {
  if (has_converged(residual, scales)) return std::nullopt;
  std::vector<TaylorModel> rows;
  for (const TaylorModel& row : std::span(states.get_rows()).first(states.get_variable_count()))
    rows.push_back(row.get_polynomial_part());
  const TaylorModel quotient =
      estimate_quotient(residual.get_polynomial_part(),
                        enclose_image(lie_derivative, rows).front().get_polynomial_part());
  const double damping = std::min(1.0, hybrid_tuning::max_newton_step * scales.window /
                                           enclose_range(quotient).get_magnitude());
  TaylorModel step(states.get_basis(), 0, 0);
  step.add_scaled_operand(-damping, quotient);
  step.truncate_small_terms(hybrid_tuning::newton_step_cutoff * step.compute_norm());
  return PolynomialHint{.degree = step.get_degree(),
                        .coefficients = {step.get_row(0).begin(), step.get_row(0).end()}};
}

}  // namespace reachflow
