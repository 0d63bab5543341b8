#include "core/polyhedra/linearized_constraints.h"

#include <algorithm>
#include <stdexcept>

namespace reachflow {
namespace {

/// Appends linear constraints that `constraint` implies, given that `nonlinear_part` contains the
/// range of the nonlinear part of `form`.
void add_linear_relaxation(const AffineForm& form, const Constraint& constraint,
                           const Interval& nonlinear_part,
                           std::vector<LinearConstraint>& linear_constraints) {
  const auto& [value, lower, upper, strict] = constraint;
  if (lower && lower == upper && !strict && form.offset.is_point() && nonlinear_part == Interval(0))
    return linear_constraints.push_back(
        {form.terms, LinearConstraint::Relation::Equal, *lower - form.offset.lo});
  const LinearConstraint::Relation kind =
      strict ? LinearConstraint::Relation::Less : LinearConstraint::Relation::LessEqual;
  if (upper && nonlinear_part.get_lower() > -infinity)
    linear_constraints.push_back(
        {form.terms, kind, *upper - form.offset.lo - nonlinear_part.get_lower()});
  if (lower && nonlinear_part.get_upper() < infinity)
    linear_constraints.push_back(
        {negate_terms(form.terms), kind, form.offset.hi + nonlinear_part.get_upper() - *lower});
}

bool is_satisfied_on_box(const LinearConstraint& linear, const Box& box) {
  if (linear.terms.size() != 1 || !box[linear.terms.front().first].is_finite()) return false;
  const auto& [axis, coefficient] = linear.terms.front();
  if (linear.relation == LinearConstraint::Relation::Equal && box[axis].get_width() > 0)
    return false;
  const int order =
      cmp(coefficient * (coefficient > 0 ? box[axis].get_upper() : box[axis].get_lower()),
          linear.bound);
  return linear.relation == LinearConstraint::Relation::Equal
             ? order == 0
             : order < 0 ||
                   (order == 0 && linear.relation == LinearConstraint::Relation::LessEqual);
}

}  // namespace

AffineForm::AffineForm(const Expression& expression, int variable_count) {
  Tape tape = compile_tape({&expression, 1}, variable_count);
  Tape::LinearCombination nonlinear_terms;
  for (const Tape::Term& term : tape.outputs.front()) {
    if (term.node == tape.get_constant_node()) {
      offset = offset + term.coefficient;
    } else if (term.node < variable_count && term.coefficient.is_point()) {
      terms.emplace_back(term.node, term.coefficient.lo);
    } else {
      nonlinear_terms.push_back(term);
    }
  }
  if (nonlinear_terms.empty()) return;
  tape.outputs.front() = std::move(nonlinear_terms);
  nonlinear_part = std::move(tape);
}

bool has_free_offset(const Expression& expression) {
  using Kind = Expression::NodeKind;
  return !expression.has_subexpression([](const Expression& part) {
    const bool is_scaling = part.get_kind() == Kind::Product &&
                            std::ranges::any_of(part.get_operands(), &Expression::is_number);
    const bool is_signal = part.get_kind() == Kind::Constant && part.get_index() >= 0;
    return is_signal ||
           (!part.get_operands().empty() && part.get_kind() != Kind::Sum && !is_scaling);
  });
}

LinearizedConstraints::LinearizedConstraints(const Conjunction& constraints, int dimension)
    : axis_bounds_(dimension, Interval::make_entire_line()) {
  for (const Constraint& constraint : constraints) {
    AffineForm form(constraint.value, dimension);
    if (constraint.value.get_kind() == Expression::NodeKind::Variable) {
      Interval& side = axis_bounds_[constraint.value.get_index()];
      side = intersect_enclosures(
          side, {constraint.lower ? enclose_rational(*constraint.lower).get_lower() : -infinity,
                 constraint.upper ? enclose_rational(*constraint.upper).get_upper() : infinity});
    }
    if (form.nonlinear_part) {
      nonlinear_constraints_.emplace_back(std::move(form), constraint);
    } else {
      add_linear_relaxation(form, constraint, 0, linear_constraints_);
    }
  }
}

Polyhedron LinearizedConstraints::get_polyhedron() const {
  if (!nonlinear_constraints_.empty())
    throw std::logic_error("get_polyhedron requires affine constraints");
  return Polyhedron(static_cast<int>(axis_bounds_.size()), linear_constraints_);
}

void LinearizedConstraints::restrict_polyhedron(Polyhedron& states) const {
  for (const LinearConstraint& linear : linear_constraints_) states.intersect_set_with(linear);
  apply_nonlinear_constraints(states);
}

void LinearizedConstraints::restrict_to_closure(Polyhedron& states, const Box& box) const {
  std::vector<const LinearConstraint*> strict;
  for (const LinearConstraint& linear : linear_constraints_) {
    if (is_satisfied_on_box(linear, box)) continue;
    if (linear.relation == LinearConstraint::Relation::Less) strict.push_back(&linear);
    states.intersect_set_with(
        linear.relation == LinearConstraint::Relation::Less
            ? LinearConstraint{linear.terms, LinearConstraint::Relation::LessEqual, linear.bound}
            : linear);
  }
  apply_nonlinear_constraints(states);
  // If each strict constraint is satisfied by some point, then by convexity one point satisfies
  // all.
  const auto excludes_all_points = [&](const LinearConstraint* linear) {
    return states.compute_supremum(negate_terms(linear->terms)) == Rational(-linear->bound);
  };
  if (!strict.empty() && !states.is_empty() && std::ranges::any_of(strict, excludes_all_points))
    states.intersect_set_with({{}, LinearConstraint::Relation::LessEqual, -1});
}

void LinearizedConstraints::apply_nonlinear_constraints(Polyhedron& states) const {
  if (nonlinear_constraints_.empty() || states.is_empty()) return;
  const Box box = states.get_bounding_box();
  std::vector<LinearConstraint> linear_constraints;
  for (const auto& [form, constraint] : nonlinear_constraints_)
    add_linear_relaxation(form, constraint, TapeEnclosure(*form.nonlinear_part, box).get_output(0),
                          linear_constraints);
  for (const LinearConstraint& linear : linear_constraints) states.intersect_set_with(linear);
}

}  // namespace reachflow
