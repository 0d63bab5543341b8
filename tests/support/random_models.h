#pragma once

#include <cstdint>
#include <string>

namespace reachflow::testing {

/// Returns a model with a horizon, a variable x and no unsafe set. Consecutive seeds cycle through
/// nonlinear and linear ODEs, maps, automata with and without urgent jumps, networks of linear
/// automata with and without an abstraction, and the models of degenerate_models.h.
std::string make_random_model(std::uint64_t seed);

/// Returns the value of REACHFLOW_RANDOM_MODELS, or `default_count` if that variable is not set.
int get_random_model_count(int default_count);

}  // namespace reachflow::testing
