// Operations on vectors of Taylor models with common τ, ξ and η.
#pragma once

#include <span>
#include <vector>

#include "core/model/tape.h"
#include "core/taylor/taylor_model.h"

namespace reachflow {

/// Encloses the outputs of `tape` on the leading `rows`. An output that may be undefined has an
/// infinite error.
std::vector<TaylorModel> enclose_image(const Tape& tape, std::span<const TaylorModel> rows);

/// Adds the local time `start` + `duration`·τ to `time`.
void add_local_time(TaylorModel& time, double start, double duration);

Box enclose_ranges(std::span<const TaylorModel> rows);
std::size_t count_generators(std::span<const TaylorModel> rows);

/// Converts the independent error of each row to a generator, so that it can cancel in expressions
/// that use the row more than once.
void promote_errors(std::span<TaylorModel> rows);

}  // namespace reachflow
