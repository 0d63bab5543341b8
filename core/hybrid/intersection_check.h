#pragma once

#include <optional>

#include "core/hybrid/flowpipe_segment.h"
#include "core/sets/enclosure.h"

namespace reachflow {

struct IntersectionResult {
  SafetyStatus safety = SafetyStatus::Safe;
  /// If `Unsafe`: contains the variables and the elapsed time of a run in the constraint set.
  Box witness;
  /// Unless `Safe`: estimates of the time and the depth of the intersection.
  double time = 0;
  double depth = -infinity;
};

/// `Safe` proves that `states` is disjoint from `constraint_set`. `Unsafe` proves that a run is in
/// `constraint_set`.
IntersectionResult check_intersection(const Enclosure& states, const ConstraintSet& constraint_set);

}  // namespace reachflow
