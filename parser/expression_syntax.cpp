#include "parser/expression_syntax.h"

#include <algorithm>
#include <utility>

#include "parser/syntax_errors.h"

namespace reachflow::syntax {
namespace {

/// Updates `node.depth` for the last operand, and enforces the depth limit.
Expr update_node_depth(Expr node) {
  node.depth = std::max(node.depth, node.operands.back().depth + 1);
  constexpr int max_depth = 4 * limits::max_nesting_depth;
  if (node.depth > max_depth) throw make_nesting_error(node.source_range, max_depth);
  return node;
}

}  // namespace

Expr make_leaf(Expr::Kind kind, const SourceRange& source_range) {
  return {kind, 0, source_range, {}};
}

Expr make_node(Expr::Kind kind, const SourceRange& source_range, Expr operand) {
  Expr node = make_leaf(kind, source_range);
  node.operands.push_back(std::move(operand));
  return update_node_depth(std::move(node));
}

Expr make_node(Expr::Kind kind, const SourceRange& source_range, Expr first, Expr second) {
  return make_chain(kind, source_range, make_node(kind, source_range, std::move(first)),
                    std::move(second));
}

Expr make_chain(Expr::Kind kind, const SourceRange& source_range, Expr left, Expr right) {
  Expr chain = left.kind == kind ? std::move(left) : make_node(kind, source_range, std::move(left));
  chain.source_range = source_range;
  chain.operands.push_back(std::move(right));
  // A product is lowered to a tree with one level per factor.
  if (kind == Expr::Kind::Product) ++chain.depth;
  return update_node_depth(std::move(chain));
}

}  // namespace reachflow::syntax
