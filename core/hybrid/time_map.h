#pragma once

#include <functional>
#include <optional>

#include "core/flow/flowpipe.h"
#include "core/hybrid/compiled_mode.h"

namespace reachflow {

/// The time map of a mode's ODE: advances each run of a set by a duration that may depend on ξ,
/// ignoring the invariant. The parameters ξ and the constraints of the set keep denoting the same
/// runs. nullopt means that validation failed or exceeded the step limit.
class TimeMap {
 public:
  /// Called after each step; returning false aborts the integration. Local time ranges over [0, 1].
  using StepCallback = std::function<bool(const Flowpipe&)>;

  TimeMap(const CompiledMode& mode, RefinementLevel refinement, double horizon)
      : mode_(mode), refinement_{refinement.level}, horizon_(horizon) {}

  /// `duration` must be a multiple of the horizon's time quantum.
  std::optional<ConstrainedImageSet> integrate_set_for_duration(const ConstrainedImageSet& start,
                                                                double duration) const;

  /// Advances each run by exactly the value of the polynomial part of `durations` at its ξ,
  /// backward if that value is negative.
  std::optional<ConstrainedImageSet> integrate_set_for_variable_duration(
      const ConstrainedImageSet& start, const TaylorModel& durations,
      const StepCallback& step_callback) const;

 private:
  std::optional<ConstrainedImageSet> integrate_set(const CompiledDynamics& dynamics,
                                                   const ConstrainedImageSet& start, double horizon,
                                                   double duration,
                                                   const StepCallback& step_callback) const;

  const CompiledMode& mode_;
  RefinementLevel refinement_;
  double horizon_;
};

}  // namespace reachflow
