#pragma once

#include <optional>

#include "core/verify/strategy.h"

namespace reachflow {

/// The work for each phase of `search_counterexample_near_intersection`.
struct GuidedSearchBudget {
  WorkUnits gradient = 0;
  WorkUnits path = 0;
  WorkUnits descent = 0;
  WorkUnits mutation = 0;
};

/// Searches for a counterexample where a flowpipe intersects the unsafe set: by gradient descent at
/// `hints.times`, then among the runs along `hints.jump_numbers`, then among all runs.
std::optional<Counterexample> search_counterexample_near_intersection(
    const Model& model, const FalsificationHints& hints, const GuidedSearchBudget& budget,
    const Deadline& deadline);

}  // namespace reachflow
