#pragma once

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "core/model/automaton.h"
#include "parser/scope.h"

namespace reachflow {

/// A relation between two expressions of a syntax tree. Sides without a source represent `false`.
struct BinaryComparison {
  const syntax::Expr& left;
  syntax::Relation kind;
  const syntax::Expr& right;
};

/// Splits chains: `0 <= x <= 1` becomes two binary comparisons that share the middle expression.
std::vector<BinaryComparison> split_comparisons(const syntax::Comparisons& comparisons);

Conjunction check_comparison(const Scope& scope, const BinaryComparison& relation);
Conjunction check_constraints(const Scope& scope, const syntax::Comparisons& comparisons);

}  // namespace reachflow
