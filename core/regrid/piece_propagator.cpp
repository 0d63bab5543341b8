#include "core/regrid/piece_propagator.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include "core/regrid/heuristics/hints.h"

namespace reachflow::regrid {
namespace {

bool may_satisfy(TimedBox box, const ConstraintSet& constraints) {
  return contract_timed_box(box, constraints);
}

}  // namespace

Tick round_time_to_ticks(const GridSystem& system, double duration) {
  const double tick_count = duration / get_tick_duration(system);
  return tick_count >= 1 ? std::bit_floor(static_cast<Tick>(
                               std::min(tick_count, static_cast<double>(horizon_ticks))))
                         : 1;
}

double PiecePropagator::get_work() const {
  return work_per_tape_operation * static_cast<double>(relaxer_.get_operation_count()) +
         work_per_substitution * static_cast<double>(substitution_count_) +
         work_per_support * static_cast<double>(polytope_count_ * shape_.get_normals().size());
}

std::optional<Relaxation> PiecePropagator::relax_flow(const TilePolytope& piece, Tick tick) {
  std::optional<TimedBox> box =
      shape_.get_bounding_box(piece.polytope, enclose_tick_times(system_, tick, tick));
  const GridMode& mode = system_.modes[piece.mode];
  if (!box || !contract_timed_box(*box, mode.invariant)) return std::nullopt;
  return relaxer_.relax_tape(mode.flow, *box);
}

double PiecePropagator::estimate_step_size(const TilePolytope& piece, Tick tick) {
  const std::optional<Relaxation> relaxation = relax_flow(piece, tick);
  return relaxation ? suggest_step_size(*relaxation, grid_.tile_size) : 0;
}

PropagationResult PiecePropagator::propagate_polytope(const TilePolytope& piece, Tick start_tick,
                                                      Tick end_tick) {
  start_ = &piece;
  steps_.clear();
  tick_ = start_tick;
  current_piece_ = piece;
  current_piece_tick_ = start_tick;
  PropagationResult result;
  const std::optional<TimedBox> box =
      shape_.get_bounding_box(piece.polytope, enclose_tick_times(system_, tick_, tick_));
  if (!box) return result;
  box_ = *box;
  if (!contract_timed_box(box_, get_mode().invariant)) return result;
  start_box_ = make_centered_box(box_);
  Relaxation estimate = relaxer_.relax_tape(get_mode().flow, box_).value_or(Relaxation());

  while (tick_ < end_tick && steps_.size() < max_steps_per_propagation) {
    const Tick alignment = Tick{1} << std::countr_zero(tick_ | horizon_ticks);
    const Tick suggested =
        round_time_to_ticks(system_, suggest_step_size(estimate, grid_.tile_size));
    std::optional<CandidateStep> step = find_step(
        std::min({suggested, alignment, std::bit_floor(end_tick - tick_)}), estimate.image);
    if (!step || may_reach_unsafe_set(*step)) {
      result.failure = step ? GridFailure::UnsafeIntersection : GridFailure::EnclosureFailed;
      return result;
    }
    tick_ += step->tick_count;
    result.may_jump = result.may_jump || !step->visits.empty();
    for (ModeVisit& visit : step->visits) {
      if (visit.final_states)
        result.successors.push_back({tick_, {visit.mode, std::move(*visit.final_states)}});
    }
    estimate = steps_.emplace_back(step->flow).get_relaxation();
    if (tick_ < end_tick && !update_box()) return result;
  }
  if (enclose_current_piece()) result.successors.push_back({tick_, std::move(*current_piece_)});
  return result;
}

std::optional<PiecePropagator::CandidateStep> PiecePropagator::find_step(
    Tick tick_count, const CenteredBox& velocity_estimate) {
  for (; tick_count > 0; tick_count /= 2) {
    TimedBox start = box_;
    start[time_axis] = enclose_tick_times(system_, tick_, tick_ + tick_count);
    const double duration = tick_count * get_tick_duration(system_);
    const std::optional<FlowStep> flow =
        FlowStep::validate_step(get_mode(), start, duration, velocity_estimate, relaxer_);
    if (!flow) continue;
    std::optional<std::vector<ModeVisit>> visits = enclose_step_jumps(*flow, tick_count);
    const auto is_resolved = [&](const ModeVisit& visit) {
      return duration <=
             suggest_step_size(visit.flow.get_relaxation(), grid_.tile_size) * jump_step_factor;
    };
    if (visits && (tick_count == 1 || std::ranges::all_of(*visits, is_resolved)))
      return CandidateStep{tick_count, *flow, std::move(*visits)};
  }
  return std::nullopt;
}

std::optional<std::vector<ModeVisit>> PiecePropagator::enclose_step_jumps(const FlowStep& flow,
                                                                          Tick tick_count) {
  const auto may_be_enabled = [&](const GridJump& jump) {
    return may_satisfy(flow.get_tube(), jump.guard);
  };
  if (std::ranges::none_of(get_mode().jumps, may_be_enabled) || !enclose_current_piece())
    return std::vector<ModeVisit>();
  return enclose_jumps({system_, shape_, *current_piece_, flow.get_velocity(),
                        enclose_tick_times(system_, tick_, tick_ + tick_count),
                        tick_count * get_tick_duration(system_)},
                       relaxer_, polytope_count_);
}

bool PiecePropagator::may_be_unsafe(std::size_t mode, const Polytope& states,
                                    const Interval& time) {
  return std::ranges::any_of(system_.modes[mode].unsafe_regions, [&](const ConstraintSet& region) {
    return shape_.intersect_constraints(states, time, region).has_value();
  });
}

bool PiecePropagator::may_reach_unsafe_set(const CandidateStep& step) {
  const Interval time = enclose_tick_times(system_, tick_, tick_ + step.tick_count);
  if (std::ranges::any_of(step.visits, [&](const ModeVisit& visit) {
        return may_be_unsafe(visit.mode, visit.tube, time);
      }))
    return true;
  const auto may_intersect_box = [&](const ConstraintSet& region) {
    return may_satisfy(step.flow.get_tube(), region);
  };
  if (std::ranges::none_of(get_mode().unsafe_regions, may_intersect_box) ||
      !enclose_current_piece())
    return false;
  const Interval durations(0, step.tick_count * get_tick_duration(system_));
  const std::optional<Polytope> tube = shape_.intersect_constraints(
      shape_.translate_polytope(current_piece_->polytope, durations, step.flow.get_velocity()),
      time, get_mode().invariant);
  return tube && may_be_unsafe(start_->mode, *tube, time);
}

std::span<const LinearBound> PiecePropagator::substitute_form_to_start(std::size_t row_count) {
  row_bounds_.clear();
  for (const Vector& normal : shape_.get_normals().first(row_count))
    row_bounds_.push_back({normal, 0});
  for (const FlowStep& step : steps_ | std::views::reverse) step.run_back_substitution(row_bounds_);
  substitution_count_ += steps_.size() * row_count;
  return row_bounds_;
}

bool PiecePropagator::update_box() {
  const std::span<const LinearBound> bounds = substitute_form_to_start(2 * shape_.get_dimension());
  const auto bound_row = [&](std::size_t row) {
    const auto& [direction, offset] = bounds[row];
    return round_sum_up(offset, bound_box_support(start_box_, direction));
  };
  box_[time_axis] = enclose_tick_times(system_, tick_, tick_);
  for (int j = 0; j < shape_.get_dimension(); ++j) {
    const Interval& tube_side = steps_.back().get_tube()[j];
    const double upper = std::min(tube_side.get_upper(), bound_row(2 * j));
    const double lower = std::max(tube_side.get_lower(), -bound_row(2 * j + 1));
    if (lower > upper) return false;
    box_[j] = {lower, upper};
  }
  return contract_timed_box(box_, get_mode().invariant);
}

const std::optional<TilePolytope>& PiecePropagator::enclose_current_piece() {
  if (std::exchange(current_piece_tick_, tick_) == tick_) return current_piece_;
  ++polytope_count_;
  current_piece_.reset();
  Polytope states;
  states.reserve(shape_.get_normals().size());
  for (const auto& [direction, offset] : substitute_form_to_start(shape_.get_normals().size())) {
    const double support = shape_.bound_support(start_->polytope, direction);
    if (support == -infinity) return current_piece_;
    states.push_back(round_sum_up(offset, support));
  }
  if (std::optional<Polytope> restricted = shape_.intersect_constraints(
          std::move(states), enclose_tick_times(system_, tick_, tick_), get_mode().invariant))
    current_piece_ = {start_->mode, std::move(*restricted)};
  return current_piece_;
}

}  // namespace reachflow::regrid
