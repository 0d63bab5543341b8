#pragma once

#include "parser/spaceex/projector.h"
#include "parser/spaceex/system.h"

namespace reachflow::spaceex {

/// Eliminates the variable `name`, which is never primed, from all formulas, assuming that at each
/// instant it may take any value that satisfies the invariants. If an equation defines it, it is
/// substituted; if it has bounds, it becomes an input in flows and a nondeterministic value in
/// assignments. The runs of the other variables are unchanged. Returns false, and leaves `system`
/// unchanged, if exact elimination fails.
bool eliminate_variable(System& system, const syntax::Lexeme& name, Projector& projector,
                        SourcePool& sources);

/// The special case of `eliminate_variable` in which all invariants of one instance define `name`
/// by the same equation.
bool eliminate_output(System& system, std::string_view name, Projector& projector);

}  // namespace reachflow::spaceex
