#pragma once

#include "core/hybrid/exploration_result.h"
#include "core/hybrid/flowpipe_task.h"
#include "core/model/model.h"
#include "core/support/worker_pool.h"

namespace reachflow {

/// Passes to `sink` segments that cover every run within the horizon and the jump bound, unless the
/// exploration terminates early. Nodes are processed by increasing jump count, in an order that is
/// independent of the thread count.
ExplorationResult explore_reach_tree(const Model& model, const ExplorationLimits& limits,
                                     WorkerPool& workers, ExplorationSink& sink);

}  // namespace reachflow
