// The output of an exploration: flowpipe segments, grouped by reach tree node.
#pragma once

#include <memory>
#include <vector>

#include "core/hybrid/flowpipe_segment.h"

namespace reachflow {

struct JumpAttempt {
  ModeId target{};
  bool is_taken = false;
};

/// The outgoing jumps of a finished node.
struct NodeSummary {
  std::vector<JumpAttempt> attempts;
  bool is_at_jump_bound = false;
};

/// Receives each segment of one node as soon as it is validated.
class NodeSink {
 public:
  virtual ~NodeSink() = default;

  /// The sinks of different nodes may be called concurrently.
  virtual void add_segment(const FlowpipeSegment& segment) = 0;
  /// Called sequentially and in a deterministic order, and only for nodes with at least one
  /// segment.
  virtual void close_node(const NodeSummary& summary) = 0;
  /// Returning true terminates the exploration early.
  virtual bool is_abort_requested() const { return false; }
};

class ExplorationSink {
 public:
  virtual ~ExplorationSink() = default;

  virtual std::unique_ptr<NodeSink> open_node(const ReachTreeNodePtr& node) = 0;
  /// True if the sink needs `FlowpipeSegment::safety` even where the verdict does not.
  virtual bool is_safety_status_required() const { return false; }
};

}  // namespace reachflow
