#include "parser/spaceex/formula_reader.h"

#include <fmt/core.h>

#include <utility>

#include "parser/characters.h"
#include "parser/expression_syntax.h"
#include "parser/parse.h"

namespace reachflow::spaceex {
namespace {

/// In SpaceEx a unary minus immediately before a digit is part of the literal, so `-2^2` is 4, and
/// `^` is left-associative.
void apply_precedence(Expr& expr) {
  if (expr.kind == Expr::Kind::Range)
    throw InputError(expr.source_range, "SpaceEx has no interval literal; write two inequalities");
  if (expr.kind == Expr::Kind::Negation) {
    Expr* base = &expr.operands.front();
    while (base->kind == Expr::Kind::Power) base = &base->operands.front();
    if (base != &expr.operands.front() && base->kind == Expr::Kind::Number &&
        base->source_range.begin == expr.source_range.begin + 1) {
      *base = make_group(syntax::make_node(Expr::Kind::Negation, expr.source_range, *base));
      expr = Expr(std::move(expr.operands.front()));
    }
  }
  for (Expr& operand : expr.operands) apply_precedence(operand);
  if (expr.kind == Expr::Kind::Power && expr.operands.front().kind == Expr::Kind::Power)
    expr.operands.front() = make_group(std::move(expr.operands.front()));
}

/// Whether the operator is `:=` or `=`. The scanner has one token for `=` and `==`.
bool has_assignment_operator(const Comparison& comparison) {
  const SourceRange& left = comparison.sides[0].source_range;
  return comparison.relations[0] == syntax::Relation::Assign ||
         (comparison.relations[0] == syntax::Relation::Equal &&
          !SourceRange{left.source, left.end, comparison.sides[1].source_range.begin}
               .get_text()
               .contains("=="));
}

void normalize_comparison(Comparison& comparison, FormulaKind kind) {
  Expr& left = comparison.sides[0];
  if (kind != FormulaKind::Condition && has_assignment_operator(comparison)) {
    if (left.kind == Expr::Kind::Name) left = make_primed_name(left.source_range);
    if (left.kind == Expr::Kind::Primed) comparison.relations = {syntax::Relation::Equal};
  }
  if (comparison.relations[0] == syntax::Relation::Assign)
    throw InputError(left.source_range,
                     "`:=` is allowed only in an <assignment>, after a variable");
  if (get_primed_names(comparison).empty() != (kind == FormulaKind::Condition))
    throw InputError(
        left.source_range,
        kind == FormulaKind::Condition ? "a prime is allowed only in a <flow> or an <assignment>"
        : kind == FormulaKind::Flow
            ? "this constraint has no derivative; write x' == ..., or move it to the <invariant>"
            : "this may be an assignment or a condition; write x := ... to assign, or move it to "
              "the <guard>");
  for (Expr& side : comparison.sides) apply_precedence(side);
}

/// Hyst extends the format with `lut([inputs], [values], [breakpoints])`.
void reject_lookup_tables(const Source& source) {
  constexpr std::string_view call = "lut(";
  const std::string_view text = source.text;
  for (std::size_t offset = text.find(call); offset != std::string_view::npos;
       offset = text.find(call, offset + 1)) {
    if (offset > 0 && is_name_character(text[offset - 1])) continue;
    const auto begin = static_cast<std::uint32_t>(offset);
    throw InputError({&source, begin, begin},
                     "a look-up table is not supported; write one location for each of its cells");
  }
}

}  // namespace

syntax::Formula read_formula(const Source& source, FormulaKind kind) {
  reject_lookup_tables(source);
  syntax::Formula formula = parse_formula(source);
  for (syntax::ConjunctiveClause& clause : formula) {
    for (Comparison& comparison : clause.comparisons) normalize_comparison(comparison, kind);
  }
  return formula;
}

Expr read_expression(const Source& source) {
  Expr expr = parse_expression(source);
  if (!get_primed_names(expr).empty())
    throw InputError(expr.source_range, "a prime is allowed only in a <flow> or an <assignment>");
  apply_precedence(expr);
  return expr;
}

}  // namespace reachflow::spaceex
