#pragma once

#include <unordered_map>
#include <utility>

#include "core/model/expression.h"

namespace reachflow {

/// The memoizing `fold_operand` of `fold_expression`.
template <class Value, class Visitor>
class MemoizedVisitor {
 public:
  explicit MemoizedVisitor(Visitor visit_node) : visit_node_(std::move(visit_node)) {}

  Value operator()(const Expression& node) {
    if (node.is_small()) return visit_node_(node, *this);
    if (const auto found = values_.find(node.get_id()); found != values_.end())
      return found->second;
    Value value = visit_node_(node, *this);
    return values_.emplace(node.get_id(), std::move(value)).first->second;
  }

 private:
  Visitor visit_node_;
  std::unordered_map<const void*, Value> values_;
};

/// Memoized recursion over the DAG of `root`, in time linear in its nodes and edges.
///
/// `visit_node(node, fold_operand)` returns the value of `node`, and calls `fold_operand` to get
/// the values of the operands that it needs. It is called at most once per node, except for nodes
/// that are small, so it must return equal values for the same node.
template <class Value, class Visitor>
Value fold_expression(const Expression& root, Visitor visit_node) {
  return MemoizedVisitor<Value, Visitor>(std::move(visit_node))(root);
}

}  // namespace reachflow
