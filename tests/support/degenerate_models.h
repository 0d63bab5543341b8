// Random models with degenerate cases that generic models lack. These cases trigger the reductions
// that discard sets, jumps and constraints. Each model has x as its first variable, a horizon and
// no unsafe set.
#pragma once

#include <cstdint>
#include <string>

namespace reachflow::testing {

/// Zero-time jumps from an initial set so wide that the first step splits it. Some jumps change a
/// counter, on which x may depend.
std::string make_zero_time_model(std::uint64_t seed);

/// An urgent guard whose function may have a pole on the trajectory.
std::string make_pole_model(std::uint64_t seed);

/// An initial set with up to 24 constraints, any of which may be the active one.
std::string make_constrained_initial_set_model(std::uint64_t seed);

/// A plant that controls x, and an abstraction that may read x although the concrete controller
/// does not.
std::string make_abstraction_model(std::uint64_t seed);

/// Linear automata with constants from a small grid, so that runs stay on the boundaries of strict,
/// closed and urgent guards. Some coefficients have thousands of digits.
std::string make_grid_network(std::uint64_t seed);

}  // namespace reachflow::testing
