#include "core/invariant/widening.h"

#include <algorithm>
#include <cmath>

namespace reachflow {
namespace {

constexpr int max_hull_steps = 4;
constexpr int max_template_steps = max_hull_steps + 6;
constexpr int max_widening_steps = max_template_steps + 16;

/// Replaces each equality by two inequalities.
std::vector<LinearConstraint> split_equalities(std::vector<LinearConstraint> constraints) {
  for (std::size_t i = constraints.size(); i-- > 0;) {
    if (constraints[i].relation != LinearConstraint::Relation::Equal) continue;
    constraints[i].relation = LinearConstraint::Relation::LessEqual;
    constraints.push_back({negate_terms(constraints[i].terms),
                           LinearConstraint::Relation::LessEqual, -constraints[i].bound});
  }
  return constraints;
}

}  // namespace

Polyhedron widen_polyhedron(const Polyhedron& previous, const Polyhedron& added, int growth_count) {
  Polyhedron convex_hull = previous;
  convex_hull.extend_hull(added);
  if (growth_count < max_hull_steps) return convex_hull;
  Polyhedron result(previous.get_dimension());
  if (growth_count >= max_widening_steps) return result;
  std::vector<LinearConstraint> constraints = split_equalities(previous.get_constraints());
  if (growth_count < max_template_steps)
    std::ranges::move(to_linear_constraints(previous.get_bounding_box()),
                      std::back_inserter(constraints));
  for (LinearConstraint& constraint : constraints) {
    if (!Polyhedron(previous.get_dimension(), {&constraint, 1}).contains(added)) {
      const std::optional<Rational> high = convex_hull.compute_supremum(constraint.terms);
      if (!high || growth_count >= max_template_steps) continue;
      // The extrapolation doubles with each growth, so that the chain stabilizes quickly.
      const Rational width =
          *high +
          convex_hull.compute_supremum(negate_terms(constraint.terms)).value_or(-constraint.bound);
      constraint = {constraint.terms, LinearConstraint::Relation::LessEqual,
                    *high + width * std::ldexp(1.0, growth_count - max_template_steps)};
    }
    result.intersect_set_with(constraint);
  }
  return result;
}

}  // namespace reachflow
