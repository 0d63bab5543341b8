#include "parser/scope.h"

#include <fmt/core.h>

#include <utility>

#include "parser/characters.h"
#include "parser/spelling_suggestion.h"

namespace reachflow {
namespace {

using syntax::Expr;

Rational parse_literal(const syntax::Lexeme& lexeme) {
  const std::optional<Rational> value = parse_decimal(lexeme.get_text());
  if (!value || !enclose_rational(*value).is_finite())
    throw InputError(lexeme,
                     fmt::format("{} is out of range for a numeric literal", quote_text(lexeme)));
  return *value;
}

/// The scanner has checked that `name` is a function.
Expression make_function_call(std::string_view name, const Expression& x) {
  if (const QuotientDefinition* const quotient = find_quotient(name)) {
    return Expression::make_call(quotient->numerator, x) /
           Expression::make_call(quotient->denominator, x);
  }
  return Expression::make_call(find_function(name)->function, x);
}

}  // namespace

void Scope::declare_name(const syntax::Lexeme& name, Expression value) {
  if (!names_.emplace(name.get_text(), std::move(value)).second) {
    throw InputError(name, fmt::format("'{}' is declared twice", name.get_text()));
  }
}

void Scope::shadow_name(std::string_view name, Expression value) {
  names_.insert_or_assign(name, std::move(value));
}

int Scope::get_state_index(const syntax::Lexeme& name, int declared_count) const {
  const auto iterator = names_.find(name.get_text());
  if (iterator == names_.end() || iterator->second.get_kind() != Expression::NodeKind::Variable ||
      iterator->second.get_index() >= declared_count) {
    throw InputError(name, fmt::format("'{}' is not a state variable; declare it in `state var`{}",
                                       name.get_text(), suggest_similar_name(name)));
  }
  return iterator->second.get_index();
}

Rational Scope::check_number(const Expr& expr) const {
  const Expression value = check_expression(expr);
  if (!value.is_number())
    throw InputError(expr.source_range,
                     fmt::format("expected a number, but found {}", quote_text(expr.source_range)));
  return value.get_value().lo;
}

std::int64_t Scope::check_integer(const Expr& expr, std::int64_t minimum,
                                  std::int64_t maximum) const {
  const Rational value = check_number(expr);
  if (value.get_den() != 1 || value < minimum || value > maximum) {
    throw InputError(expr.source_range,
                     fmt::format("expected an integer in [{}, {}], but found {}", minimum, maximum,
                                 quote_text(expr.source_range)));
  }
  return value.get_num().get_si();
}

RationalRange Scope::check_range(const Expr& expr) const {
  if (expr.kind != Expr::Kind::Range) return RationalRange(check_number(expr));
  RationalRange values{check_number(expr.operands[0]), check_number(expr.operands[1])};
  if (values.lo > values.hi)
    throw InputError(expr.source_range, fmt::format("the lower bound of {} exceeds its upper bound",
                                                    quote_text(expr.source_range)));
  return values;
}

Expression Scope::lower_name(const syntax::Lexeme& lexeme, bool is_parenthesized) const {
  const auto iterator = names_.find(lexeme.get_text());
  if (parenthesized_time_ && lexeme.get_text() == "t" &&
      (is_parenthesized || iterator == names_.end()))
    return *parenthesized_time_;
  if (iterator == names_.end()) {
    throw InputError(lexeme, fmt::format("'{}' is not declared in `state var` or `par`{}",
                                         lexeme.get_text(), suggest_similar_name(lexeme)));
  }
  return iterator->second;
}

std::string Scope::suggest_similar_name(const syntax::Lexeme& lexeme) const {
  std::vector<std::string_view> candidates;
  for (const auto& [name, value] : names_) candidates.push_back(name);
  return format_spelling_suggestion(lexeme.get_text(), candidates);
}

Expression Scope::lower_primed_name(const Expr& expr) const {
  if (!primes_)
    throw InputError(expr.source_range, fmt::format("{} is allowed only in an ODE block or a reset",
                                                    quote_text(expr.source_range)));
  return Expression::make_variable(
      primes_->first + get_state_index(expr.operands.front().source_range, primes_->second));
}

Expression Scope::lower_product(const Expr& expr, bool is_parenthesized,
                                ExpressionPool& pool) const {
  Expression result = lower_expression(expr.operands.front(), is_parenthesized, pool);
  for (const Expr& factor : std::span(expr.operands).subspan(1))
    result = result * lower_expression(factor, is_parenthesized, pool);
  return result;
}

Expression Scope::lower_power(const Expr& expr, bool is_parenthesized, ExpressionPool& pool) const {
  const Expression base = lower_expression(expr.operands[0], is_parenthesized, pool);
  const Expression exponent = lower_expression(expr.operands[1], is_parenthesized, pool);
  if (!exponent.is_number())
    return Expression::make_call(ElementaryFunction::Exp,
                                 exponent * Expression::make_call(ElementaryFunction::Log, base));
  if (abs(exponent.get_value().lo) > limits::max_exponent) {
    throw InputError(expr.operands[1].source_range,
                     fmt::format("the magnitude of the exponent {} exceeds the limit of {}",
                                 quote_text(expr.operands[1].source_range), limits::max_exponent));
  }
  return Expression::make_power(base, exponent.get_value().lo);
}

Expression Scope::lower_sum(const Expr& expr, bool is_parenthesized, ExpressionPool& pool) const {
  std::vector<Expression> terms;
  terms.reserve(expr.operands.size());
  for (const Expr& term : expr.operands)
    terms.push_back(lower_expression(term, is_parenthesized, pool));
  return Expression::make_sum(std::move(terms));
}

Expression Scope::lower_expression(const Expr& expr, bool is_parenthesized,
                                   ExpressionPool& pool) const {
  return pool.intern_expression(lower_operation(expr, is_parenthesized, pool));
}

Expression Scope::lower_operation(const Expr& expr, bool is_parenthesized,
                                  ExpressionPool& pool) const {
  switch (expr.kind) {
    case Expr::Kind::Number: return Expression::make_constant(parse_literal(expr.source_range));
    case Expr::Kind::Name: return lower_name(expr.source_range, is_parenthesized);
    case Expr::Kind::Primed: return lower_primed_name(expr);
    case Expr::Kind::Range: return Expression::make_constant(check_range(expr));
    case Expr::Kind::Group: return lower_expression(expr.operands[0], true, pool);
    case Expr::Kind::Call:
      return make_function_call(expr.operands[0].source_range.get_text(),
                                lower_expression(expr.operands[1], true, pool));
    case Expr::Kind::Negation:
    case Expr::Kind::Subtrahend: return -lower_expression(expr.operands[0], is_parenthesized, pool);
    case Expr::Kind::Sum: return lower_sum(expr, is_parenthesized, pool);
    case Expr::Kind::Product: return lower_product(expr, is_parenthesized, pool);
    case Expr::Kind::Divisor: {
      const Expression divisor = lower_expression(expr.operands[0], is_parenthesized, pool);
      if (divisor.is_number() && divisor.get_value().is_equal_to(0))
        throw InputError(expr.source_range, "division by zero");
      return Expression::make_call(ElementaryFunction::Reciprocal, divisor);
    }
    case Expr::Kind::Power: return lower_power(expr, is_parenthesized, pool);
  }
  std::unreachable();
}

}  // namespace reachflow
