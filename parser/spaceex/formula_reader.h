#pragma once

#include "parser/spaceex/formulas.h"

namespace reachflow::spaceex {

/// Determines the meaning of the primed variables in a formula.
enum class FormulaKind : std::uint8_t { Condition, Flow, Assignment };

/// Parses `source` with SpaceEx's operator precedence into binary comparisons. In a flow or an
/// assignment, `x = e` and `x := e` become `x' == e`. Throws InputError.
syntax::Formula read_formula(const Source& source, FormulaKind kind);
Expr read_expression(const Source& source);

}  // namespace reachflow::spaceex
