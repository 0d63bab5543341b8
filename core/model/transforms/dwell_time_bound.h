// `local time T` bounds the duration of each visit to a mode. It is encoded in the network as a
// hidden clock with derivative 1, the invariant clock <= T, and a reset to 0 on every edge, so
// engines need no special case for it.
#pragma once

#include "core/model/model.h"

namespace reachflow {

/// Encodes `local_horizon` in the network of `model`. Does nothing if the system has no
/// `dwell_clock`.
void add_dwell_time_bound(Model& model);

/// Returns the network of `system` without the equations and the invariant of `dwell_clock`.
Network strip_dwell_time_bound(const System& system);

/// Returns true if `constraint` is the invariant that `add_dwell_time_bound` adds.
bool is_dwell_time_bound(const System& system, const Constraint& constraint);

}  // namespace reachflow
