#include "core/sets/heuristics/hints.h"

#include <algorithm>
#include <cmath>

#include "core/numeric/matrix.h"
#include "core/sets/heuristics/tuning.h"
#include "core/taylor/range.h"

namespace reachflow {

std::size_t suggest_max_constraint_count() { return set_tuning::max_retained_constraints; }

bool is_constraint_drop_suggested(const Interval& bounds, const Interval& values) {
  const double tolerance = set_tuning::marginal_relative_violation * values.get_magnitude() +
                           set_tuning::marginal_absolute_violation;
  return values.is_finite() && (bounds + make_symmetric_interval(tolerance)).contains(values);
}

bool is_further_contraction_suggested(int iteration_count, const Subdomain& before,
                                      const Subdomain& after) {
  if (iteration_count >= set_tuning::max_contraction_iterations) return false;
  for (int axis = 0; axis < before.get_axis_count(); ++axis) {
    if (after.get_width_fraction(axis) <
        set_tuning::contraction_progress_fraction * before.get_width_fraction(axis))
      return true;
  }
  return false;
}

bool is_parameter_contraction_suggested(double width_fraction) {
  return width_fraction <= set_tuning::max_contracted_fraction;
}

std::vector<bool> suggest_kept_parameters(std::span<const TaylorModel> rows) {
  std::vector<bool> is_kept(rows.front().get_basis()->get_variable_count());
  for (const TaylorModel& row : rows) {
    const std::vector<double> sensitivities = row.compute_sensitivities();
    const double threshold = set_tuning::parameter_norm_fraction * row.compute_norm() +
                             set_tuning::parameter_error_fraction * row.get_independent_error();
    for (std::size_t l = 0; l < is_kept.size(); ++l) {
      if (sensitivities[1 + l] > threshold) is_kept[l] = true;
    }
  }
  return is_kept;
}

bool is_error_promotion_suggested(const TaylorModel& value, const Interval& bounds) {
  const double error = value.get_total_error();
  const double threshold = set_tuning::promotion_radius_fraction * value.estimate_radius() +
                           set_tuning::promotion_norm_fraction * value.compute_norm() +
                           set_tuning::promotion_absolute_error;
  const Interval tolerance =
      make_symmetric_interval(set_tuning::promotion_violation_fraction * error);
  return error > threshold && !(bounds + tolerance).contains(enclose_range(value));
}

/// A generator preserves the linear term of a parameter, but later nonlinear terms and constraints
/// cannot depend on it.
int suggest_demoted_parameter(std::span<const TaylorModel> rows, int time_axis) {
  std::vector<double> losses(rows.front().get_basis()->get_variable_count());
  for (int i = 0; i < std::ssize(rows); ++i) {
    const std::vector<double> sensitivities = rows[i].compute_sensitivities();
    const double radius =
        compute_l1_norm(sensitivities) + rows[i].get_total_error() + underflow_bound;
    const double linear_weight = i < time_axis    ? set_tuning::state_demotion_weight
                                 : i == time_axis ? set_tuning::time_demotion_weight
                                                  : 1;
    for (std::size_t l = 0; l < losses.size(); ++l) {
      const double linear = std::abs(rows[i].get_coefficient(0, 1 + l));
      losses[l] +=
          (sensitivities[1 + l] - linear + linear_weight * linear * linear / radius) / radius;
    }
  }
  return static_cast<int>(std::ranges::min_element(losses) - losses.begin());
}

bool is_range_refinement_suggested(const Interval& range) {
  return range.get_width() > set_tuning::min_refined_relative_width * range.get_magnitude();
}

int suggest_min_bisections(const TaylorModel& model, const Interval& range) {
  if (model.get_degree() < 2) return 0;
  const double nonlinear_norm =
      compute_l1_norm(model.get_row(0).subspan(model.get_basis()->count_monomials(1)));
  return nonlinear_norm > set_tuning::strong_nonlinearity_fraction * range.get_radius()
             ? set_tuning::strong_nonlinearity_bisections
             : 0;
}

}  // namespace reachflow
