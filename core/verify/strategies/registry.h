#pragma once

#include <vector>

#include "core/verify/portfolio.h"

namespace reachflow {

/// Returns the factories of the strategies that `command` uses, in order of priority. Those of
/// `Verify` include those of `Plain`.
std::vector<StrategyFactory> list_strategy_factories(PortfolioConfiguration::Command command);

}  // namespace reachflow
