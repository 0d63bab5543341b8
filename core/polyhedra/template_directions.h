#pragma once

#include <span>
#include <vector>

#include "core/numeric/polyhedron.h"
#include "core/polyhedra/linearized_constraints.h"
#include "core/sets/linear_form.h"

namespace reachflow {

/// Template polyhedra: constraints direction·x <= an integer, for a fixed list of directions. This
/// bounds the number of constraints and their bit length. Rounding is idempotent, so a cycle of
/// jumps in zero time cannot enlarge a set indefinitely.
class TemplateDirections {
 public:
  using DirectionVector = std::vector<double>;
  /// By half-space; infinite where the set is unbounded.
  using SupportValues = std::vector<double>;

  /// Uses each of `directions` and its negation. Skips one that does not have `dimension` finite
  /// components.
  TemplateDirections(std::span<const DirectionVector> directions, int dimension);

  /// Returns the least integer support values that bound `states`, which must not be empty.
  SupportValues compute_support_values(const Polyhedron& states) const;
  Polyhedron make_polyhedron(const SupportValues& support_values) const;

  /// Returns the time derivative of each template function, given the derivative of each axis.
  std::vector<AffineForm> compute_lie_derivatives(std::span<const Expression> derivatives) const;
  /// Shrinks `reach`, which must contain all runs from the template polyhedron `start`. A template
  /// function exceeds its bound in `start` only through points where its derivative is nonnegative,
  /// so its maximum over those points of `reach` bounds it.
  void tighten_reach_set(Polyhedron& reach, const SupportValues& start,
                         std::span<const AffineForm> rates) const;

 private:
  LinearConstraint make_half_space(std::size_t index, double offset) const {
    return {terms_[index], LinearConstraint::Relation::LessEqual, offset};
  }

  int dimension_;
  std::vector<LinearExpression> terms_;
  std::vector<LinearForm> forms_;  ///< `terms_` with interval coefficients.
};

}  // namespace reachflow
