// The tuning constants of the hybrid reachability algorithm. No value can make a result unsound.
#pragma once

#include <array>
#include <cstddef>

#include "core/hybrid/heuristics/hints.h"

namespace reachflow::hybrid_tuning {

/// A threshold relative to a magnitude, with an absolute floor.
struct MixedTolerance {
  double relative;
  double absolute;

  constexpr double add_tolerance_to(double value, double magnitude) const {
    return value + relative * magnitude + absolute;
  }
  constexpr double evaluate_tolerance_at(double magnitude) const {
    return add_tolerance_to(0, magnitude);
  }
};

// Work limits

inline constexpr HybridWorkLimits work_limits{
    .batch_size = 64,  // Independent of the thread count, so the results are too.
    .history_capacity = 256,
    .template_sample_size = 256,
    .bisections_per_facet = 2,
    .lie_derivative_bisections = 8,
    .max_newton_iterations = 6,
    .max_a_priori_attempts = 4,
    .max_time_map_steps = 400,
    .max_time_map_states = 64,  // Variable durations require dense jets, even in a linear mode.
    .max_intersection_subdomains = 64,
};

/// Indexed by refinement level.
inline constexpr std::array<BranchingLimits, 4> branching_limits{{
    // Sets per mode, clusters, intersections per jump, bisection depth.
    {16, 8, 8, 2},
    {64, 32, 32, 3},
    {256, 128, 128, 4},
    {1024, 512, 512, 5},
}};

// Flowpipes

/// The Poincaré map in an affine mode. The degree increases by 1 per refinement level.
inline constexpr BasisHint affine_crossing_basis{.degree = 6, .max_term_pairs = 3000};
/// Relative to the horizon: a larger error of the elapsed time is tracked as a state.
inline constexpr double max_untracked_time_error = 1e-9;
inline constexpr int min_time_map_order = 8;
inline constexpr double max_scaled_horizon = 1e6;

// Guard intersection

/// Relative to its magnitude: the width up to which a constraint counts as an equality.
inline constexpr double max_thin_section_width = 1e-12;
/// Relative to the change of g over the time window: the width up to which a thick constraint
/// determines the window, and is then a better parameter than time.
inline constexpr double max_thick_section_width = 1.5;
/// A parameter is restricted only to a narrower range than this.
inline constexpr double max_restricted_width = 1.98;
/// Relative to the horizon: a shorter duration is enclosed by interval arithmetic alone.
inline constexpr double negligible_duration = 1e-10;
/// Relative to the time window: how far crossing times may exceed it without a constraint.
inline constexpr double max_window_overshoot = 0.05;
/// Ratios of the largest to the smallest |ġ|.
inline constexpr double max_rate_ratio_for_boxes = 1.2;
inline constexpr double min_rate_ratio_for_earlier_start = 1.5;
/// An a priori box has this multiple of the displacement as its margin, plus the tolerance.
inline constexpr double a_priori_inflation = 2;
inline constexpr MixedTolerance a_priori_tolerance{1e-14, 1e-100};

/// Relative to the time window: the radius of the first estimate of the crossing time.
inline constexpr double initial_duration_radius = 0.499;
/// Newton's method stops at this fraction of the initial residual, or of the residual's error.
inline constexpr double newton_residual_reduction = 1e-6;
inline constexpr double newton_error_fraction = 0.1;
/// With a larger relative error of the quotient, a Newton step divides by a constant rate.
inline constexpr double max_newton_quotient_error = 0.3;
/// Relative to the time window.
inline constexpr double max_newton_step = 1.05;
/// Relative to the norm of a Newton step: smaller terms are dropped.
inline constexpr double newton_step_cutoff = 1e-9;

/// A crossing's remainder is small if it is at most the sum of: a fraction of its radius; a
/// multiple of the start set's error; a capped multiple of the start set's largest relative error,
/// times the radius; and a tolerance.
inline constexpr double max_remainder_fraction = 0.05;
inline constexpr double inherited_error_factor = 1.5;
inline constexpr double inherited_fraction_factor = 2;
inline constexpr double max_inherited_fraction = 0.5;
inline constexpr MixedTolerance remainder_tolerance{1e-7, 1e-12};
/// Added to a radius before dividing by it.
inline constexpr MixedTolerance radius_floor{1e-6, 1e-9};
/// A set is bisected only along a parameter with this fraction of the total sensitivity.
inline constexpr double min_split_sensitivity = 0.4;

/// A successor may have this many parameters before a new one replaces an existing one.
inline constexpr int min_successor_parameters = 3;
/// Each constraint slows every later step and is less effective than a facet of a polytope.
inline constexpr std::size_t max_constraints_on_section = 8;
inline constexpr std::size_t max_constraints_in_window = 1;
/// A crossing preserves the dependence on ξ, so it may be this much wider than an aggregation.
inline constexpr double max_crossing_width_ratio = 1.25;
inline constexpr MixedTolerance crossing_width_tolerance{1e-9, 1e-12};

// Templates. Lengths are in coordinates in which the bounding box is a unit cube.

/// A narrower side of the bounding box is not part of a parallelotope.
inline constexpr MixedTolerance degenerate_side_tolerance{1e-10, 1e-13};
/// Above this number of axes, the quadratically many octagon directions are skipped.
inline constexpr std::size_t max_axes_for_octagons = 16;
/// A normal closer than this to the span of the others would make the parallelotope
/// ill-conditioned.
inline constexpr double min_normal_independence = 0.02;
/// The width assumed along an axis, so that another normal is selected only if it is clearly
/// better.
inline constexpr double discounted_axis_width = 0.95;
/// A parallelotope replaces the box only below this logarithm of their volume ratio.
inline constexpr double max_log_volume_ratio = -0.05;
inline constexpr double negligible_length = 1e-9;
/// Relative to a zonotope's radius: a narrower constraint is treated as an equality.
inline constexpr double max_projected_radius = 0.25;
/// A parallelotope is constrained to the box along axes where it is this much wider.
inline constexpr double max_parallelotope_width_ratio = 1.5;
inline constexpr std::size_t max_box_constraints = 3;

// Clustering and widening

inline constexpr MixedTolerance rounding_tolerance{1e-11, 1e-15};
/// Relative to an earlier box's width: how far a revisiting box may exceed it.
inline constexpr double revisit_margin = 1e-3;
/// Relative to a cluster's width: the gap between centers above which it is split.
inline constexpr double min_cluster_gap = 0.05;
/// This multiple of the rounding tolerance is added to a cluster's width.
inline constexpr double cluster_width_floor = 2e3;
/// The widening fraction is 10^e, where e increases by 1 per revisit between these bounds.
inline constexpr int min_widening_exponent = -7;
inline constexpr int max_widening_exponent = -2;
/// After this many revisits a set is aggregated as a box, whose normals do not change.
inline constexpr int revisits_before_boxing = 3;
/// After this many revisits the time interval is widened to the horizon. Runs tangent to a guard
/// advance by a rounding error in each iteration and would otherwise not terminate.
inline constexpr int revisits_before_time_widening = 12;
inline constexpr int revisits_before_divergence = 100;

// Intersection checks

/// Sample points lie at these fractions of the distance from the center to a corner.
inline constexpr std::array vertex_fractions{0.0, 0.9, 1.0};

}  // namespace reachflow::hybrid_tuning
