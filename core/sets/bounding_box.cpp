#include "core/sets/bounding_box.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/numeric/linear_program.h"

namespace reachflow {
namespace {

/// Bounds of larger magnitude are reported as infinite.
constexpr double max_finite_bound = 1e15;

/// Returns a value `cut` such that no point of `box` with side·x[axis] >= cut satisfies the
/// constraints, or infinity if bisection finds none.
double bisect_bound(const ConstraintSet& constraint_set, Box box, std::size_t axis, double side) {
  const auto is_empty_from = [&](double cut) {
    box[axis] = side * Interval(cut, infinity);
    return !constraint_set.simplify_within(box);
  };
  double feasible = std::max(-max_finite_bound, (side * box[axis]).get_lower());
  double cut = max_finite_bound;
  if (!is_empty_from(cut)) return infinity;
  constexpr int bisection_count = 110;
  for (int i = 0; i < bisection_count; ++i) {
    const double middle = feasible / 2 + cut / 2;
    (is_empty_from(middle) ? cut : feasible) = middle;
  }
  return cut;
}

bool bound_infinite_ends(const ConstraintSet& constraint_set, Box& box) {
  bool is_improved = false;
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    for (const double side : {1.0, -1.0}) {
      const Interval oriented = side * box[axis];
      if (oriented.get_upper() < infinity) continue;
      const double cut = bisect_bound(constraint_set, box, axis, side);
      box[axis] = side * Interval(oriented.get_lower(), cut);
      is_improved = is_improved || cut < infinity;
    }
  }
  return is_improved;
}

/// Bounds the unbounded axes of `box` by linear programming over the linear constraints. Each
/// infinite endpoint is replaced by ±`size`, and every bound is relaxed to contain the origin.
Box bound_box_by_linear_program(const ConstraintSet& constraint_set, const Box& box, double size) {
  const auto include_origin = [](const Interval& range) {
    return compute_hull(range, Interval(0));
  };
  std::vector<LinearProgram::IntervalConstraint> rows;
  for (const RangeConstraint& constraint : constraint_set.get_constraints()) {
    if (constraint.formula) continue;
    rows.push_back({Box(box.size()), include_origin(constraint.outer)});
    for (const LinearTerm& term : constraint.form)
      rows.back().coefficients[term.axis] = term.coefficient;
  }
  Box trial_box;
  for (const Interval& range : box) {
    const Interval relaxed = include_origin(range);
    trial_box.emplace_back(relaxed.get_lower() > -infinity ? relaxed.get_lower() : -size,
                           relaxed.get_upper() < infinity ? relaxed.get_upper() : size);
  }
  LinearProgram program(std::move(trial_box), std::move(rows));
  Box result = box;
  std::vector<double> objective(box.size());
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    if (box[axis].is_finite()) continue;
    objective[axis] = 1;
    const double upper = program.compute_upper_bound(objective);
    objective[axis] = -1;
    result[axis] =
        intersect_enclosures(box[axis], {-program.compute_upper_bound(objective), upper});
    objective[axis] = 0;
  }
  return result;
}

}  // namespace

Box enclose_bounding_box(const ConstraintSet& constraint_set, Box box) {
  while (bound_infinite_ends(constraint_set, box)) {
  }
  // A conjunction of linear constraints may bound an axis that none bounds alone. Their relaxation
  // is convex and contains the origin, so if it does not touch the artificial faces at ±`size`, it
  // is contained in the trial box.
  double size = 10;
  while (size < max_finite_bound && !std::ranges::all_of(box, &Interval::is_finite)) {
    Box result = bound_box_by_linear_program(constraint_set, box, size);
    const auto is_interior = [&](const Interval& original, const Interval& range) {
      return (original.get_lower() > -infinity || range.get_lower() > -size) &&
             (original.get_upper() < infinity || range.get_upper() < size);
    };
    if (std::ranges::equal(box, result, is_interior)) return result;
    size *= 1000;
  }
  return box;
}

}  // namespace reachflow
