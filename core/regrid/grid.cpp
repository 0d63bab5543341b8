#include "core/regrid/grid.h"

#include <algorithm>
#include <atomic>
#include <compare>
#include <optional>
#include <utility>

#include "core/regrid/batches.h"
#include "core/regrid/heuristics/hints.h"

namespace reachflow::regrid {
namespace {

using TileIndex = std::array<int, max_dimension>;

/// A piece whose bounding box intersects a tile.
struct TileEntry {
  std::uint32_t mode;
  TileIndex tile;
  float
      distance;  ///< Between their centers. A near piece makes most bounds of the others needless.
  std::uint32_t piece;

  auto operator<=>(const TileEntry&) const = default;
  bool has_same_tile(const TileEntry& other) const {
    return mode == other.mode && tile == other.tile;
  }
};

/// Adjacent tiles share this computed boundary, so its rounding leaves no gap between them.
double get_tile_boundary(const Grid& grid, int axis, int index) {
  return grid.origin[axis] + index * grid.tile_size[axis];
}

/// Returns the first and the last of the tiles that cover `side`; nullopt if it leaves the grid.
std::optional<std::pair<int, int>> find_tile_range(const Grid& grid, int axis,
                                                   const Interval& side) {
  const double position = (side.get_lower() - grid.origin[axis]) / grid.tile_size[axis];
  if (!(position >= 0 && position < grid.tile_count)) return std::nullopt;
  int first = static_cast<int>(position);
  while (first >= 0 && get_tile_boundary(grid, axis, first) > side.get_lower()) --first;
  int last = first;
  while (last < grid.tile_count && get_tile_boundary(grid, axis, last + 1) < side.get_upper())
    ++last;
  if (first < 0 || last == grid.tile_count) return std::nullopt;
  return std::pair(first, last);
}

/// Appends a copy of `entry` for each tile that `box` intersects.
std::expected<void, GridFailure> append_entries(std::vector<TileEntry>& entries,
                                                const TileEntry& entry, const TimedBox& box,
                                                const Grid& grid, int dimension) {
  const std::size_t begin = entries.size();
  entries.push_back(entry);
  for (int axis = 0; axis < dimension; ++axis) {
    const auto range = find_tile_range(grid, axis, box[axis]);
    if (!range) return std::unexpected(GridFailure::OutsideGrid);
    const auto [first, last] = *range;
    const std::size_t end = entries.size();
    if (end + (end - begin) * (last - first) > max_tile_entry_count)
      return std::unexpected(GridFailure::ResourceLimit);
    const double center = (box[axis].get_midpoint() - grid.origin[axis]) / grid.tile_size[axis];
    for (std::size_t i = begin; i < end; ++i) {
      const TileEntry original = entries[i];
      for (int index = first; index <= last; ++index) {
        TileEntry& copy = index == first ? entries[i] : entries.emplace_back(original);
        copy.tile[axis] = index;
        copy.distance += static_cast<float>(std::abs(index + 0.5 - center));
      }
    }
  }
  return {};
}

/// Joins the parts of pieces that lie in one tile.
class TileJoiner {
 public:
  TileJoiner(const Grid& grid, const PolytopeTemplate& shape) : grid_(grid), shape_(shape) {}

  /// Contains the intersections of the tile with the pieces of `entries`, which must have the same
  /// tile. A result without offsets is the empty set.
  Polytope join_entries(std::span<const TileEntry> entries, std::span<const TilePolytope> pieces) {
    Polytope joined(shape_.get_normals().size(), -infinity);
    bool is_empty = true;
    for (const TileEntry& entry : entries) {
      if (clip_polytope_to_tile(pieces[entry.piece].polytope, entry.tile) && extend_join(joined))
        is_empty = false;
    }
    return is_empty ? Polytope() : joined;
  }

  std::size_t get_support_count() const { return support_count_; }

 private:
  /// Sets `part_` to a superset of the part of `polytope` in `tile`. False proves that it is empty.
  bool clip_polytope_to_tile(const Polytope& polytope, const TileIndex& tile) {
    part_ = polytope;
    for (int j = 0; j < shape_.get_dimension(); ++j) {
      part_[2 * j] = std::min(part_[2 * j], get_tile_boundary(grid_, j, tile[j] + 1));
      part_[2 * j + 1] = std::min(part_[2 * j + 1], -get_tile_boundary(grid_, j, tile[j]));
    }
    const std::optional<TimedBox> box = shape_.get_bounding_box(part_, 0);
    if (box) part_box_ = make_centered_box(*box);
    return box.has_value();
  }

  /// Raises the offsets of `joined` until it contains `part_`. False proves that `part_` is empty.
  bool extend_join(Polytope& joined) {
    const std::span<const Vector> normals = shape_.get_normals();
    for (std::size_t row = 0; row < normals.size(); ++row) {
      if (part_[row] <= joined[row]) continue;
      const double loose_bound = std::min(part_[row], bound_box_support(part_box_, normals[row]));
      if (loose_bound <= joined[row]) continue;
      // A row that is nearly as high as the loose bound gains little from a linear program.
      if (loose_bound <= joined[row] + join_tolerance * shape_.get_row_scale(row)) {
        joined[row] = loose_bound;
        continue;
      }
      ++support_count_;
      const double bound = shape_.bound_support(part_, normals[row], joined[row]);
      if (bound == -infinity) return false;
      joined[row] = std::max(joined[row], std::min(loose_bound, bound));
    }
    return true;
  }

  const Grid& grid_;
  const PolytopeTemplate& shape_;
  Polytope part_;
  CenteredBox part_box_;
  std::size_t support_count_ = 0;
};

}  // namespace

std::expected<RegriddedPieces, GridFailure> regrid_polytopes(std::span<const TilePolytope> pieces,
                                                             const Grid& grid,
                                                             const PolytopeTemplate& shape,
                                                             const Deadline& deadline,
                                                             WorkerPool& workers) {
  std::vector<TileEntry> entries;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const std::optional<TimedBox> box = shape.get_bounding_box(pieces[i].polytope, 0);
    const TileEntry entry{
        static_cast<std::uint32_t>(pieces[i].mode), {}, 0, static_cast<std::uint32_t>(i)};
    if (!box) continue;
    if (const auto appended = append_entries(entries, entry, *box, grid, shape.get_dimension());
        !appended)
      return std::unexpected(appended.error());
  }
  std::ranges::sort(entries);
  std::vector<std::span<const TileEntry>> tiles;
  for (std::size_t begin = 0, end = 0; begin < entries.size(); begin = end) {
    while (end < entries.size() && entries[end].has_same_tile(entries[begin])) ++end;
    tiles.emplace_back(&entries[begin], end - begin);
  }
  if (tiles.size() > max_piece_count) return std::unexpected(GridFailure::ResourceLimit);

  std::vector<TilePolytope> joined(tiles.size());
  std::atomic<std::size_t> support_count = 0;
  const auto join_tiles = [&](std::size_t begin, std::size_t end) {
    TileJoiner join(grid, shape);
    for (std::size_t i = begin; i < end; ++i)
      joined[i] = {tiles[i].front().mode, join.join_entries(tiles[i], pieces)};
    support_count += join.get_support_count();
  };
  if (!run_batches(tiles.size(), deadline, workers, join_tiles))
    return std::unexpected(GridFailure::ResourceLimit);
  std::erase_if(joined, [](const TilePolytope& piece) { return piece.polytope.empty(); });
  return RegriddedPieces{std::move(joined), support_count};
}

}  // namespace reachflow::regrid
