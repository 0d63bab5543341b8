#include "core/sets/constraint_set.h"
#include "core/sets/heuristics/hints.h"
#include "core/support/precondition.h"

#include <algorithm>
#include <utility>

namespace reachflow {
namespace {

/// Sets the bounds of `range_constraint` from `constraint`, which bounds its function plus
/// `offset`.
void set_bounds(RangeConstraint& range_constraint, const Constraint& constraint,
                const RationalRange& offset) {
  double outer_lo = -infinity;
  double outer_hi = infinity;
  if (constraint.lower) {
    outer_lo = enclose_rational(*constraint.lower - offset.hi).get_lower();
    range_constraint.inner_lo = enclose_rational(*constraint.lower - offset.lo).get_upper();
    if (constraint.is_strict)
      range_constraint.inner_lo = get_next_double(range_constraint.inner_lo);
  }
  if (constraint.upper) {
    outer_hi = enclose_rational(*constraint.upper - offset.lo).get_upper();
    range_constraint.inner_hi = enclose_rational(*constraint.upper - offset.hi).get_lower();
    if (constraint.is_strict)
      range_constraint.inner_hi = get_previous_double(range_constraint.inner_hi);
  }
  range_constraint.outer = {outer_lo, outer_hi};
}

/// Normalizes an affine constraint to a leading coefficient of 1, so that constraints on
/// proportional functions have the same key.
RangeConstraint make_affine_constraint(Constraint constraint, const Tape& tape) {
  const Tape::LinearCombination& terms = tape.outputs.front();
  const bool is_exact = std::ranges::all_of(
      terms, [](const Tape::Term& term) { return term.coefficient.is_point(); });
  const bool is_scalable =
      is_exact && !terms.empty() && terms.front().node != tape.get_constant_node();
  const RationalRange scale(is_scalable ? Rational(1 / terms.front().coefficient.lo) : Rational(1));
  RangeConstraint range_constraint;
  range_constraint.written_scale = enclose_rational(Rational(1 / abs(scale.lo))).get_lower();
  RationalRange offset;
  std::string key;
  std::vector<Expression> summands;
  for (const Tape::Term& term : terms) {
    const RationalRange coefficient = term.coefficient * scale;
    if (term.node == tape.get_constant_node()) {
      offset = coefficient;
      continue;
    }
    range_constraint.form.push_back({term.node, enclose_rational(coefficient)});
    key += std::to_string(term.node) + ':' + coefficient.lo.get_str() + ' ';
    summands.push_back(Expression::make_constant(coefficient) *
                       Expression::make_variable(term.node));
  }
  for (std::optional<Rational>* const bound : {&constraint.lower, &constraint.upper}) {
    if (*bound) **bound = **bound * scale.lo - (is_exact ? offset.lo : Rational());
  }
  if (scale.lo < 0) std::swap(constraint.lower, constraint.upper);
  set_bounds(range_constraint, constraint, is_exact ? RationalRange() : offset);
  constraint.value = Expression::make_sum(std::move(summands));
  if (is_exact)
    range_constraint.exact = std::make_shared<const ExactConstraint>(
        ExactConstraint{std::move(key), std::move(constraint)});
  return range_constraint;
}

RangeConstraint make_range_constraint(const Constraint& constraint, int variable_count) {
  Tape tape = compile_tape(std::span(&constraint.value, 1), variable_count);
  if (tape.is_affine()) return make_affine_constraint(constraint, tape);
  RangeConstraint range_constraint;
  range_constraint.formula = std::make_shared<const Tape>(std::move(tape));
  set_bounds(range_constraint, constraint, {});
  if (constraint.value.has_ranges()) return range_constraint;
  std::vector<std::string> names;
  for (int i = 0; i < variable_count; ++i) names.push_back('x' + std::to_string(i));
  range_constraint.exact = std::make_shared<const ExactConstraint>(
      ExactConstraint{constraint.value.to_string(names), constraint});
  return range_constraint;
}

}  // namespace

Interval RangeConstraint::enclose_value(std::span<const Interval> box) const {
  return formula ? TapeEnclosure(*formula, box).get_output(0) : enclose_form(form, box);
}

bool RangeConstraint::is_subset_of(const RangeConstraint& other) const {
  if (!has_same_function(other)) return false;
  const Constraint& lhs = exact->constraint;
  const Constraint& rhs = other.exact->constraint;
  return lhs.lower >= rhs.lower && (!rhs.upper || (lhs.upper && *lhs.upper <= *rhs.upper));
}

bool RangeConstraint::merge_bounds(const RangeConstraint& other) {
  REACHFLOW_EXPECTS(has_same_function(other));
  const Constraint& lhs = exact->constraint;
  const Constraint& rhs = other.exact->constraint;
  const bool raises_lower = rhs.lower > lhs.lower;
  const bool lowers_upper = rhs.upper && (!lhs.upper || *rhs.upper < *lhs.upper);
  if (raises_lower || lowers_upper || (rhs.is_strict && !lhs.is_strict)) {
    exact = std::make_shared<const ExactConstraint>(
        ExactConstraint{exact->key,
                        {lhs.value, raises_lower ? rhs.lower : lhs.lower,
                         lowers_upper ? rhs.upper : lhs.upper, lhs.is_strict || rhs.is_strict}});
  }
  const std::optional<Interval> common = intersect_intervals(outer, other.outer);
  outer = common.value_or(outer);
  written_scale = std::min(written_scale, other.written_scale);
  inner_lo = std::max(inner_lo, other.inner_lo);
  inner_hi = std::min(inner_hi, other.inner_hi);
  return common.has_value();
}

bool add_constraint(std::vector<RangeConstraint>& constraints, const RangeConstraint& constraint) {
  const auto existing = std::ranges::find_if(constraints, [&](const RangeConstraint& other) {
    return constraint.has_same_function(other);
  });
  if (existing != constraints.end()) return existing->merge_bounds(constraint);
  constraints.push_back(constraint);
  return true;
}

ConstraintSet::ConstraintSet(const Conjunction& constraints, int variable_count) {
  for (const Constraint& constraint : constraints) {
    if (!add_constraint(constraints_, make_range_constraint(constraint, variable_count)))
      is_infeasible_ = true;
  }
}

void ConstraintSet::add_constraints(const ConstraintSet& other) {
  is_infeasible_ = is_infeasible_ || other.is_infeasible_;
  for (const RangeConstraint& constraint : other.constraints_) {
    if (!add_constraint(constraints_, constraint)) is_infeasible_ = true;
  }
}

bool ConstraintSet::is_affine() const {
  return std::ranges::none_of(constraints_, [](const RangeConstraint& constraint) {
    return constraint.formula != nullptr;
  });
}

std::optional<ConstraintSet> ConstraintSet::simplify_within(std::span<const Interval> box) const {
  if (is_infeasible_) return std::nullopt;
  const auto is_violated = [&](const RangeConstraint& constraint) {
    return !constraint.enclose_value(box).intersects(constraint.outer);
  };
  if (std::ranges::any_of(constraints_, is_violated)) return std::nullopt;
  ConstraintSet active;
  for (const RangeConstraint& constraint : constraints_) {
    if (!constraint.is_satisfied_by(constraint.enclose_value(box)))
      active.constraints_.push_back(constraint);
  }
  return active;
}

void ConstraintSet::contract_box(Box& box) const {
  for (const RangeConstraint& constraint : constraints_) {
    if (constraint.form.size() != 1) continue;
    const auto& [axis, coefficient] = constraint.form.front();
    box[axis] = intersect_enclosures(box[axis], constraint.outer / coefficient);
  }
}

void ConstraintSet::drop_constraint(const RangeConstraint& constraint) {
  std::erase_if(constraints_,
                [&](const RangeConstraint& other) { return constraint.has_same_function(other); });
}

void ConstraintSet::drop_marginal_constraints(std::span<const Interval> box) {
  std::erase_if(constraints_, [&](const RangeConstraint& constraint) {
    return is_constraint_drop_suggested(constraint.outer, constraint.enclose_value(box));
  });
}

}  // namespace reachflow
