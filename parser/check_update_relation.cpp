#include "parser/check_update_relation.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/model/expression_fold.h"
#include "core/sets/constraint_set.h"
#include "parser/constraints.h"

namespace reachflow {
namespace {

/// Returns the degree of `expression` in the first `declared_count` variables, or infinity if it is
/// not a polynomial in all variables.
double compute_degree(const Expression& expression, int declared_count) {
  return fold_expression<double>(
      expression, [&](const Expression& node, auto& fold_operand) -> double {
        if (!node.has_variables()) return 0;
        const std::vector<Expression>& operands = node.get_operands();
        switch (node.get_kind()) {
          case Expression::NodeKind::Constant: return 0;
          case Expression::NodeKind::Variable: return node.get_index() < declared_count ? 1 : 0;
          case Expression::NodeKind::Sum: {
            double degree = 0;
            for (const Expression& term : operands) degree = std::max(degree, fold_operand(term));
            return degree;
          }
          case Expression::NodeKind::Product:
            return fold_operand(operands[0]) + fold_operand(operands[1]);
          case Expression::NodeKind::Power: {
            const Rational& exponent = node.get_value().lo;
            const double degree = fold_operand(operands[0]);
            if (exponent.get_den() != 1 || degree == infinity) return infinity;
            return std::min(overflow_threshold, degree * exponent.get_d());
          }
          case Expression::NodeKind::Call: return infinity;
        }
        std::unreachable();
      });
}

void check_scheme(const Scope& scope, const syntax::Lexeme& scheme, const syntax::Expr& expr,
                  const Expression& derivative, int declared_count) {
  if (scheme.get_text().starts_with("non") || scheme.get_text() == "ode") return;
  const bool is_polynomial = scheme.get_text() == "poly";
  const auto is_illegal = [&](const Expression& term) {
    return compute_degree(term, declared_count) > (is_polynomial ? overflow_threshold : 1);
  };
  if (!is_illegal(derivative)) return;
  // Report the first term that violates the scheme.
  const syntax::Expr* invalid_term = &expr;
  if (expr.kind == syntax::Expr::Kind::Sum) {
    invalid_term = &*std::ranges::find_if(
        expr.operands, [&](const auto& term) { return is_illegal(scope.check_expression(term)); });
  }
  throw InputError(
      invalid_term->source_range,
      is_polynomial
          ? "`poly ode` allows only non-negative integer powers, no functions and no division by a "
            "variable; use `nonpoly ode`"
          : fmt::format("`{} ode` allows only linear terms; use `nonpoly ode`", scheme.get_text()));
}

/// Collects equations and constraints, and converts the constraints to equations if they are
/// equivalent to equations.
class UpdateRelationChecker {
 public:
  UpdateRelationChecker(const Scope& scope, const System& system, const syntax::Ode* ode)
      : scope_(scope),
        variable_count_(system.get_dimension()),
        declared_count_(system.declared_count),
        ode_(ode) {}

  UpdateRelation check_comparisons(const syntax::Comparisons& comparisons) {
    for (const syntax::Comparison& comparison : comparisons) {
      if (comparison.sides.empty()) {
        relation_.push_back({Expression(), 1, {}});
      } else if (!try_add_equation(comparison)) {
        add_constraints(comparison);
      }
    }
    solve_relation();
    UpdateRelation update{{}, std::move(relation_)};
    for (auto& [variable, value] : equations_)
      update.equations.push_back({variable, std::move(value)});
    return update;
  }

