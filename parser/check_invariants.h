#pragma once

#include <span>

#include "core/model/system.h"
#include "parser/syntax.h"

namespace reachflow {

/// Throws InputError for a mode whose invariant equates a variable without an ODE to a variable
/// that changes. Such an equation resembles a definition, but the variable would stay constant and
/// block time. `bodies` holds the syntax of each component of `network`.
void reject_implicit_definitions(const System& system, const Network& network,
                                 std::span<const syntax::AutomatonBody* const> bodies);

}  // namespace reachflow
