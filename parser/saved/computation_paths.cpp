#include "parser/saved/computation_paths.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <tuple>

#include "parser/saved/segment_equations.h"

namespace reachflow {

std::deque<ReachTreeNodePtr> build_reach_tree_nodes(
    const std::vector<std::vector<syntax::PathStep>>& paths, const ModeTable& modes) {
  std::deque<ReachTreeNodePtr> nodes;
  std::map<std::tuple<const ReachTreeNode*, int, ModeId>, ReachTreeNodePtr> node_index;
  for (const std::vector<syntax::PathStep>& path : paths) {
    ReachTreeNodePtr parent;
    for (const syntax::PathStep& step : path) {
      ReachTreeNode node;
      node.mode = ModeId{modes[step.mode].second};
      if (parent && step.jump) {
        const std::string_view number = step.jump->get_text();
        std::from_chars(number.begin(), number.end(), node.jump_number);
        node.parent = parent;
        node.jump_count = parent->jump_count + 1;
        node.jump_time = enclose_literal(step.time);
        node.entry_time = parent->entry_time + node.jump_time;
      }
      ReachTreeNodePtr& stored_node = node_index[{parent.get(), node.jump_number, node.mode}];
      if (!stored_node)
        stored_node = nodes.emplace_back(std::make_shared<const ReachTreeNode>(node));
      parent = stored_node;
    }
  }
  // The paths are in depth-first order, so the nodes of each depth are already sorted.
  std::ranges::stable_sort(nodes, {},
                           [](const ReachTreeNodePtr& node) { return node->jump_count; });
  return nodes;
}

}  // namespace reachflow
