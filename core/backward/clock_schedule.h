// The modes and jump times of a time-triggered automaton, which are the same for all runs.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/hybrid/exploration_result.h"
#include "core/model/model.h"

namespace reachflow {

struct ModeVisit {
  ModeId mode{};
  /// A run leaves `mode` after exactly this time, or ends there after at most this time.
  Rational duration;
  /// The outgoing jumps that a run may take, by index. They have the same target.
  std::vector<std::size_t> jump_indices;
};

struct ClockSchedule {
  std::vector<ModeVisit> visits;  ///< Only the last one has no jumps.
  Coverage coverage = Coverage::Complete;
  /// An upper bound on the duration of the runs, if it is below the horizon.
  std::optional<double> end_time;
};

/// Returns a schedule of which every run from `initial_set` within the bounds of `model` follows a
/// prefix. Returns nullopt if the variables with exactly known values do not determine one with at
/// most `max_visit_count` visits. `model` must have a horizon and must not be relational.
std::optional<ClockSchedule> find_clock_schedule(const Model& model, const InitialSet& initial_set,
                                                 std::size_t max_visit_count);

/// Returns a box that contains the states that satisfy `constraints`, from those of them that are
/// affine in one variable.
Box enclose_variable_bounds(const Conjunction& constraints, int variable_count);

}  // namespace reachflow
