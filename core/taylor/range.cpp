#include "core/taylor/range.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace reachflow {
namespace {

/// Converts the rows to Bernstein coefficients in τ. At every τ the polynomial is then a convex
/// combination of the rows, which gives a tight bound wherever it is monotone in τ.
TaylorModel to_bernstein_form(const TaylorModel& original) {
  TaylorModel model = original.get_polynomial_part();
  model.add_error(original.get_total_error());
  const int order = model.get_order();
  if (order == 0) return model;
  const double start = std::abs(model.get_row(0)[0]);
  const double constant = std::exchange(model.get_row(0)[0], 0);
  const double norm = model.compute_norm();
  double weight = 1;
  for (int k = 1; k <= order; ++k) {
    weight = weight * k / (order + 1 - k);
    for (double& coefficient : model.get_row(k)) coefficient *= weight;
  }
  for (int pass = 1; pass <= order; ++pass) {
    for (int k = order; k >= pass; --k) {
      const std::span<double> to = model.get_row(k);
      const std::span<const double> from = model.get_row(k - 1);
      for (std::size_t m = 0; m < to.size(); ++m) to[m] += from[m];
    }
  }
  // The constant is usually the largest term by far, so it is rounded only once.
  for (int k = 0; k <= order; ++k) model.get_row(k)[0] += constant;
  model.add_error(
      inflate_bound(bound_relative_error(3 * order + 2) * norm + bound_relative_error(1) * start));
  return model;
}

Interval enclose_row_range(const MonomialBasis& basis, std::span<const double> row) {
  double odd_sum = 0;
  double negative_sum = 0;
  double positive_sum = 0;
  for (std::size_t m = 1; m < row.size(); ++m) {
    if (basis.is_even(m)) {
      (row[m] < 0 ? negative_sum : positive_sum) += std::abs(row[m]);
    } else {
      odd_sum += std::abs(row[m]);
    }
  }
  const double rounding_factor = 1 + bound_relative_error(2 * row.size());
  return row[0] + Interval(-round_product_up(odd_sum + negative_sum, rounding_factor),
                           round_product_up(odd_sum + positive_sum, rounding_factor));
}

/// A subdomain in the branch-and-bound search for the maximum.
struct SearchNode {
  TaylorModel polynomial;
  double bound;

  explicit SearchNode(TaylorModel model)
      : polynomial(std::move(model)), bound(enclose_range(polynomial).get_upper()) {}
  bool operator<(const SearchNode& other) const { return bound < other.bound; }
};

/// Fixes each variable in which `polynomial` is monotone at the endpoint that maximizes it. Returns
/// the axis to bisect next, or nullopt if the result is constant.
std::optional<int> fix_monotone_variables(TaylorModel& polynomial) {
  while (true) {
    const std::vector<double> sensitivities = polynomial.compute_sensitivities();
    std::optional<int> bisection_axis;
    double curvature = 0;
    bool has_fixed_variable = false;
    for (int axis = 1; axis < std::ssize(sensitivities); ++axis) {
      if (sensitivities[axis] == 0) continue;
      const double linear = polynomial.get_coefficient(0, axis);
      // The derivative differs from the linear coefficient by at most the rest of the sensitivity.
      // This still holds after other variables are fixed.
      if (2 * std::abs(linear) >= inflate_bound(sensitivities[axis])) {
        polynomial.change_variable(axis, {linear > 0 ? 1.0 : -1.0, 0});
        has_fixed_variable = true;
        break;
      }
      if (sensitivities[axis] - std::abs(linear) > curvature) {
        curvature = sensitivities[axis] - std::abs(linear);
        bisection_axis = axis;
      }
    }
    if (!has_fixed_variable) return bisection_axis;
  }
}

/// Contains every τ in [0, 1] at which the Bézier curve with `control_values` is at most 0.
std::optional<Interval> clip_time_interval(const std::vector<double>& control_values) {
  const int order = static_cast<int>(control_values.size()) - 1;
  std::optional<Interval> feasible;
  const auto extend_feasible = [&](const Interval& time) {
    feasible = feasible ? compute_hull(*feasible, time) : time;
  };
  for (int i = 0; i <= order; ++i) {
    if (control_values[i] > 0) continue;
    if (order == 0) return Interval(0, 1);
    extend_feasible(Interval(i) / order);
    for (int j = 0; j <= order; ++j) {
      if (!(control_values[j] > 0)) continue;
      const Interval fraction =
          control_values[i] / (Interval(control_values[i]) - control_values[j]);
      extend_feasible((i + (j - i) * fraction) / order);
    }
  }
  return feasible;
}

}  // namespace

