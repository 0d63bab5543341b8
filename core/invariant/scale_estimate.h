#pragma once

#include <vector>

#include "core/model/model.h"

namespace reachflow {

/// The scales of a model, estimated from its invariants and a few simulations. No proof relies on
/// them.
struct ScaleEstimate {
  double time_scale = 1;        ///< Time in which the fastest variable crosses its extent.
  std::vector<double> extents;  ///< By variable; positive.
  Box estimated_bounds;         ///< Finite; expected to contain every run with a margin.

  /// `model` must outlive this object.
  explicit ScaleEstimate(const Model& model);

  /// Returns `estimated_bounds`, contracted by the invariant of `mode`.
  Box get_mode_bounds(ModeId mode) const;

  /// Returns a horizon that is long enough to show the typical behavior of runs.
  double get_simulation_horizon() const;

 private:
  const System& system_;
};

/// Returns, by variable, the hull of the initial sets and of a few simulated runs. Requires a model
/// with a horizon that is not relational.
Box estimate_run_ranges(const Model& model);

}  // namespace reachflow
