#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "core/model/automaton.h"
#include "core/model/tape.h"
#include "core/numeric/polyhedron.h"

namespace reachflow {

/// An expression, decomposed as `terms` + any value of `offset` + `nonlinear_part`.
struct AffineForm {
  LinearExpression terms;
  RationalRange offset;
  std::optional<Tape> nonlinear_part;  ///< Has one output.

  AffineForm(const Expression& expression, int variable_count);
};

/// True if `expression` can take every value of its affine form's offset, independently of other
/// expressions. It then consists of sums and literal factors, so its form has no nonlinear part.
bool has_free_offset(const Expression& expression);

/// A conjunction as linear constraints. A nonlinear term is replaced by its interval range over the
/// polyhedron being restricted.
class LinearizedConstraints {
 public:
  LinearizedConstraints(const Conjunction& constraints, int dimension);

  /// Returns the exact solution set. Throws std::logic_error if a constraint is not affine, since a
  /// caller that takes the complement of a relaxation would lose runs.
  Polyhedron get_polyhedron() const;
  /// A fast test; false proves that no point of `box` satisfies the constraints.
  bool may_intersect(const Box& box) const {
    return std::ranges::equal(axis_bounds_, box, &Interval::intersects);
  }
  /// Shrinks `states` to a superset of its points that satisfy the constraints; exact if they are
  /// affine.
  void restrict_polyhedron(Polyhedron& states) const;
  /// Like `restrict_polyhedron`, but faster: it treats strict constraints as closed, and skips
  /// those that hold on `box`, which must contain `states`.
  void restrict_to_closure(Polyhedron& states, const Box& box) const;

 private:
  void apply_nonlinear_constraints(Polyhedron& states) const;

  std::vector<LinearConstraint> linear_constraints_;
  Box axis_bounds_;  ///< Implied by the constraints on a single variable.
  std::vector<std::pair<AffineForm, Constraint>> nonlinear_constraints_;
};

}  // namespace reachflow
