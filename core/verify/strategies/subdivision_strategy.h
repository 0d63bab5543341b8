#pragma once

#include <memory>

#include "core/verify/strategy.h"

namespace reachflow {

/// Branch-and-bound over the initial sets, with a flowpipe as the bound for each part.
std::unique_ptr<Strategy> make_subdivision_strategy(const StrategyContext& context);

}  // namespace reachflow
