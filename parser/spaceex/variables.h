#pragma once

#include "parser/scope.h"
#include "parser/spaceex/system.h"

namespace reachflow::spaceex {

/// SpaceEx's semantics of a variable in a location that defines no derivative for it.
enum class MissingDerivativeSemantics : std::uint8_t {
  /// In the scenario `phaver` it is part of the state, with an unconstrained derivative.
  State,
  /// In the other scenarios only the invariant constrains it; initial sets and jumps do not.
  Algebraic,
};

/// Rewrites `system` so that it has SpaceEx's semantics under the rules of the model language, in
/// which a variable is constant by default. Afterwards `system.variables` contains only the state
/// variables. Requires a prior call of `resolve_constants`. Throws InputError.
void resolve_variables(System& system, MissingDerivativeSemantics semantics, SourcePool& sources,
                       DiagnosticNotes& notes);

}  // namespace reachflow::spaceex
