#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "core/numeric/rational.h"

namespace reachflow {

/// Σ coefficient·x[axis], as (axis, coefficient) pairs with exact coefficients.
using LinearExpression = std::vector<std::pair<int, Rational>>;

inline LinearExpression negate_terms(LinearExpression terms) {
  for (auto& [axis, coefficient] : terms) coefficient = -coefficient;
  return terms;
}

/// The constraint `terms` <= `bound`, `terms` < `bound` or `terms` = `bound`.
struct LinearConstraint {
  enum class Relation : std::uint8_t { LessEqual, Less, Equal };

  LinearExpression terms;
  Relation relation = Relation::LessEqual;
  Rational bound;

  static LinearConstraint make_equality(int axis, Rational value) {
    return {{{axis, 1}}, Relation::Equal, std::move(value)};
  }
};

/// Returns one constraint for each finite endpoint of `box`.
inline std::vector<LinearConstraint> to_linear_constraints(const Box& box) {
  std::vector<LinearConstraint> constraints;
  for (int axis = 0; axis < std::ssize(box); ++axis) {
    if (box[axis].get_upper() < infinity)
      constraints.push_back(
          {{{axis, 1}}, LinearConstraint::Relation::LessEqual, box[axis].get_upper()});
    if (box[axis].get_lower() > -infinity)
      constraints.push_back(
          {{{axis, -1}}, LinearConstraint::Relation::LessEqual, -box[axis].get_lower()});
  }
  return constraints;
}

}  // namespace reachflow
