#pragma once

#include <vector>

#include "core/model/output_settings.h"
#include "core/model/solver_settings.h"
#include "core/model/specification.h"
#include "core/model/system.h"

namespace reachflow {

/// A checked model file. Copies share the network, its product and the unsafe set.
struct Model {
  System system;
  Specification specification;
  SolverSettings solver;
  OutputSettings output;

  /// Replaces the dynamics and the initial sets. The unsafe regions keep their component and
  /// location indices, so call `set_unsafe_regions` next if `network` renumbers those.
  void set_network(Network network, std::vector<InitialSet> initial_sets);
  /// Replaces the unsafe set. `regions` refers to the locations of `system.network`.
  void set_unsafe_regions(std::vector<UnsafeRegion> regions);

  /// Returns true for a linear hybrid automaton with an affine unsafe set.
  bool is_linear() const { return system.network->is_linear() && specification.is_affine(); }
};

}  // namespace reachflow
