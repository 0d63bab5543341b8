// Bounded-time reachability on one grid (docs/regridding.md).
#pragma once

#include <expected>
#include <map>
#include <optional>
#include <vector>

#include "core/regrid/piece_propagator.h"

namespace reachflow::regrid {

/// Unless it has failed, it maintains this invariant for any grid: each run of the system is safe
/// until it ends or is in a pending piece at the tick of that piece.
class GridExploration {
 public:
  /// `system` must outlive this object. If `nominal_piece_count` is given, the tiles of `grid` are
  /// scaled down while there are fewer pieces than that, and up while there are more.
  GridExploration(const GridSystem& system, const Grid& grid,
                  std::optional<double> nominal_piece_count = std::nullopt);

  bool has_finished() const { return failure_ || has_proved_safety(); }
  /// True if no run reaches the unsafe set up to the horizon. The last step has checked
  /// the states at the horizon, and the jumps from them.
  bool has_proved_safety() const {
    return !failure_ && (pending_.empty() || pending_.begin()->first == horizon_ticks);
  }
  std::optional<GridFailure> get_failure() const { return failure_; }
  /// False only if no run takes more jumps than the model allows. Jumps are not counted.
  bool may_exceed_jump_bound() const { return system_.has_jump_bound && may_jump_; }

  /// Regrids and propagates the earliest pending pieces. Requires `!has_finished()`. The result
  /// does not depend on the thread count of `workers`.
  void advance_earliest_polytopes(const Deadline& deadline, WorkerPool& workers);

  const std::map<Tick, std::vector<TilePolytope>>& get_pending_polytopes() const {
    return pending_;
  }
  const PolytopeTemplate& get_template() const { return shape_; }
  std::size_t get_propagation_count() const { return propagation_count_; }
  /// An estimate of the microseconds spent so far, from counts of operations.
  double get_work() const;

 private:
  std::expected<std::vector<TilePolytope>, GridFailure> regrid_and_rescale(
      std::span<const TilePolytope> pieces, Tick tick, const Deadline& deadline,
      WorkerPool& workers);
  void set_tile_scale(double scale);
  /// Returns the tick after `tick` at which all pieces are next regridded together.
  Tick choose_period_end(std::span<const TilePolytope> pieces, Tick tick) const;
  void propagate_polytopes(std::span<const TilePolytope> pieces, Tick tick,
                           const Deadline& deadline, WorkerPool& workers);
  void record_propagation(PropagationResult propagation);

  const GridSystem& system_;
  Grid nominal_grid_;
  std::optional<double> nominal_piece_count_;
  double tile_scale_ = 1;
  Grid grid_;  ///< `nominal_grid_`, scaled by `tile_scale_`.
  PolytopeTemplate shape_;

  std::map<Tick, std::vector<TilePolytope>> pending_;
  Tick period_end_ = 0;
  bool may_jump_ = false;
  std::optional<GridFailure> failure_;
  std::size_t propagation_count_ = 0;
  double work_ = 0;
};

}  // namespace reachflow::regrid
