#pragma once

#include "core/model/automaton.h"

namespace reachflow {

/// True proves that no point satisfies `constraints`. The work is bounded, so false means only that
/// no proof was found.
bool is_provably_empty(const Conjunction& constraints);

}  // namespace reachflow
