#pragma once

#include <optional>

#include "core/model/model.h"
#include "core/simulate/decision_variables.h"
#include "core/verify/checkers/diagnosis.h"

namespace reachflow {

/// Describes the closest approach of `nearest_run` to the unsafe set, or without one, of the best
/// run of a short search. Returns nullopt if no such run enters a mode with an unsafe region.
/// `model` must have a horizon and no relations. The work is bounded.
std::optional<SimulatedApproach> estimate_closest_approach(
    const Model& model, const std::optional<DecisionVariables::DecisionAssignment>& nearest_run);

/// True if some simulated runs of `model` continue past `time`, and none fails to integrate.
/// `model` must have a horizon and no relations. The work is bounded.
bool has_bounded_simulations(const Model& model, double time);

}  // namespace reachflow
