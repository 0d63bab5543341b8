// An implementation of core/hybrid/heuristics/hints.h that returns random values. It is linked into
// its own test program in place of the real heuristics.
#pragma once

#include <cstdint>

namespace reachflow::testing {

/// Restarts the hints of the calling thread. Each number or index is then invalid (NaN, infinite,
/// negative or out of range) with `invalid_probability`, and otherwise of a plausible magnitude.
void seed_random_hints(std::uint64_t seed, double invalid_probability);

}  // namespace reachflow::testing
