#pragma once

#include <memory>

#include "core/verify/strategy.h"

namespace reachflow {

/// Gives no verdict, but a `ProvedBound` for a hard problem: it proves weaker properties, whose
/// unsafe sets are shrunk, each with a portfolio of its own.
std::unique_ptr<Strategy> make_bounding_strategy(const StrategyContext& context);

}  // namespace reachflow
