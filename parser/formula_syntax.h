// Builds the syntax trees of SpaceEx formulas, which are in disjunctive normal form.
#pragma once

#include "parser/syntax.h"

namespace reachflow::syntax {

/// Converts `a <= b <= c` to `a <= b & b <= c`.
ConjunctiveClause split_chain(Comparison chain);
/// Converts `(x, y) := (a, b)` to `x := a & y := b`. `sign` is the source range of `relation`.
/// Throws InputError.
ConjunctiveClause expand_tuple_assignment(std::vector<Expr> left, Relation relation,
                                          const SourceRange& sign, std::vector<Expr> right);
/// Returns each clause of `left` conjoined with each clause of `right`. Throws InputError if there
/// are more than `limits::max_alternative_count`.
Formula conjoin_formulas(const SourceRange& source_range, Formula left, const Formula& right);
/// Throws InputError if `formula` contains an assignment.
Formula negate_formula(const SourceRange& source_range, const Formula& formula);

}  // namespace reachflow::syntax
