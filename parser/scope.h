#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/expression.h"
#include "core/model/expression_pool.h"
#include "parser/notes.h"
#include "parser/syntax.h"

namespace reachflow {

/// The symbol table at one point of a model. Lowers syntax trees to expressions, and throws
/// InputError on invalid ones.
class Scope {
 public:
  /// Notes on differences from Flow*'s semantics are added to `notes`, which must outlive this
  /// object.
  explicit Scope(DiagnosticNotes& notes) : notes_(&notes) {}

  /// Throws InputError if `name` is already declared.
  void declare_name(const syntax::Lexeme& name, Expression value);
  /// Replaces any earlier binding. The text of `name` must outlive this object.
  void shadow_name(std::string_view name, Expression value);
  void remove_name(std::string_view name) { names_.erase(name); }
  /// Binds `t` to `clock` inside parentheses, as `ltv ode` requires.
  void set_parenthesized_time(Expression clock) { parenthesized_time_ = std::move(clock); }

  /// Copies the bindings of `outer` for the names that are not bound here.
  void inherit_names(const Scope& outer) {
    names_.insert(outer.names_.begin(), outer.names_.end());
  }
  /// Makes `x'` denote the variable with index(x) + `variable_count`, if index(x) <
  /// `declared_count`.
  void allow_primes(int variable_count, int declared_count) {
    primes_ = {variable_count, declared_count};
  }

  bool has_name(std::string_view name) const { return names_.contains(name); }
  /// Returns the index of the state variable `name`; throws InputError unless it is below
  /// `declared_count`.
  int get_state_index(const syntax::Lexeme& name, int declared_count) const;

  Expression check_expression(const syntax::Expr& expr) const {
    ExpressionPool pool;
    return lower_expression(expr, false, pool);
  }
  /// Returns the exact value of a constant expression.
  Rational check_number(const syntax::Expr& expr) const;
  /// Returns the value of a constant expression, which must be an integer in [minimum, maximum].
  std::int64_t check_integer(const syntax::Expr& expr, std::int64_t minimum,
                             std::int64_t maximum) const;
  /// Returns the value of an interval, or the point interval of a number.
  RationalRange check_range(const syntax::Expr& expr) const;

  DiagnosticNotes& get_notes() const { return *notes_; }

 private:
  /// Returns the representative in `pool` of the result of `lower_operation`.
  Expression lower_expression(const syntax::Expr& expr, bool is_parenthesized,
                              ExpressionPool& pool) const;
  Expression lower_operation(const syntax::Expr& expr, bool is_parenthesized,
                             ExpressionPool& pool) const;
  Expression lower_name(const syntax::Lexeme& lexeme, bool is_parenthesized) const;
  Expression lower_primed_name(const syntax::Expr& expr) const;
  std::string suggest_similar_name(const syntax::Lexeme& lexeme) const;
  Expression lower_sum(const syntax::Expr& expr, bool is_parenthesized, ExpressionPool& pool) const;
  Expression lower_product(const syntax::Expr& expr, bool is_parenthesized,
                           ExpressionPool& pool) const;
  Expression lower_power(const syntax::Expr& expr, bool is_parenthesized,
                         ExpressionPool& pool) const;

  std::map<std::string_view, Expression> names_;
  std::optional<Expression> parenthesized_time_;
  std::optional<std::pair<int, int>> primes_;
  DiagnosticNotes* notes_;
};

}  // namespace reachflow
