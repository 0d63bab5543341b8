// A uniform grid, and the operation that cuts sets along it and joins the parts in each tile.
#pragma once

#include <cstdint>
#include <expected>
#include <span>
#include <vector>

#include "core/regrid/polytope_template.h"
#include "core/support/deadline.h"
#include "core/support/worker_pool.h"

namespace reachflow::regrid {

/// On axis j, tile k in [0, `tile_count`) starts at about origin[j] + k·tile_size[j]. A set that
/// leaves the tiles counts as divergent.
struct Grid {
  Vector origin{};
  Vector tile_size{};  ///< Positive on the axes of the system.
  int tile_count = 0;
};

enum class GridFailure : std::uint8_t {
  UnsafeIntersection,
  EnclosureFailed,  ///< Even for the shortest step.
  OutsideGrid,
  ResourceLimit,  ///< The pieces need too much memory, or the deadline has expired.
};

/// A set of states in one mode.
struct TilePolytope {
  std::size_t mode = 0;
  Polytope polytope;
};

struct RegriddedPieces {
  std::vector<TilePolytope> pieces;  ///< At most one per mode and tile, in the order of those.
  std::size_t support_count = 0;     ///< The number of linear programs solved.
};

/// The union of the result contains that of `pieces`.
std::expected<RegriddedPieces, GridFailure> regrid_polytopes(std::span<const TilePolytope> pieces,
                                                             const Grid& grid,
                                                             const PolytopeTemplate& shape,
                                                             const Deadline& deadline,
                                                             WorkerPool& workers);

}  // namespace reachflow::regrid
