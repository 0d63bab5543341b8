// Operations on the syntax trees of SpaceEx formulas. A comparison has two sides, or none if it is
// `false`.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "core/numeric/rational.h"
#include "parser/spaceex/source_pool.h"

namespace reachflow::spaceex {

using syntax::Comparison;
using syntax::Comparisons;
using syntax::Expr;

/// Maps names to their replacement expressions. A key `x'` matches only the primed name.
using ReplacementMap = std::map<std::string, Expr, std::less<>>;

/// Replaces names by expressions. A limit on the total node count prevents exponential growth.
class Substitution {
 public:
  void replace_names(const ReplacementMap& replacements, Expr& expr, int depth = 0);
  void replace_names(const ReplacementMap& replacements, Comparisons& comparisons);
  /// Adds the nodes of `expr` to the node count. Throws InputError if the count or the depth
  /// exceeds its limit.
  void count_nodes(const Expr& expr, int depth = 0);

 private:
  std::size_t node_count_ = 0;
};

using NameVisitor = std::function<void(const syntax::Lexeme& name, bool is_primed)>;
void visit_names(const Expr& expr, const NameVisitor& visit);
void visit_names(const Comparison& comparison, const NameVisitor& visit);
void visit_names(const Comparisons& comparisons, const NameVisitor& visit);

NameSet get_names(const auto& formula) {
  NameSet names;
  visit_names(formula, [&](const syntax::Lexeme& name, bool /*is_primed*/) {
    names.insert(name.get_text());
  });
  return names;
}

NameSet get_primed_names(const auto& formula) {
  NameSet names;
  visit_names(formula, [&](const syntax::Lexeme& name, bool is_primed) {
    if (is_primed) names.insert(name.get_text());
  });
  return names;
}

int count_occurrences(const auto& formula, std::string_view name) {
  int count = 0;
  visit_names(formula, [&](const syntax::Lexeme& other, bool /*is_primed*/) {
    count += other.get_text() == name ? 1 : 0;
  });
  return count;
}

/// Returns the elements of `comparisons` that contain `name`.
Comparisons select_constraints(const Comparisons& comparisons, std::string_view name);

Expr make_name(const syntax::Lexeme& name);
Expr make_primed_name(const syntax::Lexeme& name);
Expr make_group(Expr expr);
Comparison make_equation(Expr left, Expr right);
/// Returns `side == side`, which marks the variable as unconstrained for `check_model`; by default
/// it would be 0, constant or unchanged.
Comparison make_tautology(const Expr& side);

bool is_name(const Expr& expr, std::string_view name);
/// True if `comparison` has the form `x' == e`, with no prime in e.
bool is_explicit_equation(const Comparison& comparison);
/// Parentheses are ignored.
bool is_structurally_equal(const Expr& left, const Expr& right);
bool is_structurally_equal(const Comparisons& left, const Comparisons& right);

/// Returns nullopt unless `expr` contains no name and has a rational value.
std::optional<Rational> evaluate_literal(const Expr& expr);
/// Returns the truth value of `comparison` if its sides are structurally equal or rational
/// literals, and otherwise nullopt. A comparison with a primed variable yields nullopt.
std::optional<bool> evaluate_comparison(const Comparison& comparison);
bool has_false_comparison(const Comparisons& comparisons);

}  // namespace reachflow::spaceex
