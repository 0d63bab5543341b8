#pragma once

#include "parser/spaceex/system.h"

namespace reachflow::spaceex {

/// Removes the primes of constants, and all unreferenced variables. A constant with the same value
/// in all initial sets moves to `system.parameters`; the others remain state variables. A constant
/// in `overridden_values` takes that value, and also moves if it has the same range in all initial
/// sets. Throws InputError.
void resolve_constants(System& system, const ReplacementMap& overridden_values,
                       SourcePool& sources);

/// Gives each constant that remains a state variable the derivative 0, in the first instance.
void add_constant_derivatives(System& system, SourcePool& sources);

}  // namespace reachflow::spaceex
