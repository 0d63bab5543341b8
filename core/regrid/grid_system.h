// A hybrid system, projected onto the few variables that need an axis of the grid.
#pragma once

#include <bitset>
#include <optional>
#include <vector>

#include "core/model/model.h"
#include "core/regrid/tape_relaxation.h"
#include "core/sets/constraint_set.h"

namespace reachflow::regrid {

using AxisSet = std::bitset<max_dimension>;

struct GridJump {
  std::size_t target;   ///< An index of `GridSystem::modes`.
  ConstraintSet guard;  ///< Includes the invariant of the source mode.
  AxisSet reset_axes;
  std::optional<RelaxableTape> reset;  ///< nullopt if `reset_axes` is empty.
};

struct GridMode {
  ModeId id;
  RelaxableTape flow;
  ConstraintSet invariant;
  std::vector<ConstraintSet> unsafe_regions;
  std::vector<GridJump> jumps;
};

/// The states in `box` that satisfy `constraints`.
struct GridInitialSet {
  std::size_t mode;
  TimedBox box;
  ConstraintSet constraints;
};

/// The projection of each run of the model, up to the horizon, is a run of this system, and is
/// unsafe if the run is. This system has no jump bound.
///
/// Two kinds of variable have no axis: those outside the cone of influence, and clocks, which are
/// affine functions of the elapsed time along every run.
struct GridSystem {
  std::vector<int> variables;  ///< By axis: its variable in the model.
  std::vector<GridMode> modes;
  std::vector<GridInitialSet> initial_sets;
  double horizon = 0;           ///< An upper bound on that of the model; positive.
  bool has_jump_bound = false;  ///< Whether the model has one.

  int get_dimension() const { return static_cast<int>(variables.size()); }
  /// Returns the normals of the affine invariants, guards and unsafe regions.
  std::vector<Vector> list_constraint_normals() const;
};

/// Returns nullopt unless `model` has ODEs, a horizon, no urgency, a moderate number of modes, and
/// from 1 to `max_dimension` variables that need an axis.
std::optional<GridSystem> make_grid_system(const Model& model);

}  // namespace reachflow::regrid
