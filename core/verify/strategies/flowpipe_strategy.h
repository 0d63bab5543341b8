#pragma once

#include <memory>

#include "core/verify/strategy.h"

namespace reachflow {

/// Computes the flowpipe of all initial sets with the settings that the model file gives, repeats
/// it at higher refinement levels while that helps, and then searches briefly for a counterexample.
std::unique_ptr<Strategy> make_flowpipe_strategy(const StrategyContext& context);

}  // namespace reachflow