Interval enclose_range(const TaylorModel& model) {
  const MonomialBasis& basis = *model.get_basis();
  if (model.get_order() == 0)
    return enclose_row_range(basis, model.get_row(0)) +
           make_symmetric_interval(model.get_total_error());
  const TaylorModel bernstein = to_bernstein_form(model);
  Interval range = enclose_row_range(basis, bernstein.get_row(0));
  for (int k = 1; k <= bernstein.get_order(); ++k) {
    range = compute_hull(range, enclose_row_range(basis, bernstein.get_row(k)));
  }
  return range + make_symmetric_interval(bernstein.get_total_error());
}

double compute_upper_bound(const TaylorModel& model, int max_bisections) {
  if (max_bisections == 0 || model.get_degree() < 2) return enclose_range(model).get_upper();
  const TaylorModel bernstein = to_bernstein_form(model);
  std::vector<SearchNode> heap;
  const auto push_node = [&](TaylorModel polynomial, double known_bound) {
    heap.emplace_back(std::move(polynomial));
    heap.back().bound = std::min(heap.back().bound, known_bound);
    std::ranges::push_heap(heap, std::less<>());
  };
  for (int k = 0; k <= bernstein.get_order(); ++k) {
    TaylorModel polynomial(model.get_basis(), 0, model.get_degree());
    std::ranges::copy(bernstein.get_row(k), polynomial.get_row(0).begin());
    push_node(std::move(polynomial), infinity);
  }
  for (int iteration = 0; iteration < max_bisections + bernstein.get_order(); ++iteration) {
    SearchNode& top = heap.front();
    // The value at the center is attained, so stop when the bound is close to it.
    const double gap =
        top.bound - top.polynomial.get_coefficient(0, 0) - top.polynomial.get_total_error();
    if (!(gap > model.get_total_error() / 100 + bound_relative_error(64) * std::abs(top.bound)))
      break;
    std::ranges::pop_heap(heap, std::less<>());
    SearchNode best = std::move(heap.back());
    heap.pop_back();
    if (const std::optional<int> axis = fix_monotone_variables(best.polynomial)) {
      TaylorModel other = best.polynomial;
      other.change_variable(*axis, {-0.5, 0.5});
      best.polynomial.change_variable(*axis, {0.5, 0.5});
      push_node(std::move(other), best.bound);
    }
    push_node(std::move(best.polynomial), best.bound);
  }
  return round_sum_up(heap.front().bound, bernstein.get_total_error());
}

double bound_mean_magnitude(const TaylorModel& model) {
  // Each Bernstein polynomial has the same integral.
  const TaylorModel bernstein = to_bernstein_form(model);
  return inflate_bound(bernstein.compute_norm() / (bernstein.get_order() + 1) +
                       bernstein.get_total_error());
}

bool contract_subdomain(Subdomain& subdomain, TaylorModel model, double limit) {
  model.restrict_domain(subdomain);
  const TaylorModel bernstein = to_bernstein_form(model);
  const MonomialBasis& basis = *bernstein.get_basis();
  const Interval threshold = Interval(limit) + bernstein.get_total_error();
  std::vector<double> lower_bounds;  // Per Bernstein row, minus `threshold`.
  for (int k = 0; k <= bernstein.get_order(); ++k) {
    lower_bounds.push_back(
        (enclose_row_range(basis, bernstein.get_row(k)) - threshold).get_lower());
  }
  const std::optional<Interval> time = clip_time_interval(lower_bounds);
  if (!time) return false;
  Subdomain inner(basis.get_variable_count());
  inner.set_interval(0, *time);
  for (int axis = 1; axis < inner.get_axis_count(); ++axis) {
    // If the polynomial is at most `limit`, so is one of its Bernstein rows. The lower bound of
    // that row applies at one end of this axis, and increases with its linear coefficient.
    std::optional<Interval> feasible;
    for (int k = 0; k <= bernstein.get_order(); ++k) {
      if (lower_bounds[k] > 0) continue;
      const double slope = bernstein.get_coefficient(k, axis);
      if (2 * std::abs(slope) <= -lower_bounds[k]) {
        feasible.reset();
        break;
      }
      const double extent = round_sum_up(round_quotient_up(-lower_bounds[k], std::abs(slope)), -1);
      const Interval side = slope < 0 ? Interval(-extent, 1) : Interval(-1, extent);
      feasible = feasible ? compute_hull(*feasible, side) : side;
    }
    if (feasible) inner.set_interval(axis, *feasible);
  }
  subdomain = subdomain.compose_subdomain(inner);
  return true;
}

}  // namespace reachflow
