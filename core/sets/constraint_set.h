#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/model/automaton.h"
#include "core/model/tape.h"
#include "core/sets/linear_form.h"

namespace reachflow {

/// A constraint in exact normal form, for comparisons that interval arithmetic cannot decide.
struct ExactConstraint {
  std::string key;  ///< Equal keys imply equal functions.
  /// After `merge_bounds`, it is strict if either bound may be strict.
  Constraint constraint;
};

/// A constraint lower <= f(x) <= upper, compiled for interval evaluation.
struct RangeConstraint {
  LinearForm form;                      ///< f, if `formula` is null.
  std::shared_ptr<const Tape> formula;  ///< f, if it is nonlinear.
  /// Null if f has an interval coefficient, in which case it equals no other function.
  std::shared_ptr<const ExactConstraint> exact;
  Interval outer = Interval::make_entire_line();  ///< Contains every feasible value of f.
  double inner_lo = -infinity;  ///< Every value in [inner_lo, inner_hi] is feasible.
  double inner_hi = infinity;
  /// A lower bound on the factor by which the function as written in the model is a multiple of f.
  double written_scale = 1;

  static RangeConstraint make_axis_range(int axis, const Interval& range) {
    return {make_axis_form(axis), nullptr, nullptr, range, range.get_lower(), range.get_upper()};
  }

  /// Returns an interval that contains {f(x) : x in box}.
  Interval enclose_value(std::span<const Interval> box) const;
  bool is_satisfied_by(const Interval& value) const {
    return value.is_finite() && inner_lo <= value.get_lower() && value.get_upper() <= inner_hi;
  }
  bool has_same_function(const RangeConstraint& other) const {
    return exact && other.exact && exact->key == other.exact->key;
  }
  /// True if the closure of this constraint's set is contained in that of `other`, in exact
  /// arithmetic. Enclosures treat every constraint as closed.
  bool is_subset_of(const RangeConstraint& other) const;
  /// Intersects the bounds with those of `other`, which must have the same function. False proves
  /// that the intersection is empty.
  bool merge_bounds(const RangeConstraint& other);
};

/// A conjunction of range constraints. Constraints on the same function are merged.
class ConstraintSet {
 public:
  ConstraintSet() = default;
  ConstraintSet(const Conjunction& constraints, int variable_count);

  const std::vector<RangeConstraint>& get_constraints() const { return constraints_; }
  bool is_affine() const;
  /// True if the bounds on some function are contradictory. False does not imply feasibility.
  bool is_infeasible() const { return is_infeasible_; }

  /// Intersects this set with `other`.
  void add_constraints(const ConstraintSet& other);

  /// Returns the constraints that are not proved to hold on all of `box`; within `box` they define
  /// the same set. nullopt proves that the set is disjoint from `box`.
  std::optional<ConstraintSet> simplify_within(std::span<const Interval> box) const;

  /// Intersects `box` with the constraints on single variables.
  void contract_box(Box& box) const;

  /// Removes the constraint on the same function as `constraint`, which enlarges the set.
  void drop_constraint(const RangeConstraint& constraint);
  /// Removes the constraints that `box` violates only at rounding level, which enlarges the set.
  void drop_marginal_constraints(std::span<const Interval> box);

 private:
  std::vector<RangeConstraint> constraints_;
  bool is_infeasible_ = false;
};

/// Appends `constraint`, or merges it with a constraint on the same function. False proves
/// that the conjunction is infeasible.
bool add_constraint(std::vector<RangeConstraint>& constraints, const RangeConstraint& constraint);

}  // namespace reachflow
