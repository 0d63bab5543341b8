#include "parser/constraints.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace reachflow {
namespace {

using syntax::Expr;

Conjunction make_constraint(const Expression& left, syntax::Relation kind,
                            const Expression& right) {
  using syntax::Relation;
  const bool is_upper_bound = kind == Relation::LessEqual || kind == Relation::Less;
  const bool is_lower_bound = kind == Relation::GreaterEqual || kind == Relation::Greater;
  const bool is_swapped = left.is_number() && !right.is_number();
  const Expression& value = is_swapped ? right : left;
  const Expression& bound = is_swapped ? left : right;
  Constraint constraint{bound.is_number() ? value : value - bound,
                        {},
                        {},
                        kind == Relation::Less || kind == Relation::Greater};
  const Rational limit = bound.is_number() ? bound.get_value().lo : Rational(0);
  if (!(is_swapped ? is_lower_bound : is_upper_bound)) constraint.lower = limit;
  if (!(is_swapped ? is_upper_bound : is_lower_bound)) constraint.upper = limit;
  return {constraint};
}

/// Returns the range of a sum of numbers and intervals, such as `2 + [-0.1, 0.1]`, or else nullopt.
std::optional<RationalRange> get_range_of_sum(const Expression& sum) {
  if (sum.get_kind() != Expression::NodeKind::Sum) return std::nullopt;
  RationalRange range;
  for (const Expression& term : sum.get_operands()) {
    if (term.get_kind() != Expression::NodeKind::Constant) return std::nullopt;
    range = range + term.get_value();
  }
  return range;
}

}  // namespace

std::vector<BinaryComparison> split_comparisons(const syntax::Comparisons& comparisons) {
  static const Expr false_side;
  std::vector<BinaryComparison> relations;
  for (const syntax::Comparison& comparison : comparisons) {
    if (comparison.sides.empty())
      relations.push_back({false_side, syntax::Relation::Less, false_side});
    for (std::size_t i = 0; i < comparison.relations.size(); ++i)
      relations.push_back({comparison.sides[i], comparison.relations[i], comparison.sides[i + 1]});
  }
  return relations;
}

Conjunction check_comparison(const Scope& scope, const BinaryComparison& relation) {
  using syntax::Relation;
  if (relation.left.source_range.source == nullptr) return {{Expression(), 1, {}}};
  if (relation.kind == Relation::Assign)
    throw InputError(relation.left.source_range,
                     "`:=` is allowed only in a reset, after a primed variable");
  const Expression left = scope.check_expression(relation.left);
  const bool is_range = relation.kind == Relation::In || (relation.kind == Relation::Equal &&
                                                          relation.right.kind == Expr::Kind::Range);
  if (!is_range) {
    const Expression right = scope.check_expression(relation.right);
    const std::optional<RationalRange> range = get_range_of_sum(right);
    if (range && relation.kind == Relation::Equal) return {{left, range->lo, range->hi}};
    return make_constraint(left, relation.kind, right);
  }
  const Expression lower = scope.check_expression(relation.right.operands[0]);
  const Expression upper = scope.check_expression(relation.right.operands[1]);
  if (lower.is_number() && upper.is_number()) {
    RationalRange range = scope.check_range(relation.right);
    return {{left, std::move(range.lo), std::move(range.hi)}};
  }
  return {make_constraint(left, Relation::GreaterEqual, lower).front(),
          make_constraint(left, Relation::LessEqual, upper).front()};
}

Conjunction check_constraints(const Scope& scope, const syntax::Comparisons& comparisons) {
  Conjunction constraints;
  for (const BinaryComparison& relation : split_comparisons(comparisons)) {
    std::ranges::move(check_comparison(scope, relation), std::back_inserter(constraints));
  }
  return constraints;
}

}  // namespace reachflow
