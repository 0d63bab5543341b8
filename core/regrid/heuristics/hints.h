// The tuning of regridding. Its enclosures are valid for any of these values and results.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "core/regrid/tape_relaxation.h"

namespace reachflow::regrid {

inline constexpr int max_enclosure_attempts = 4;
inline constexpr int max_closure_rounds = 12;
inline constexpr int max_rescale_count = 6;
/// The cost of a propagation is quadratic in its steps.
inline constexpr std::size_t max_steps_per_propagation = 64;
/// A step with a jump may be this much longer than `suggest_step_size` for the target mode.
inline constexpr double jump_step_factor = 1.5;
/// In tiles: the excess of an offset that a join accepts to avoid a linear program.
inline constexpr double join_tolerance = 1e-3;
/// The number of pieces whose step sizes determine a period.
inline constexpr std::size_t period_sample_count = 32;
/// The number of pieces between two tests for a failure.
inline constexpr std::size_t max_parallel_piece_count = 1024;

// These limit the memory of one regridding to a few hundred megabytes.
inline constexpr std::size_t max_piece_count = 200'000;
inline constexpr std::size_t max_tile_entry_count = 4'000'000;

// The approximate microseconds of each operation in two dimensions.
inline constexpr double work_per_tape_operation = 0.04;
inline constexpr double work_per_substitution = 0.03;
inline constexpr double work_per_support = 0.2;
inline constexpr double work_per_piece = 4;

/// Returns the cost of an operation in `dimension` dimensions, relative to that in two.
double suggest_work_factor(int dimension);

/// Returns the facet normals of a template, up to sign.
std::vector<Vector> suggest_normals(int dimension, const Vector& tile_size);

/// Returns the factor on the nominal tile size. With the current `scale`, the number of pieces is
/// `relative_piece_count` times the nominal one.
double suggest_tile_scale(double scale, double relative_piece_count, int dimension);

/// Returns a step size for a set on which `flow` relaxes the derivatives.
double suggest_step_size(const Relaxation& flow, const Vector& tile_size);

/// Returns the time between two regriddings of pieces with `step_sizes`.
double suggest_period(std::span<const double> step_sizes);

/// Returns a candidate for one side of an a priori enclosure of a step.
Interval suggest_enclosure_side(const Interval& start, double duration, double velocity_center,
                                double velocity_radius);

/// Returns, in tiles, the margin to add to an entry set that grows for time `growth_count` >= 1.
double suggest_entry_widening(int growth_count);

/// The constraints normals[k]·x <= offsets[k], in the row order of a `PolytopeTemplate`.
struct TemplateProgram {
  int dimension;
  std::span<const Vector> normals;
  std::span<const double> row_weights;  ///< Convert the violations of rows to a common unit.
  std::span<const double> offsets;
};

struct DualSolution {
  struct Multiplier {
    std::size_t row = 0;
    double value = 0;
  };

  std::array<Multiplier, max_dimension + 1> multipliers{};
  bool is_ray = false;  ///< If true, the multipliers are meant to prove infeasibility.
};

/// Returns multipliers for the maximum of `objective`·x, or for a bound below `cutoff`.
DualSolution suggest_dual_solution(const TemplateProgram& program, const Vector& objective,
                                   double cutoff);

}  // namespace reachflow::regrid
