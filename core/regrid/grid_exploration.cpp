#include "core/regrid/grid_exploration.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "core/regrid/batches.h"
#include "core/regrid/heuristics/hints.h"
#include "core/support/precondition.h"

namespace reachflow::regrid {

GridExploration::GridExploration(const GridSystem& system, const Grid& grid,
                                 std::optional<double> nominal_piece_count)
    : system_(system),
      nominal_grid_(grid),
      nominal_piece_count_(nominal_piece_count),
      grid_(grid),
      shape_(system.get_dimension(), grid.tile_size, system.list_constraint_normals()) {
  for (const GridInitialSet& set : system.initial_sets) {
    if (std::optional<Polytope> states =
            shape_.intersect_constraints(shape_.make_polytope(set.box), 0, set.constraints))
      pending_[0].push_back({set.mode, std::move(*states)});
  }
}

double GridExploration::get_work() const {
  return work_ * suggest_work_factor(system_.get_dimension());
}

Tick GridExploration::choose_period_end(std::span<const TilePolytope> pieces, Tick tick) const {
  PiecePropagator propagator(system_, grid_, shape_);
  std::vector<double> step_sizes;
  for (std::size_t i = 0; i < pieces.size(); i += pieces.size() / period_sample_count + 1)
    step_sizes.push_back(propagator.estimate_step_size(pieces[i], tick));
  const Tick period = round_time_to_ticks(system_, suggest_period(step_sizes));
  return (tick / period + 1) * period;
}

void GridExploration::set_tile_scale(double scale) {
  tile_scale_ = scale;
  grid_.tile_size = {};
  add_scaled_vector(grid_.tile_size, scale, nominal_grid_.tile_size);
  grid_.tile_count = static_cast<int>(std::ceil(nominal_grid_.tile_count / scale));
  shape_.set_tile_size(grid_.tile_size);
}

std::expected<std::vector<TilePolytope>, GridFailure> GridExploration::regrid_and_rescale(
    std::span<const TilePolytope> pieces, Tick tick, const Deadline& deadline,
    WorkerPool& workers) {
  // Within a period, `pieces` are only some of those that exist.
  const bool may_rescale = nominal_piece_count_ && tick >= period_end_;
  for (int attempt = 0;; ++attempt) {
    auto regridded = regrid_polytopes(pieces, grid_, shape_, deadline, workers);
    if (!regridded) return std::unexpected(regridded.error());
    work_ += work_per_piece + work_per_support * static_cast<double>(regridded->support_count);
    if (!may_rescale || attempt == max_rescale_count) return std::move(regridded->pieces);
    const double scale = suggest_tile_scale(
        tile_scale_, static_cast<double>(regridded->pieces.size()) / *nominal_piece_count_,
        shape_.get_dimension());
    if (scale == tile_scale_) return std::move(regridded->pieces);
    set_tile_scale(scale);
  }
}

void GridExploration::advance_earliest_polytopes(const Deadline& deadline, WorkerPool& workers) {
  REACHFLOW_EXPECTS(!has_finished());
  const Tick tick = pending_.begin()->first;
  const auto regridded =
      regrid_and_rescale(pending_.extract(pending_.begin()).mapped(), tick, deadline, workers);
  if (!regridded) {
    failure_ = regridded.error();
    return;
  }
  std::span<const TilePolytope> pieces = *regridded;
  if (tick >= period_end_) period_end_ = choose_period_end(pieces, tick);
  while (!pieces.empty() && !failure_) {
    const std::size_t count = std::min(pieces.size(), max_parallel_piece_count);
    propagate_polytopes(pieces.first(count), tick, deadline, workers);
    pieces = pieces.subspan(count);
  }
}

void GridExploration::propagate_polytopes(std::span<const TilePolytope> pieces, Tick tick,
                                          const Deadline& deadline, WorkerPool& workers) {
  std::vector<PropagationResult> propagations(pieces.size());
  // An integer, so that the sum does not depend on the order of the batches.
  std::atomic<std::uint64_t> propagation_work = 0;
  const auto propagate_batch = [&](std::size_t begin, std::size_t end) {
    PiecePropagator propagator(system_, grid_, shape_);
    for (std::size_t i = begin; i < end; ++i)
      propagations[i] = propagator.propagate_polytope(pieces[i], tick, period_end_);
    propagation_work += static_cast<std::uint64_t>(propagator.get_work());
  };
  const bool is_complete = run_batches(pieces.size(), deadline, workers, propagate_batch);
  for (PropagationResult& propagation : propagations) record_propagation(std::move(propagation));
  propagation_count_ += pieces.size();
  work_ +=
      static_cast<double>(propagation_work) + work_per_piece * static_cast<double>(pieces.size());

  std::size_t pending_count = 0;
  for (const auto& [pending_tick, pending] : pending_) pending_count += pending.size();
  if (!is_complete || pending_count > max_piece_count) failure_ = GridFailure::ResourceLimit;
}

void GridExploration::record_propagation(PropagationResult propagation) {
  if (!failure_) failure_ = propagation.failure;
  may_jump_ = may_jump_ || propagation.may_jump;
  for (TimedTilePolytope& successor : propagation.successors)
    pending_[successor.tick].push_back(std::move(successor.piece));
}

}  // namespace reachflow::regrid
