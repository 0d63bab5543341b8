// Semantic analysis of ODE blocks and resets. Each function throws InputError on invalid input.
#pragma once

#include "core/model/system.h"
#include "parser/scope.h"

namespace reachflow {

/// `ode.scheme`, such as `poly`, restricts the right-hand sides. `scope` must allow primed
/// variables.
UpdateRelation check_equations(const Scope& scope, const System& system, const syntax::Ode& ode);
UpdateRelation check_reset(const Scope& scope, const System& system,
                           const syntax::Comparisons& reset);

}  // namespace reachflow
