#pragma once

#include <optional>

#include "core/flow/refinement_level.h"
#include "core/model/solver_settings.h"
#include "core/model/system.h"
#include "core/sets/constrained_image_set.h"

namespace reachflow {

/// Contains the initial set. Conversely, every ξ that satisfies the result's constraints denotes a
/// state of the initial set. nullopt proves that the set is empty.
std::optional<ConstrainedImageSet> enclose_initial_set(const System& system,
                                                       const SolverSettings& solver,
                                                       const InitialSet& set,
                                                       RefinementLevel refinement);

/// For each variable: its value if that is the same rational number throughout `set`, else nullopt.
std::vector<std::optional<Rational>> get_exact_values(const InitialSet& set);

}  // namespace reachflow
