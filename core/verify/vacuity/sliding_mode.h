// Where the runs of a model end by chattering between two modes, the physical system slides along
// the boundary between them.
#pragma once

#include <optional>

#include "core/model/model.h"
#include "core/simulate/chatter.h"

namespace reachflow {

/// Adds a mode whose flow is Filippov's convex combination of the flows of the two modes of
/// `chatter`, with the jumps and the unsafe sets of both. `model` must come from `flatten_network`.
/// Returns nullopt if the jumps reset a variable to a non-constant value, or if no single boundary
/// blocks the run.
std::optional<Model> add_sliding_mode(Model model, const ChatterCycle& chatter);

}  // namespace reachflow
