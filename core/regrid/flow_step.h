// One validated time step of a differential inclusion, and linear bounds through it.
#pragma once

#include <optional>
#include <span>

#include "core/regrid/grid_system.h"

namespace reachflow::regrid {

/// Describes the runs of one mode that start in a box, for as long as they stay in the mode and at
/// most for the duration of the step.
class FlowStep {
 public:
  /// The time side of `start` must contain the times of the whole step. `velocity_estimate` affects
  /// only the tightness. Returns nullopt if no a priori enclosure is found.
  static std::optional<FlowStep> validate_step(const GridMode& mode, const TimedBox& start,
                                               double duration, CenteredBox velocity_estimate,
                                               TapeRelaxer& relaxer);

  /// Contains the states of the runs.
  const TimedBox& get_tube() const { return tube_; }
  /// Holds for the derivatives of the runs, almost everywhere.
  const Relaxation& get_relaxation() const { return relaxation_; }
  const CenteredBox& get_velocity() const { return relaxation_.image; }

  /// Replaces each of `bounds` by one whose value at the start of a run is at least the original
  /// value at the end of the step, for each run that stays in the mode until then.
  void run_back_substitution(std::span<LinearBound> bounds) const;

 private:
  FlowStep(double duration, const TimedBox& tube, const Relaxation& relaxation);

  template <int Dimension>
  void substitute_bounds(std::span<LinearBound> bounds) const;

  double duration_;
  TimedBox tube_;
  Relaxation relaxation_;
  /// By axis: the magnitude of the terms of `run_back_substitution` per unit of the adjoint.
  Vector rounding_weights_{};
};

}  // namespace reachflow::regrid
