#include "core/invariant/paving.h"

#include <algorithm>
#include <utility>

#include "core/certificate/box_cover.h"

namespace reachflow {

Paving::TileId Paving::get_root(ModeId mode) {
  const auto [entry, inserted] = roots_.try_emplace(mode, static_cast<TileId>(nodes_.size()));
  if (inserted) nodes_.push_back({{mode, make_root_box_(mode)}});
  return entry->second;
}

void Paving::visit_tiles(const StateCell& cell, const std::function<void(TileId)>& visit) {
  visit_subtree(get_root(cell.mode), cell.box, visit);
}

void Paving::visit_subtree(TileId id, const Box& box, const std::function<void(TileId)>& visit) {
  const auto has_target_width = [&] {
    return std::ranges::equal(get_tile(id).box, target_widths_, std::less_equal<>(),
                              &Interval::get_width);
  };
  if (nodes_[id].first_child == 0 &&
      (std::exchange(nodes_[id].is_visited, true) || has_target_width() || !bisect_tile(id)))
    return visit(id);
  const TileId first_child = nodes_[id].first_child;
  const Interval& side = box[nodes_[id].axis];
  const double midpoint = get_tile(first_child).box[nodes_[id].axis].get_upper();
  if (side.get_lower() < midpoint || side.get_upper() <= midpoint)
    visit_subtree(first_child, box, visit);
  if (side.get_upper() > midpoint) visit_subtree(first_child + 1, box, visit);
}

bool Paving::bisect_tile(TileId id) {
  return bisect_tile(id, find_widest_axis(get_tile(id).box, target_widths_));
}

bool Paving::bisect_tile(TileId id, std::size_t axis) {
  const StateCell parent = get_tile(id);
  const Interval side = parent.box[axis];
  if (!(side.get_lower() < side.get_midpoint() && side.get_midpoint() < side.get_upper()))
    return false;
  nodes_[id].first_child = static_cast<TileId>(nodes_.size());
  nodes_[id].axis = static_cast<std::uint32_t>(axis);
  for (Box& half : bisect_box(parent.box, axis)) nodes_.push_back({{parent.mode, std::move(half)}});
  return true;
}

}  // namespace reachflow