 private:
  bool try_add_equation(const syntax::Comparison& comparison) {
    using syntax::Relation;
    const syntax::Expr& left = comparison.sides.front();
    const Relation kind = comparison.relations.front();
    const bool is_primed = left.kind == syntax::Expr::Kind::Primed;
    // HyPro writes the range of a derivative without the prime.
    const bool is_unprimed_derivative =
        ode_ != nullptr && left.kind == syntax::Expr::Kind::Name && kind == Relation::In;
    const bool is_definition = kind == Relation::Equal || kind == Relation::In ||
                               (kind == Relation::Assign && ode_ == nullptr);
    if (comparison.sides.size() != 2 || !(is_primed || is_unprimed_derivative) || !is_definition)
      return false;
    const syntax::Expr& right = comparison.sides.back();
    const auto is_number = [&](const syntax::Expr& endpoint) {
      return scope_.check_expression(endpoint).is_number();
    };
    if (kind == Relation::In && !std::ranges::all_of(right.operands, is_number)) return false;
    Expression value = scope_.check_expression(right);
    if (value.has_variables(variable_count_)) return false;
    const syntax::Lexeme& name = is_primed ? left.operands.front().source_range : left.source_range;
    if (ode_ != nullptr) check_scheme(scope_, ode_->scheme, right, value, declared_count_);
    const int variable = scope_.get_state_index(name, declared_count_);
    if (kind == Relation::In) ranged_variables_.insert(variable);
    if (equations_.insert_or_assign(variable, std::move(value)).second) return true;
    if (ode_ != nullptr)
      throw InputError(name, fmt::format("duplicate equation for {}'", name.get_text()));
    // Flow* has no `in` in a reset, and elsewhere it is a constraint.
    if (ranged_variables_.contains(variable)) {
      throw InputError(
          name, fmt::format("ambiguous reset: {}' is reset twice, which may mean both resets or "
                            "the last; remove one, or write the range with <= and >=",
                            name.get_text()));
    }
    scope_.get_notes().push_back(
        fmt::format("line {}: {}' is reset twice; the last reset applies, as in Flow*",
                    name.get_line_number(), name.get_text()));
    return true;
  }

  void add_constraints(const syntax::Comparison& comparison) {
    for (Constraint& constraint : check_constraints(scope_, {comparison})) {
      if (!constraint.value.has_variables(variable_count_)) {
        throw InputError(
            comparison.sides.front().source_range,
            ode_ != nullptr
                ? "this constraint contains no derivative; write x' = ..., or move it to `inv`"
                : "this constraint contains no primed variable; write x' := ..., or move it to "
                  "`guard`");
      }
      relation_.push_back(std::move(constraint));
    }
  }

  /// A non-strict range constraint on one primed variable that occurs nowhere else is equivalent to
  /// the equation x' = expression + interval, which every engine supports.
  void solve_relation() {
    if (relation_.empty()) return;
    const ConstraintSet constraint_set(relation_, 2 * variable_count_);
    std::map<int, Expression> solved;
    for (const RangeConstraint& range_constraint : constraint_set.get_constraints()) {
      if (range_constraint.formula || !range_constraint.exact) return;
      const auto& [function, lower, upper, strict] = range_constraint.exact->constraint;
      if (!lower || !upper || *lower > *upper) return;
      std::vector<Expression> other_terms{Expression::make_constant({*lower, *upper})};
      std::vector<Tape::Term> primed;
      const Tape tape = compile_tape({&function, 1}, 2 * variable_count_);
      for (const Tape::Term& term : tape.outputs.front()) {
        if (term.node >= variable_count_) {
          primed.push_back(term);
        } else {
          other_terms.push_back(Expression::make_constant(-term.coefficient.lo) *
                                Expression::make_variable(term.node));
        }
      }
      if (primed.size() != 1 || equations_.contains(primed.front().node - variable_count_)) return;
      const Rational scale = 1 / primed.front().coefficient.lo;
      for (Expression& term : other_terms) {
        term = term.get_kind() == Expression::NodeKind::Constant
                   ? Expression::make_constant(term.get_value() * RationalRange(scale))
                   : Expression::make_constant(scale) * term;
      }
      if (!solved
               .emplace(primed.front().node - variable_count_,
                        Expression::make_sum(std::move(other_terms)))
               .second)
        return;
    }
    if (std::ranges::any_of(relation_, &Constraint::is_strict) || constraint_set.is_infeasible())
      return;
    equations_.merge(solved);
    relation_.clear();
  }

  const Scope& scope_;
  int variable_count_;
  int declared_count_;
  const syntax::Ode* ode_;  ///< Null for a reset.
  std::map<int, Expression> equations_;
  std::set<int> ranged_variables_;  ///< Defined by `x' in [lo, hi]`.
  Conjunction relation_;
};

}  // namespace

UpdateRelation check_equations(const Scope& scope, const System& system, const syntax::Ode& ode) {
  return UpdateRelationChecker(scope, system, &ode).check_comparisons(ode.equations);
}

UpdateRelation check_reset(const Scope& scope, const System& system,
                           const syntax::Comparisons& reset) {
  return UpdateRelationChecker(scope, system, nullptr).check_comparisons(reset);
}

}  // namespace reachflow
