// The tuning of the polyhedral operators. It affects only tightness and speed: every caller is
// sound for any returned value.
#pragma once

#include <cstddef>
#include <span>

#include "core/numeric/interval.h"

namespace reachflow {

namespace polyhedra_tuning {

/// If time elapse around urgent guards needs more sets than this, urgency is ignored.
inline constexpr std::size_t max_elapse_set_count = 400;
/// Once the complement of some urgent guards has more convex sets, the other guards are ignored.
inline constexpr std::size_t max_progress_set_count = 256;
/// The number of passes over all template directions in one time elapse.
inline constexpr int max_sweep_count = 3;
/// The number of sets that an exact run keeps after each jump.
inline constexpr std::size_t max_branch_count = 256;
inline constexpr std::size_t max_sampled_jump_count = 100;

}  // namespace polyhedra_tuning

/// Approximates the y >= 0 that minimizes the maximum of values[i] + y·rates[i]. Both spans have
/// the same positive size.
double suggest_multiplier(std::span<const Interval> values, std::span<const Interval> rates);

}  // namespace reachflow
