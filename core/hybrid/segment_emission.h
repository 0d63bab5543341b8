// The parts of stepping a flowpipe that need no restart from its sets.
#pragma once

#include <cstddef>
#include <optional>

#include "core/hybrid/flowpipe_task.h"

namespace reachflow {

/// Reports the progress after a step of `flowpipe`, which belongs to `node` and has produced
/// `segment_count` segments. Returns a termination if the sink or a resource limit requires one.
std::optional<EarlyTermination> check_step_limits(const SupportFlowpipe& flowpipe,
                                                  const ReachTreeNode& node,
                                                  const ExplorationLimits& limits,
                                                  const NodeSink& sink, std::size_t segment_count);

/// Returns a termination if the integration of `flowpipe` has failed.
std::optional<EarlyTermination> check_integration_failure(const SupportFlowpipe& flowpipe,
                                                          const ReachTreeNode& node,
                                                          const Deadline& deadline);

/// Passes the segments of `flowpipe` up to the horizon to `sink`. The mode of `node` must have no
/// invariant, no urgency and no jumps.
FlowpipeTaskResult emit_segments(ImageSetFlowpipe& flowpipe, const ReachTreeNode& node,
                                 const ExplorationBounds& bounds, NodeSink& sink);

}  // namespace reachflow
