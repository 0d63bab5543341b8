#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/model/model.h"
#include "core/sets/enclosure.h"

namespace reachflow {

/// Calls `step_callback` with each step of the flow map of a continuous model that is linear in its
/// variables. Parameter l of each set is x_l(0)/radii[l], and the set is valid for all initial
/// states with |x_l(0)| <= radii[l]. Returns true only if the steps reached time `until`, each had
/// length `step` or ended at the horizon, and `step_callback` never returned false.
bool compute_flow_map(
    const Model& model, std::span<const double> radii, double step, double until,
    const std::function<bool(const ConstrainedImageSet&, double length)>& step_callback);

}  // namespace reachflow
