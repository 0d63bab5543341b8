// The tuning constants of the flow engines. No value can make an enclosure unsound.
#pragma once

#include <array>
#include <cstddef>

#include "core/flow/heuristics/hints.h"
#include "core/support/precondition.h"

namespace reachflow::flow_tuning {

/// Everything in the engines that depends on the refinement level.
struct LevelParameters {
  /// If false, the orders, the cutoff and the preconditioner are those of the settings.
  bool overrides_settings;
  int min_degree;         ///< In ξ.
  int min_order_limit;    ///< The order in time may rise at least to this value.
  double cutoff_divisor;  ///< Of the default cutoff.
  /// The truncation error in time over the horizon, and the one in ξ above which the set is split.
  /// Both are relative to the radius of the set.
  double time_tolerance;
  double space_tolerance;
  int step_count_factor;       ///< For nonlinear dynamics.
  double linear_step_divisor;  ///< For the linear engine.
  double generator_cost_factor;
  int max_splits;
};

// clang-format off
inline constexpr std::array<LevelParameters, RefinementLevel::max_level + 1> levels{{
  // overrides  degree  order  cutoff  time   space     steps  linear  generators  splits
  {  false,     0,      0,     1,      1e-3,  infinity, 1,     1,      1,          6},
  {  true,      6,      10,    1e2,    1e-4,  3e-2,     2,     4,      2,          9},
  {  true,      7,      12,    1e4,    1e-5,  1e-3,     4,     16,     3,          12},
  {  true,      8,      14,    1e6,    1e-7,  1e-5,     8,     64,     4,          15},
}};
// clang-format on

inline const LevelParameters& get_level_parameters(RefinementLevel refinement) {
  REACHFLOW_EXPECTS(refinement.level >= 0 && refinement.level <= RefinementLevel::max_level);
  return levels[refinement.level];
}

// Engine selection.

/// Up to this dimension and without inputs, the Taylor engine is as tight as the linear one and
/// has a much lower setup cost, so restarted flows use it.
inline constexpr int max_restarted_taylor_states = 24;
/// Up to this dimension, the Taylor engine replaces the linear one if the exponential bound exceeds
/// either limit below, because its error bounds are local.
inline constexpr int max_fallback_taylor_states = 60;
inline constexpr double max_exponential_gain = 1e9;
inline constexpr double max_exponent = 12;
/// Above this exponent it does so in any dimension: the linear engine amplifies the rounding errors
/// of all variables at the rate of the fastest one.
inline constexpr double max_large_system_exponent = 22;
/// Smaller systems are cheap to propagate whole, which preserves correlations under inputs.
inline constexpr int min_adjoint_states = 32;
inline constexpr int min_states_per_adjoint_form = 2;

// Degree in ξ.

inline constexpr int default_degree = 5;
inline constexpr int max_degree = 20;
inline constexpr double max_term_pairs = 40'000;
/// Above this squared dimension, the limit on term pairs falls in inverse proportion.
inline constexpr double full_degree_squared_dimension = 100;

// Order in time.

inline constexpr int default_min_order = 2;
inline constexpr int default_order = 8;
/// Longer series do not improve results in double precision.
inline constexpr int max_order = 40;
/// The maximum order for a step whose size the settings do not allow to reduce.
inline constexpr int fallback_order = 16;
inline constexpr int bits_per_order = 4;  ///< Sets the order limit above double precision.
/// The order is raised only if the truncation error is below this fraction of the values.
inline constexpr double max_converging_error = 0.5;
/// If the error exceeds its target by this factor, the order rises by 2.
inline constexpr double double_increment_ratio = 1e3;
/// The order falls if the last term is below this fraction of the allowed error.
inline constexpr double order_decrement_ratio = 0.5;
/// The number of steps after an order has risen in which it does not fall.
inline constexpr int cooldown_steps = 16;

// Order of the variational flow. Its errors compound, so their sum must be well below 1.

inline constexpr int initial_jacobian_order = 3;
inline constexpr int min_jacobian_order = 2;
inline constexpr int max_jacobian_order = 30;
inline constexpr double jacobian_tolerance = 0.02;  ///< Relative, over the horizon.
inline constexpr double max_jacobian_error = 1e-3;  ///< Relative, per step.
inline constexpr double jacobian_retry_ratio = 30;
inline constexpr double jacobian_decrement_ratio = 300;
/// The error is measured relative to the generators plus this multiple of the defect.
inline constexpr double jacobian_defect_weight = 100;

// Step size.

/// The default minimum number of steps over the horizon. With inputs, the error of a nonlinear flow
/// decreases with the step size but not with the order.
inline constexpr int affine_step_count = 100;
inline constexpr int nonlinear_step_count = 50;
inline constexpr int input_step_count = 160;
inline constexpr double step_safety_factor = 0.9;
inline constexpr double min_step_factor = 0.1;
inline constexpr double max_step_factor = 2;
inline constexpr double step_ceiling_growth = 1.1;
/// A step is repeated if accuracy or stability requires less than these fractions of its size.
inline constexpr double accuracy_retry_fraction = 0.7;
inline constexpr double stability_retry_fraction = 0.5;
/// Above this value of h·|∂f_i/∂x_i|, a truncated Taylor series approximates a decay poorly.
inline constexpr double max_stiffness = 2;
/// Less than this many steps before a multiple of a fixed step size, two equal steps are taken.
inline constexpr double max_halved_remainder = 1.5;

// Errors per step.

inline constexpr double min_relative_error_limit = 1e-12;
inline constexpr double point_target_fraction = 1e-8;  ///< Of tolerance·magnitude.
inline constexpr double other_error_target_fraction = 0.1;
inline constexpr double multiprecision_target_factor = 100;  ///< Of the negligible error.
inline constexpr double negligible_cutoff_fraction = 0.01;
/// Terms that sum to this fraction of the remainder do not affect the result.
inline constexpr double cutoff_remainder_fraction = 0.1;
inline constexpr double tube_margin = 1.05;
inline constexpr double tube_defect_factor = 4;

// Splitting.

inline constexpr double min_split_scale = 1e-4;  ///< Relative to the magnitude.
inline constexpr int split_cutoff_factor = 5;
inline constexpr double split_linear_discount = 0.9;

/// The threshold `radius`·r + `magnitude`·m + `absolute`, for a variable of radius r and
/// magnitude m.
struct ErrorThreshold {
  double radius;
  double magnitude;
  double absolute;

