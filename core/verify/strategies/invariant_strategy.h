#pragma once

#include <memory>

#include "core/verify/strategy.h"

namespace reachflow {

/// Searches for an inductive invariant by `method`, until it fails or has done `max_work`.
std::unique_ptr<Strategy> make_invariant_strategy(const StrategyContext& context,
                                                  ProofMethod method,
                                                  const SchedulingParameters& allocation,
                                                  WorkUnits max_work = infinity);

// The following choose the allocation, and return null if the method does not suit the model.

/// Searches for an inductive invariant that is a union of polyhedra, or for an exact
/// counterexample.
std::unique_ptr<Strategy> make_polyhedral_strategy(const StrategyContext& context);

/// Searches for an inductive invariant that is a union of boxes, with the post operator of
/// `method`.
std::unique_ptr<Strategy> make_paving_strategy(const StrategyContext& context, ProofMethod method);

}  // namespace reachflow
