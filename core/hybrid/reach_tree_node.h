#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/model/automaton.h"
#include "core/numeric/interval.h"

namespace reachflow {

/// One visit of a set of runs to a mode. Together with its ancestors it forms a computation path.
struct ReachTreeNode {
  std::shared_ptr<const ReachTreeNode> parent;
  ModeId mode{};
  std::size_t index = 0;  ///< Unique within an exploration.
  std::int64_t jump_count = 0;
  int jump_number = 0;  ///< The jump from the parent.
  Interval jump_time;   ///< The jump's local time in the parent.
  Interval entry_time;  ///< Total elapsed time.
  /// Nodes whose sets were merged into this node's set.
  std::vector<std::shared_ptr<const ReachTreeNode>> merged_nodes;

  ReachTreeNode() = default;
  ReachTreeNode(const ReachTreeNode&) = default;
  ReachTreeNode& operator=(const ReachTreeNode&) = default;
  /// Releases the ancestors iteratively, because a path may be too long for recursion.
  ~ReachTreeNode() {
    while (parent && parent.use_count() == 1) parent = std::shared_ptr(parent->parent);
  }
};

using ReachTreeNodePtr = std::shared_ptr<const ReachTreeNode>;

}  // namespace reachflow
