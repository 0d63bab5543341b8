#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "core/certificate/certificate.h"

namespace reachflow {

/// A binary space partition of one root box for each mode. The leaves are called tiles.
class Paving {
 public:
  using TileId = std::uint32_t;

  /// `make_root_box` is called on the first access to each mode.
  explicit Paving(std::function<Box(ModeId)> make_root_box)
      : make_root_box_(std::move(make_root_box)) {}

  /// From now on, the first visit to a tile bisects it down to `widths`.
  void set_target_widths(std::vector<double> widths) { target_widths_ = std::move(widths); }
  /// The next visit to the tile counts as its first.
  void mark_tile_unvisited(TileId id) { nodes_[id].is_visited = false; }

  /// The node count, which exceeds every TileId.
  std::size_t size() const { return nodes_.size(); }
  const StateCell& get_tile(TileId id) const { return nodes_[id].cell; }
  const Box& get_root_box(ModeId mode) { return get_tile(get_root(mode)).box; }

  /// Calls `visit` on tiles whose union contains `cell` ∩ root box. Skips tiles that share only
  /// boundary points with `cell`.
  void visit_tiles(const StateCell& cell, const std::function<void(TileId)>& visit);

  /// Returns false if the side along `axis` has no interior midpoint.
  bool bisect_tile(TileId id, std::size_t axis);
  /// Bisects along the axis that is widest relative to the target widths.
  bool bisect_tile(TileId id);

 private:
  struct PavingNode {
    StateCell cell;
    TileId first_child = 0;  ///< The second child follows it; 0 in a leaf.
    std::uint32_t axis = 0;
    bool is_visited = false;
  };

  TileId get_root(ModeId mode);
  void visit_subtree(TileId id, const Box& box, const std::function<void(TileId)>& visit);

  std::function<Box(ModeId)> make_root_box_;
  std::vector<double> target_widths_;
  std::map<ModeId, TileId> roots_;
  std::vector<PavingNode> nodes_;
};

}  // namespace reachflow
