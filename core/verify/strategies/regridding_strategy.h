#pragma once

#include <memory>

#include "core/verify/strategy.h"

namespace reachflow {

/// Reachability on successively finer grids, for models with few variables (docs/regridding.md).
std::unique_ptr<Strategy> make_regridding_strategy(const StrategyContext& context);

}  // namespace reachflow
