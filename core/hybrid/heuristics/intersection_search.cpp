// Guides the branch-and-prune search for a point of a set that satisfies its constraints.
#include <algorithm>

#include "core/hybrid/heuristics/hints.h"
#include "core/hybrid/heuristics/tuning.h"
#include "core/sets/affine_approximation.h"
#include "core/sets/support_function.h"

namespace reachflow {
namespace {

/// For each axis: the sum of the constraints' slopes towards their feasible side, each normalized
/// by its range.
std::vector<double> compute_inward_slopes(const ConstrainedImageSet& set) {
  std::vector<double> slopes(set.get_basis()->get_variable_count() + 1);
  for (const RangeConstraint& constraint : set.get_constraints()) {
    const AffineApproximation value(set.evaluate_form(constraint.form));
    const bool is_near_lower_bound =
        value.center - constraint.outer.get_lower() < constraint.outer.get_upper() - value.center;
    const double weight = (is_near_lower_bound ? 1 : -1) /
                          (compute_l1_norm(value.slopes) + value.residual + underflow_bound);
    for (std::size_t axis = 0; axis < slopes.size(); ++axis)
      slopes[axis] += weight * value.slopes[axis];
  }
  return slopes;
}

/// One linear constraint on an affine set is decided exactly at each time point.
bool has_single_affine_constraint(const ConstrainedImageSet& set) {
  return set.get_constraints().size() == 1 &&
         set.evaluate_form(set.get_constraints().front().form).get_degree() < 2;
}

}  // namespace

std::vector<std::vector<double>> suggest_sample_points(const ConstrainedImageSet& set,
                                                       const Subdomain& subdomain) {
  const std::vector<double> slopes = compute_inward_slopes(set);
  // A linear function on an affine set attains its maximum at a corner.
  const bool is_vertex_optimal =
      has_single_affine_constraint(set) && !set.get_constraints().front().outer.is_finite();
  std::vector<std::vector<double>> points;
  for (const double fraction : hybrid_tuning::vertex_fractions) {
    if (is_vertex_optimal && fraction < 1) continue;
    std::vector<double>& point = points.emplace_back(slopes.size());
    for (int axis = 0; axis < subdomain.get_axis_count(); ++axis) {
      const Interval side = subdomain.get_interval(axis);
      const double sign = slopes[axis] > 0 ? 1 : -1;
      point[axis] = side.get_midpoint() + sign * fraction * side.get_radius();
    }
  }
  return points;
}

int suggest_intersection_split_axis(const ConstrainedImageSet& set) {
  if (has_single_affine_constraint(set)) return 0;
  std::vector<double> total(set.get_basis()->get_variable_count() + 1);
  for (const RangeConstraint& constraint : set.get_constraints()) {
    const std::vector<double> sensitivities =
        set.evaluate_form(constraint.form).compute_sensitivities();
    const double weight = 1 / (compute_l1_norm(sensitivities) + underflow_bound);
    for (std::size_t axis = 0; axis < total.size(); ++axis)
      total[axis] += weight * sensitivities[axis];
  }
  return static_cast<int>(std::ranges::max_element(total) - total.begin());
}

}  // namespace reachflow
