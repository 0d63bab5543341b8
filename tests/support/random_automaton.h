#pragma once

#include <cstdint>
#include <string>

namespace reachflow::testing {

/// Returns a small automaton with equality, interval, nonlinear and clock guards, invariants and
/// interval resets.
std::string make_random_automaton(std::uint64_t seed);

}  // namespace reachflow::testing