  double compute_value(double r, double m) const { return radius * r + magnitude * m + absolute; }
};

// Diagnostics.

/// Truncation dominates if the error exceeds both thresholds: one on the current values, and one on
/// their maxima so far. The first is higher with configured steps or orders.
inline constexpr ErrorThreshold automatic_truncation_threshold{0.5, 0.01, 0};
inline constexpr ErrorThreshold configured_truncation_threshold{0.5, 0.1, 0};
inline constexpr ErrorThreshold peak_truncation_threshold{0.05, 1e-3, 1e-9};
inline constexpr double dominant_error_fraction = 0.9;  ///< Of the radius.
inline constexpr double min_dominant_error = 1e-8;      ///< Relative to the magnitude plus:
inline constexpr double dominant_magnitude_offset = 1e-3;
/// A larger accumulated relative error in a set comes from inputs, not from rounding.
inline constexpr double max_rounding_error = 1e-9;
inline constexpr double rounding_dominance_ratio = 10;

// Generators.

/// Multiplications per step: a constant, or a multiple of the number of polynomial coefficients.
inline constexpr double generator_operations = 400'000;
inline constexpr double generator_operations_per_coefficient = 20;
inline constexpr double min_generators_per_state = 4;
inline constexpr double min_affine_generators_per_state = 8;
inline constexpr double max_generators_per_state = 32;
inline constexpr double max_input_generators_per_state = 256;
/// An order reduction keeps at most this fraction of the maximum count.
inline constexpr double kept_generator_fraction = 0.75;
/// The number of following generators, in the order of their directions, that one may be paired
/// with.
inline constexpr std::size_t pair_search_window = 24;

// Absorption.

inline constexpr std::size_t steps_between_absorptions = 8;
/// Absorption reparameterizes ξ, so it is applied only to generators above this threshold.
inline constexpr ErrorThreshold absorption_threshold{0.02, 1e-5, 1e-9};
/// A variable with a smaller radius has no weight in the projection.
inline constexpr ErrorThreshold absorption_weight_threshold{0, 1e-9, 1e-50};
/// The error of a shift of ξ_l is quadratic in the shift.
inline constexpr double max_absorption_shift = 0.1;
inline constexpr double max_absorption_factor = 1;
/// A generator is absorbed only if its residual is below this fraction of its norm.
inline constexpr double max_absorption_residual = 0.15;

// Linear engine.

/// The default step sizes, in units of the smallest time constant.
inline constexpr double forward_step = 0.5;
inline constexpr double forward_input_step = 0.1;
inline constexpr double forward_signal_step = 8;
inline constexpr double adjoint_step = 3;
inline constexpr double adjoint_input_step = 1.5;
inline constexpr int max_linear_order = 64;
inline constexpr double negligible_term_ratio = 1e-17;
/// Limits the cancellation in a series, times the gain of the exponential bound.
inline constexpr double max_amplified_cancellation = 1e8;
inline constexpr double min_term_ratio_limit = 20;
inline constexpr double max_term_ratio_limit = 1e5;
inline constexpr std::size_t min_linear_generators_per_state = 4;
inline constexpr std::size_t max_linear_generators_per_state = 200;
inline constexpr std::size_t max_linear_generator_entries = 20'000;
/// An initial error of at most this many roundings does not get a generator.
inline constexpr std::size_t max_merged_roundings = 8;
inline constexpr double adjoint_cutoff_error_fraction = 1e-3;
inline constexpr double adjoint_cutoff_radius_fraction = 1e-9;

// Exponential bound.

/// Up to this dimension, repeated squaring is always used, on dense matrices.
inline constexpr std::ptrdiff_t max_dense_size = 40;
inline constexpr std::ptrdiff_t min_entries_per_sparse_nonzero = 10;
inline constexpr std::size_t max_closure_entries = 2'000'000;
/// The logarithmic norm is preferred, or accepted as a fallback, below these values of
/// rate·horizon.
inline constexpr double preferred_norm_exponent = 5;
inline constexpr double accepted_norm_exponent = 20;

}  // namespace reachflow::flow_tuning
