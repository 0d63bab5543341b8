#pragma once

#include <cstddef>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/model/expression.h"

namespace reachflow {

/// Hash-consing: the expressions that one pool returns share all structurally equal nodes. They may
/// outlive the pool. A pool belongs to one parse or traversal, so it needs no lock.
///
/// A range constant is equal only to itself, because a counterexample assigns a value to each such
/// node.
class ExpressionPool {
 public:
  /// Returns the representative of `expression`. The time is linear in the nodes that the pool has
  /// not seen, and their edges.
  Expression intern_expression(const Expression& expression);

 private:
  struct NodeHash {
    std::size_t operator()(const Expression& node) const noexcept { return node.get_hash(); }
  };
  /// Compares the operands by identity.
  struct ShallowEquality {
    bool operator()(const Expression& a, const Expression& b) const;
  };

  std::unordered_set<Expression, NodeHash, ShallowEquality> representatives_;
  /// By id: a node with an operand that is not a representative, and its own representative.
  /// Holding the node keeps its id from being reused.
  std::unordered_map<const void*, std::pair<Expression, Expression>> duplicates_;
};

}  // namespace reachflow
