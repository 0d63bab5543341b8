// SpaceEx's semantics, applied directly to a network. It shares no code with the reader.
#pragma once

#include "tests/support/spaceex_network.h"

namespace reachflow::testing::sx {

struct NetworkState {
  std::vector<int> locations;  ///< By component.
  Valuation values;            ///< Of the variables that have a derivative.
  double time = 0;
  int jump_count = 0;
};

/// Returns the states at integer times of all runs with integer delays. Inputs are sampled from
/// `seed`.
std::vector<NetworkState> simulate_network(const Network& network, std::uint64_t seed);

}  // namespace reachflow::testing::sx
