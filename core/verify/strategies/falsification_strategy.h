#pragma once

#include <memory>

#include "core/verify/strategy.h"

namespace reachflow {

/// Searches for a counterexample by simulation: within the horizon of the model, or within a
/// growing sequence of horizons if it has none.
std::unique_ptr<Strategy> make_falsification_strategy(const StrategyContext& context);

}  // namespace reachflow
