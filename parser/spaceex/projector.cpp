#include "parser/spaceex/projector.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "core/numeric/elementary.h"
#include "parser/expression_syntax.h"
#include "parser/parse.h"

namespace reachflow::spaceex {
namespace {

syntax::Relation mirror_relation(syntax::Relation relation) {
  using enum syntax::Relation;
  switch (relation) {
    case LessEqual: return GreaterEqual;
    case GreaterEqual: return LessEqual;
    case Less: return Greater;
    case Greater: return Less;
    default: return relation;
  }
}

/// Adds `bound` unless another implies it, and removes those that it implies. `direction` is 1 for
/// lower bounds and -1 for upper bounds.
void add_bound(std::vector<SymbolicBound>& bounds, SymbolicBound bound, int direction) {
  const auto implies = [&](const SymbolicBound& first, const SymbolicBound& second) {
    const std::optional<Rational> a = evaluate_literal(first.value);
    const std::optional<Rational> b = evaluate_literal(second.value);
    if (a && b && *a != *b) return direction * cmp(*a, *b) > 0;
    return ((a && b) || is_structurally_equal(first.value, second.value)) &&
           (first.is_strict || !second.is_strict);
  };
  if (std::ranges::any_of(bounds,
                          [&](const SymbolicBound& other) { return implies(other, bound); }))
    return;
  std::erase_if(bounds, [&](const SymbolicBound& other) { return implies(bound, other); });
  bounds.push_back(std::move(bound));
}

/// Returns nullopt unless `expr` is the sum of a rational multiple of `name` and terms without
/// `name`.
std::optional<Rational> get_coefficient(const Expr& expr, std::string_view name) {
  using enum Expr::Kind;
  const auto has_name = [&](const Expr& part) { return count_occurrences(part, name) > 0; };
  if (!has_name(expr)) return 0;
  if (expr.kind == Name) return 1;
  std::optional<Rational> factor;
  if (expr.kind == Sum || expr.kind == Group) {
    factor = 1;
  } else if (expr.kind == Negation || expr.kind == Subtrahend) {
    factor = -1;
  } else if (expr.kind == Product) {
    Expr other_factors = expr;
    other_factors.operands.erase(std::ranges::find_if(other_factors.operands, has_name));
    factor = evaluate_literal(other_factors);
  }
  if (!factor) return std::nullopt;
  Rational sum = 0;
  for (const Expr& operand : expr.operands) {
    const std::optional<Rational> coefficient = get_coefficient(operand, name);
    if (!coefficient) return std::nullopt;
    sum += *coefficient;
  }
  return Rational(*factor * sum);
}

/// Returns the conditions on `a` under which `function`(a) is defined.
std::vector<std::string> format_domain_conditions(ElementaryFunction function) {
  const FunctionDomain& domain = get_function_definition(function).domain;
  const std::string relation = domain.is_closed ? " >= 0" : " > 0";
  const auto format_offset = [](double bound) {
    return bound == 0 ? "" : " + " + format_rational(Rational(bound));
  };
  std::vector<std::string> conditions;
  if (domain.has_pole_at_zero) conditions.emplace_back("(a)^2 > 0");
  if (domain.lower > -infinity) conditions.push_back("a" + format_offset(-domain.lower) + relation);
  if (domain.upper < infinity)
    conditions.push_back("-(a)" + format_offset(domain.upper) + relation);
  return conditions;
}

/// Returns the conditions on `a` under which `expr` is defined. `a` is the first operand, or the
/// argument of a call. Each condition compares its left side with 0.
std::vector<std::string> list_domain_patterns(const Expr& expr) {
  if (expr.kind == Expr::Kind::Divisor)
    return format_domain_conditions(ElementaryFunction::Reciprocal);
  if (expr.kind == Expr::Kind::Power) {
    const std::optional<Rational> exponent = evaluate_literal(expr.operands[1]);
    if (!exponent || (exponent->get_den() == 1 && *exponent >= 0)) return {};
    if (exponent->get_den() == 1) return format_domain_conditions(ElementaryFunction::Reciprocal);
    return {*exponent < 0 ? "a > 0" : "a >= 0"};
  }
  if (expr.kind != Expr::Kind::Call) return {};
  const std::string_view name = expr.operands[0].source_range.get_text();
  const QuotientDefinition* const quotient = find_quotient(name);
  if (quotient == nullptr) return format_domain_conditions(find_function(name)->function);
  std::vector<std::string> conditions = format_domain_conditions(quotient->numerator);
  conditions.append_range(format_domain_conditions(quotient->denominator));
  conditions.push_back(std::string(get_function_definition(quotient->denominator).name) +
                       "(a)^2 > 0");
  return conditions;
}

}  // namespace

void Projector::add_domain_constraints(const Expr& expr, Comparisons& conjunction) const {
  for (const Expr& operand : expr.operands) add_domain_constraints(operand, conjunction);
  for (const std::string& pattern : list_domain_patterns(expr)) {
    const Expr& argument = expr.operands[expr.kind == Expr::Kind::Call ? 1 : 0];
    Comparisons condition =
        parse_formula(sources_.add_source(pattern, expr.source_range)).front().comparisons;
    Substitution().replace_names({{"a", argument}}, condition);
    if (parameter_ranges_.get_sign(condition.front().sides[0]) <= 0)
      conjunction.append_range(condition);
  }
}

/// Rewrites a comparison that is linear in `name`, so that `name` occurs at most once.
void Projector::collect_terms(Comparison& comparison, std::string_view name) {
  if (count_occurrences(comparison, name) < 2) return;
  const std::optional<Rational> left = get_coefficient(comparison.sides[0], name);
  const std::optional<Rational> right = get_coefficient(comparison.sides[1], name);
  if (!left || !right) return;
  const SourceRange source_range = comparison.sides[0].source_range;
  const auto parse_text = [&](std::string_view text) {
    return parse_expression(sources_.add_source(text, source_range));
  };
  const ReplacementMap zero{{std::string(name), parse_text("0")}};
  for (Expr& side : comparison.sides) substitution_.replace_names(zero, side);
  if (*left == *right) return;
  Expr sum = parse_text(fmt::format("({})*variable + (rest)", Rational(*left - *right).get_str()));
  substitution_.replace_names({{"variable", make_name(sources_.add_word(name, source_range))},
                               {"rest", std::move(comparison.sides[0])}},
                              sum);
  comparison.sides[0] = std::move(sum);
}

/// Returns the equivalent comparison whose left side is `name`, or nullopt unless `name` occurs
/// exactly once, and linearly.
std::optional<Comparison> Projector::isolate_variable(const Comparison& comparison,
                                                      std::string_view name) const {
  using enum Expr::Kind;
  if (count_occurrences(comparison, name) != 1) return std::nullopt;
  const auto has_name = [&](const Expr& expr) { return count_occurrences(expr, name) > 0; };
  const bool is_left = has_name(comparison.sides[0]);
  Expr side = comparison.sides[is_left ? 0 : 1];
  Expr value = comparison.sides[is_left ? 1 : 0];
  syntax::Relation relation =
      is_left ? comparison.relations[0] : mirror_relation(comparison.relations[0]);
  while (side.kind != Name) {
    const SourceRange source_range = side.source_range;
    const auto iterator = std::ranges::find_if(side.operands, has_name);
    Expr operand = std::move(*iterator);
    side.operands.erase(iterator);
    if (side.kind == Negation || side.kind == Subtrahend) {
      value = syntax::make_node(Negation, source_range, make_group(std::move(value)));
      relation = mirror_relation(relation);
    } else if (side.kind == Sum) {
      value = syntax::make_node(Sum, source_range, make_group(std::move(value)),
                                syntax::make_node(Subtrahend, source_range, std::move(side)));
    } else if (side.kind == Product) {
      const int sign = parameter_ranges_.get_sign(side);
      if (sign == 0) return std::nullopt;
      if (sign < 0) relation = mirror_relation(relation);
      value = syntax::make_node(Product, source_range, make_group(std::move(value)),
                                syntax::make_node(Divisor, source_range, std::move(side)));
    } else if (side.kind != Group) {
      return std::nullopt;
    }
    side = std::move(operand);
  }
  return Comparison{{std::move(side), make_group(std::move(value))}, {relation}};
}

std::optional<Expr> Projector::extract_definition(Comparisons& conjunction,
                                                  std::string_view name) const {
  for (auto iterator = conjunction.begin(); iterator != conjunction.end(); ++iterator) {
    if (!std::ranges::contains(iterator->relations, syntax::Relation::Equal)) continue;
    if (std::optional<Comparison> solved = isolate_variable(*iterator, name)) {
      conjunction.erase(iterator);
      add_domain_constraints(solved->sides[1], conjunction);
      return std::move(solved->sides[1]);
    }
  }
  return std::nullopt;
}

std::optional<VariableSolution> Projector::project_variable(Comparisons& conjunction,
                                                            std::string_view name) {
  using enum syntax::Relation;
  for (Comparison& comparison : conjunction) collect_terms(comparison, name);
  VariableSolution solution{extract_definition(conjunction, name)};
  if (solution.definition) {
    substitute_variable(name, *solution.definition, conjunction);
    return solution;
  }
  for (const Comparison& comparison : select_constraints(conjunction, name)) {
    std::optional<Comparison> solved = isolate_variable(comparison, name);
    if (!solved) return std::nullopt;
    const syntax::Relation relation = solved->relations[0];
    const bool is_lower = relation == GreaterEqual || relation == Greater;
    add_bound(is_lower ? solution.lower_bounds : solution.upper_bounds,
              {std::move(solved->sides[1]), relation == Greater || relation == Less},
              is_lower ? 1 : -1);
  }
  // Without a limit, repeated elimination squares the number of constraints each time.
  constexpr std::size_t max_pair_count = 256;
  if (solution.lower_bounds.size() * solution.upper_bounds.size() > max_pair_count)
    return std::nullopt;
  std::erase_if(conjunction, [&](const Comparison& comparison) {
    return count_occurrences(comparison, name) > 0;
  });
  for (const auto& [lower, upper] :
       std::views::cartesian_product(solution.lower_bounds, solution.upper_bounds)) {
    substitution_.count_nodes(lower.value);
    substitution_.count_nodes(upper.value);
    Comparison order{{lower.value, upper.value},
                     {lower.is_strict || upper.is_strict ? Less : LessEqual}};
    if (evaluate_comparison(order) != true) conjunction.push_back(std::move(order));
  }
  return solution;
}

void Projector::substitute_variable(std::string_view name, const Expr& value,
                                    Comparisons& conjunction) {
  if (count_occurrences(conjunction, name) == 0) return;
  substitution_.replace_names({{std::string(name), value}}, conjunction);
  std::erase_if(conjunction, [](const Comparison& comparison) {
    return evaluate_comparison(comparison) == true;
  });
}

}  // namespace reachflow::spaceex
