#include "parser/saved/segment_equations.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/numeric/decimal.h"
#include "core/support/precondition.h"
#include "parser/characters.h"

namespace reachflow {
namespace {

using syntax::Expr;

constexpr int max_term_degree = 200;
/// Limits the degree of the basis; terms of a higher degree are moved to the remainder.
constexpr double max_monomial_pair_count = 2e6;

std::span<const Expr> get_operands(const Expr& expr, Expr::Kind kind) {
  return expr.kind == kind ? std::span(expr.operands) : std::span(&expr, 1);
}

}  // namespace

Interval enclose_literal(const Expr& expr) {
  if (expr.kind == Expr::Kind::Number) return enclose_decimal(expr.source_range.get_text());
  if (expr.kind == Expr::Kind::Negation) return -enclose_literal(expr.operands[0]);
  if (expr.kind != Expr::Kind::Range)
    throw InputError(expr.source_range,
                     fmt::format("expected a number, but found {}", quote_text(expr.source_range)));
  const double lo = enclose_literal(expr.operands[0]).get_lower();
  const double hi = enclose_literal(expr.operands[1]).get_upper();
  if (lo > hi)
    throw InputError(expr.source_range, fmt::format("the lower bound of {} exceeds its upper bound",
                                                    quote_text(expr.source_range)));
  return {lo, hi};
}

SegmentEquations::SegmentEquations(const syntax::SetEntry& block,
                                   std::span<const std::string> states,
                                   std::span<const syntax::Lexeme> variables)
    : source_range_(block.source_range),
      variables_(variables),
      equations_(states.size()),
      domains_(variables.size() + 1) {
  if (block.model_variables)
    throw InputError(block.model_variables->front(), "`tm var` must precede the first segment");
  for (const syntax::Comparison& line : block.comparisons) {
    // Skip the flag `false`, which has no effect on the enclosure.
    if (line.sides.empty()) continue;
    const syntax::Lexeme& name = line.sides.front().source_range;
    if (line.sides.size() == 2 && line.relations.front() == syntax::Relation::In) {
      std::optional<Interval>& range = domains_[get_variable_index(name)];
      if (range) throw InputError(name, fmt::format("'{}' is defined twice", name.get_text()));
      range = enclose_literal(line.sides[1]);
      continue;
    }
    const auto state = std::ranges::find(states, name.get_text());
    if (line.sides.size() != 2 || line.relations.front() != syntax::Relation::Equal ||
        state == states.end() || !equations_[state - states.begin()].empty()) {
      throw InputError(name, "expected one equation per state variable, and the domain");
    }
    for (const Expr& summand : get_operands(line.sides[1], Expr::Kind::Sum)) {
      read_factor(summand, equations_[state - states.begin()].emplace_back());
    }
  }
  for (std::size_t i = 0; i < states.size(); ++i) {
    if (equations_[i].empty())
      throw InputError(source_range_,
                       fmt::format("this segment has no equation for '{}'", states[i]));
  }
}

std::size_t SegmentEquations::get_variable_index(const syntax::Lexeme& name) const {
  if (name.get_text() == "local_t") return 0;
  const auto iterator = std::ranges::find(variables_, name.get_text(), &syntax::Lexeme::get_text);
  if (iterator == variables_.end())
    throw InputError(name, fmt::format("'{}' is not declared in `tm var`", name.get_text()));
  return 1 + (iterator - variables_.begin());
}

void SegmentEquations::read_factor(const Expr& factor, PolynomialTerm& term) const {
  if (factor.kind == Expr::Kind::Product || factor.kind == Expr::Kind::Subtrahend ||
      factor.kind == Expr::Kind::Negation) {
    if (factor.kind != Expr::Kind::Product) term.coefficient = -term.coefficient;
    for (const Expr& operand : factor.operands) read_factor(operand, term);
    return;
  }
  if (factor.kind != Expr::Kind::Name && factor.kind != Expr::Kind::Power) {
    term.coefficient *= enclose_literal(factor);
    return;
  }
  const bool is_power = factor.kind == Expr::Kind::Power;
  const auto index = static_cast<int>(
      get_variable_index(is_power ? factor.operands[0].source_range : factor.source_range));
  const Interval exponent = is_power ? enclose_literal(factor.operands[1]) : 1;
  const int count =
      Interval(0, max_term_degree).contains(exponent) ? static_cast<int>(exponent.get_lower()) : -1;
  if (exponent != Interval(count) || count < 0 ||
      term.time_power + std::ssize(term.factors) + count > max_term_degree) {
    throw InputError(
        factor.source_range,
        fmt::format("a term must have non-negative integer exponents and a degree of at most {}",
                    max_term_degree));
  }
  if (index == 0) {
    term.time_power += count;
  } else {
    term.factors.insert(term.factors.end(), count, index);
  }
}

/// Scales each variable by the magnitude of its domain, so the remainder is valid on the whole
/// domain.
TaylorModel SegmentEquations::make_scaled_model(const std::vector<PolynomialTerm>& equation,
                                                const BasisPtr& basis,
                                                std::span<const int> index_map) const {
  TaylorModel row(basis, 0, 0);
  for (const PolynomialTerm& term : equation) {
    Interval coefficient =
        term.coefficient * enclose_power(Interval(domains_[0]->get_upper()), term.time_power);
    for (const int factor : term.factors) coefficient *= domains_[factor]->get_magnitude();
    if (std::ssize(term.factors) > basis->get_degree()) {
      row.add_error(coefficient.get_magnitude());
      continue;
    }
    std::size_t monomial = 0;
    for (const int factor : term.factors)
      monomial = basis->multiply_by_variable(monomial, index_map[factor]);
    row.add_term(term.time_power, monomial, coefficient);
  }
  return row;
}

std::vector<TaylorModel> SegmentEquations::to_taylor_models(BasisPtr& basis) const {
  if (!std::ranges::all_of(domains_,
                           [](const auto& range) { return range && range->is_finite(); }) ||
      domains_[0]->get_lower() < 0) {
    throw InputError(source_range_,
                     "a segment requires a finite, non-negative domain for local_t and a finite "
                     "domain for each `tm var`");
  }
  // Only the variables that occur in an equation get an index in the basis.
  std::vector<int> index_map(domains_.size(), -1);
  int degree = 1;
  for (const std::vector<PolynomialTerm>& equation : equations_) {
    for (const PolynomialTerm& term : equation) {
      for (const int factor : term.factors) index_map[factor] = 0;
      degree = std::max(degree, static_cast<int>(term.factors.size()));
    }
  }
  int used_count = 0;
  for (int& index : index_map) index = index < 0 ? -1 : used_count++;
  degree = MonomialBasis::find_max_degree(used_count, std::max(degree, 2), max_monomial_pair_count);
  if (!basis || basis->get_variable_count() != used_count || basis->get_degree() < degree)
    basis = std::make_shared<const MonomialBasis>(used_count, degree);

  std::vector<TaylorModel> rows;
  for (const std::vector<PolynomialTerm>& equation : equations_)
    rows.push_back(make_scaled_model(equation, basis, index_map));
  Subdomain subdomain(used_count);
  for (std::size_t v = 0; v < domains_.size(); ++v) {
    const Interval& range = *domains_[v];
    if ((v == 0 || index_map[v] >= 0) && range.get_magnitude() > 0)
      subdomain.set_interval(v == 0 ? 0 : 1 + index_map[v], range / range.get_magnitude());
  }
  for (TaylorModel& row : rows) row.restrict_domain(subdomain);
  return rows;
}

std::vector<TaylorModel> SegmentEquations::substitute_values(std::span<const TaylorModel> values,
                                                             const Interval& step) const {
  REACHFLOW_EXPECTS(!values.empty() && values.size() == variables_.size());
  const BasisPtr& basis = values.front().get_basis();
  const TaylorModel one = TaylorModel::make_constant(basis, 1);
  std::vector<TaylorModel> rows;
  for (const std::vector<PolynomialTerm>& equation : equations_) {
    TaylorModel& row = rows.emplace_back(basis, 0, 0);
    for (const PolynomialTerm& term : equation) {
      if (term.factors.size() > 1)
        throw InputError(source_range_, "a linear flowpipe must be linear in its `tm var`s");
      row.add_scaled_operand(term.coefficient * enclose_power(step, term.time_power),
                             term.factors.empty() ? one : values[term.factors.front() - 1],
                             term.time_power);
    }
  }
  return rows;
}

}  // namespace reachflow
