// The distance of a simulated trace from one region of the unsafe set.
#pragma once

#include <utility>

#include "core/simulate/simulated_mode.h"

namespace reachflow {

/// Returns the minimum violation of `region` along `trace`, and its time. The three lowest local
/// minima of the samples are refined.
std::pair<double, double> find_min_violation(SimulatedMode& mode, const SimulationTrace& trace,
                                             EventFunctions& region);

/// True if the state at `time`, whose violation is `distance`, may be in `region`.
bool may_be_in_region(SimulatedMode& mode, const SimulationTrace& trace, EventFunctions& region,
                      double distance, double time);

}  // namespace reachflow
