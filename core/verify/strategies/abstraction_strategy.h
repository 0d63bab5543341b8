#pragma once

#include <memory>

#include "core/verify/strategy.h"

namespace reachflow {

/// Proves that each abstraction of the model simulates its component, and then that the model is
/// safe with the abstractions substituted. Each of these problems has a portfolio of its own.
std::unique_ptr<Strategy> make_abstraction_strategy(const StrategyContext& context);

}  // namespace reachflow
