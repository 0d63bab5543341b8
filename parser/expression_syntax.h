// Builds the syntax trees of expressions. Throws InputError if a tree exceeds the depth limit.
#pragma once

#include "parser/syntax.h"

namespace reachflow::syntax {

Expr make_leaf(Expr::Kind kind, const SourceRange& source_range);
Expr make_node(Expr::Kind kind, const SourceRange& source_range, Expr operand);
Expr make_node(Expr::Kind kind, const SourceRange& source_range, Expr first, Expr second);
/// Appends `right` to a sum or a product, so that a long one remains a single node.
Expr make_chain(Expr::Kind kind, const SourceRange& source_range, Expr left, Expr right);

}  // namespace reachflow::syntax
