// Encloses the states at which runs take a jump, as Taylor models in the parameters ξ of the
// flowpipe. docs/jumps.md has the proof.
#pragma once

#include <optional>

#include "core/hybrid/time_map.h"

namespace reachflow {

/// A set of states at the local time `time`.
struct TimePointSet {
  ConstrainedImageSet set;
  double time;
};

/// Runs that take a jump, if at all, at most `window` after `start`.
struct CrossingProblem {
  const CompiledMode& mode;
  RefinementLevel refinement;
  double horizon;
  TimePointSet start;
  double window;
  /// An earlier time-point set with the same parameters ξ. Integrating from it reduces the
  /// remainder of the Poincaré map for wide sets.
  std::optional<TimePointSet> earlier_set;
};

/// Contains the derivative of every solution, at all times within ±`time` of a state in `box`.
/// nullopt if no a priori enclosure was validated.
std::optional<Box> enclose_velocities(const Tape& dynamics, const Box& box, double time);

/// Contains the Lie derivative of `surface` over `states`.
Interval enclose_lie_derivative(const GuardSurface& surface, const Enclosure& states);

/// Contains the states at the jump, which satisfy the constraint of `surface`. If `is_thick`, a new
/// parameter ranges over the constraint's interval. `rate` must contain the Lie derivative of
/// `surface` along every run from `problem.start` to its jump. nullopt means that the method
/// failed.
std::optional<ConstrainedImageSet> enclose_poincare_map(const CrossingProblem& problem,
                                                        const GuardSurface& surface, Interval rate,
                                                        bool is_thick);

/// Contains every state of the runs over the time window. Unless the window is negligible, a new
/// parameter ranges over it.
std::optional<ConstrainedImageSet> enclose_time_window(const CrossingProblem& problem);

}  // namespace reachflow
