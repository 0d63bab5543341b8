#pragma once

#include <deque>
#include <vector>

#include "core/hybrid/exploration_sink.h"
#include "parser/mode_table.h"

namespace reachflow {

/// Returns the reach tree nodes described by the `computation paths` of a Flow* file, in
/// breadth-first order, which is the order of its flowpipes.
std::deque<ReachTreeNodePtr> build_reach_tree_nodes(
    const std::vector<std::vector<syntax::PathStep>>& paths, const ModeTable& modes);

}  // namespace reachflow
