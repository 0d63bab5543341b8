#pragma once

#include <memory>

#include "core/verify/strategy.h"

namespace reachflow {

/// Branch-and-bound over the initial sets and the step size of a continuous or time-triggered
/// system, with back-substitution as the bound for each part.
std::unique_ptr<Strategy> make_backward_strategy(const StrategyContext& context);

}  // namespace reachflow
