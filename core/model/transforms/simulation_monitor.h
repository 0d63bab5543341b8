#pragma once

#include <vector>

#include "core/model/specification.h"
#include "core/model/system.h"

namespace reachflow {

/// The product of a concrete component and an abstraction that matches each of its transitions.
/// Only the concrete component updates the variables that other components read.
struct SimulationMonitor {
  Component component;
  /// The states in which the abstraction cannot match, with `component` as component 0.
  std::vector<UnsafeRegion> violations;
  std::size_t abstract_location_count = 0;

  std::size_t get_location_index(std::size_t concrete, std::size_t abstract) const {
    return concrete * abstract_location_count + abstract;
  }
};

/// Returns the monitor for the first abstraction of `system`. Throws UnsupportedAbstractionError.
SimulationMonitor make_simulation_monitor(const System& system, const Specification& specification);

}  // namespace reachflow
