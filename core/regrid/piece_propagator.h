// The propagation of one piece over a few time steps.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/regrid/jump_closure.h"

namespace reachflow::regrid {

/// A time, in units of 1/`horizon_ticks` of the horizon. Each step lasts a power of two and starts
/// at a multiple of it, so its duration is exact and pieces meet at common times.
using Tick = std::uint32_t;
inline constexpr Tick horizon_ticks = Tick{1} << 22;

struct TimedTilePolytope {
  Tick tick;
  TilePolytope piece;
};

/// Unless it has a `failure`, each run from the piece is safe until it ends or is in a successor.
struct PropagationResult {
  std::vector<TimedTilePolytope> successors;
  bool may_jump = false;
  std::optional<GridFailure> failure;
};

/// Holds the storage that successive propagations reuse. It is not thread-safe.
class PiecePropagator {
 public:
  /// The arguments must outlive this object.
  PiecePropagator(const GridSystem& system, const Grid& grid, const PolytopeTemplate& shape)
      : system_(system), grid_(grid), shape_(shape) {}

  /// Follows the runs that are in `piece` at `start_tick`, at most until `end_tick`.
  PropagationResult propagate_polytope(const TilePolytope& piece, Tick start_tick, Tick end_tick);

  /// Returns the step size that suits `piece` at `tick`; 0 if its flow may be undefined.
  double estimate_step_size(const TilePolytope& piece, Tick tick);

  /// An estimate of the microseconds spent so far, from counts of operations.
  double get_work() const;

 private:
  /// The result of a step that was validated, but not yet checked against the unsafe set.
  struct CandidateStep {
    Tick tick_count;
    FlowStep flow;
    std::vector<ModeVisit> visits;
  };

  std::optional<Relaxation> relax_flow(const TilePolytope& piece, Tick tick);
  /// Returns the longest step of at most `tick_count` ticks that can be validated.
  std::optional<CandidateStep> find_step(Tick tick_count, const CenteredBox& velocity_estimate);
  std::optional<std::vector<ModeVisit>> enclose_step_jumps(const FlowStep& flow, Tick tick_count);
  bool may_reach_unsafe_set(const CandidateStep& step);
  bool may_be_unsafe(std::size_t mode, const Polytope& states, const Interval& time);

  /// Returns bounds on the first `row_count` rows of the template at `tick_`, in terms of the state
  /// at the start. The next call invalidates them.
  std::span<const LinearBound> substitute_form_to_start(std::size_t row_count);
  /// Updates `box_` to `tick_`. False proves that no run is still in the mode.
  bool update_box();
  /// Contains the states at `tick_` of the runs that have not jumped. nullopt proves that there is
  /// none.
  const std::optional<TilePolytope>& enclose_current_piece();

  const GridMode& get_mode() const { return system_.modes[start_->mode]; }

  const GridSystem& system_;
  const Grid& grid_;
  const PolytopeTemplate& shape_;
  TapeRelaxer relaxer_;
  std::vector<LinearBound> row_bounds_;
  std::size_t substitution_count_ = 0;
  std::size_t polytope_count_ = 0;

  // The state of the current propagation.
  const TilePolytope* start_ = nullptr;
  CenteredBox start_box_;
  std::vector<FlowStep> steps_;
  Tick tick_ = 0;
  TimedBox box_;  ///< Contains the states at `tick_` of the runs that have not jumped.
  std::optional<TilePolytope> current_piece_;
  std::optional<Tick> current_piece_tick_;
};

/// Returns the exact duration of one tick.
inline double get_tick_duration(const GridSystem& system) { return system.horizon / horizon_ticks; }

/// Contains the times from `first` to `last`.
inline Interval enclose_tick_times(const GridSystem& system, Tick first, Tick last) {
  return Interval(first, last) * get_tick_duration(system);
}

/// Returns the largest power of two of ticks that lasts at most `duration`, within
/// [1, `horizon_ticks`].
Tick round_time_to_ticks(const GridSystem& system, double duration);

}  // namespace reachflow::regrid
