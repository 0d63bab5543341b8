#include "parser/spaceex/formulas.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "parser/expression_syntax.h"
#include "parser/scope.h"

namespace reachflow::spaceex {
namespace {

/// The operands of `expr` without the name of a function.
auto get_arguments(auto& expr) {
  return std::views::drop(expr.operands, expr.kind == Expr::Kind::Call ? 1 : 0);
}

}  // namespace

void Substitution::count_nodes(const Expr& expr, int depth) {
  constexpr std::size_t max_node_count = 8'000'000;
  if (++node_count_ > max_node_count || depth > 4 * limits::max_nesting_depth)
    throw InputError(expr.source_range,
                     "this expression exceeds the size limit after substitution");
  for (const Expr& operand : expr.operands) count_nodes(operand, depth + 1);
}

void Substitution::replace_names(const ReplacementMap& replacements, Expr& expr, int depth) {
  const bool is_primed = expr.kind == Expr::Kind::Primed;
  const auto found =
      is_primed
          ? replacements.find(std::string(expr.operands.front().source_range.get_text()) + '\'')
      : expr.kind == Expr::Kind::Name ? replacements.find(expr.source_range.get_text())
                                      : replacements.end();
  if (found != replacements.end()) {
    count_nodes(found->second, depth);
    expr = found->second;
    return;
  }
  for (Expr& operand : get_arguments(expr)) replace_names(replacements, operand, depth + 1);
  if (is_primed && expr.operands.front().kind != Expr::Kind::Name)
    throw InputError(expr.source_range, fmt::format("{} is bound to a value, so it cannot change",
                                                    expr.source_range.get_text()));
}

void Substitution::replace_names(const ReplacementMap& replacements, Comparisons& comparisons) {
  for (Comparison& comparison : comparisons) {
    for (Expr& side : comparison.sides) replace_names(replacements, side);
  }
}

void visit_names(const Expr& expr, const NameVisitor& visit) {
  if (expr.kind == Expr::Kind::Name) return visit(expr.source_range, false);
  if (expr.kind == Expr::Kind::Primed) return visit(expr.operands.front().source_range, true);
  for (const Expr& operand : get_arguments(expr)) visit_names(operand, visit);
}

void visit_names(const Comparison& comparison, const NameVisitor& visit) {
  for (const Expr& side : comparison.sides) visit_names(side, visit);
}

void visit_names(const Comparisons& comparisons, const NameVisitor& visit) {
  for (const Comparison& comparison : comparisons) visit_names(comparison, visit);
}

Comparisons select_constraints(const Comparisons& comparisons, std::string_view name) {
  Comparisons selected;
  for (const Comparison& comparison : comparisons) {
    if (count_occurrences(comparison, name) > 0) selected.push_back(comparison);
  }
  return selected;
}

Expr make_name(const syntax::Lexeme& name) { return syntax::make_leaf(Expr::Kind::Name, name); }

Expr make_primed_name(const syntax::Lexeme& name) {
  return syntax::make_node(Expr::Kind::Primed, name, make_name(name));
}

Expr make_group(Expr expr) {
  const SourceRange source_range = expr.source_range;
  return syntax::make_node(Expr::Kind::Group, source_range, std::move(expr));
}

Comparison make_equation(Expr left, Expr right) {
  return {{std::move(left), std::move(right)}, {syntax::Relation::Equal}};
}

Comparison make_tautology(const Expr& side) { return make_equation(side, side); }

bool is_name(const Expr& expr, std::string_view name) {
  return expr.kind == Expr::Kind::Name && expr.source_range.get_text() == name;
}

bool is_explicit_equation(const Comparison& comparison) {
  return !comparison.sides.empty() && comparison.relations[0] == syntax::Relation::Equal &&
         comparison.sides[0].kind == Expr::Kind::Primed &&
         get_primed_names(comparison.sides[1]).empty();
}

bool is_structurally_equal(const Expr& left, const Expr& right) {
  if (left.kind == Expr::Kind::Group) return is_structurally_equal(left.operands.front(), right);
  if (right.kind == Expr::Kind::Group) return is_structurally_equal(left, right.operands.front());
  if (left.kind != right.kind) return false;
  if (left.operands.empty()) return left.source_range.get_text() == right.source_range.get_text();
  return std::ranges::equal(left.operands, right.operands, [](const Expr& a, const Expr& b) {
    return is_structurally_equal(a, b);
  });
}

bool is_structurally_equal(const Comparisons& left, const Comparisons& right) {
  return std::ranges::equal(left, right, [](const Comparison& a, const Comparison& b) {
    return a.relations == b.relations &&
           (a.sides.empty() || (is_structurally_equal(a.sides[0], b.sides[0]) &&
                                is_structurally_equal(a.sides[1], b.sides[1])));
  });
}

std::optional<Rational> evaluate_literal(const Expr& expr) {
  if (!get_names(expr).empty()) return std::nullopt;
  DiagnosticNotes unused_notes;
  const Expression value = Scope(unused_notes).check_expression(expr);
  return value.is_number() ? std::optional(value.get_value().lo) : std::nullopt;
}

std::optional<bool> evaluate_comparison(const Comparison& comparison) {
  if (comparison.sides.empty()) return false;
  if (!get_primed_names(comparison).empty()) return std::nullopt;
  int order = 0;
  if (!is_structurally_equal(comparison.sides[0], comparison.sides[1])) {
    const std::optional<Rational> left = evaluate_literal(comparison.sides[0]);
    const std::optional<Rational> right = left ? evaluate_literal(comparison.sides[1]) : left;
    if (!right) return std::nullopt;
    order = cmp(*left, *right);
  }
  switch (comparison.relations[0]) {
    case syntax::Relation::LessEqual: return order <= 0;
    case syntax::Relation::GreaterEqual: return order >= 0;
    case syntax::Relation::Less: return order < 0;
    case syntax::Relation::Greater: return order > 0;
    default: return order == 0;
  }
}

bool has_false_comparison(const Comparisons& comparisons) {
  return std::ranges::any_of(comparisons, [](const Comparison& comparison) {
    return evaluate_comparison(comparison) == false;
  });
}

}  // namespace reachflow::spaceex
