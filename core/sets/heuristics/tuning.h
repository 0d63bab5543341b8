// The tuning constants of the set operations. No value can make an enclosure unsound.
#pragma once

#include <cstddef>

namespace reachflow::set_tuning {

// Constraints.

/// Each constraint slows every later step.
inline constexpr std::size_t max_retained_constraints = 12;
/// A violation below these levels is attributed to rounding.
inline constexpr double marginal_relative_violation = 1e-12;
inline constexpr double marginal_absolute_violation = 1e-100;

// Domain contraction.

inline constexpr int max_contraction_iterations = 16;
/// Contraction continues while some axis shrinks below this fraction of its width.
inline constexpr double contraction_progress_fraction = 0.9;
/// A smaller contraction of ξ does not justify the substitution in every row.
inline constexpr double max_contracted_fraction = 0.99;

// Parameters.

/// A parameter is kept if its effect on some row exceeds the sum of these fractions of the row's
/// norm and of its independent error.
inline constexpr double parameter_norm_fraction = 1e-12;
inline constexpr double parameter_error_fraction = 1e-3;
/// The error of a constraint's function becomes a parameter if the constraint is violated by more
/// than this fraction of the error, and the error exceeds the sum of the three thresholds.
inline constexpr double promotion_violation_fraction = 0.1;
inline constexpr double promotion_radius_fraction = 0.05;
inline constexpr double promotion_norm_fraction = 1e-7;
inline constexpr double promotion_absolute_error = 1e-12;
/// The cost of demoting a linear term, relative to that in an auxiliary row.
inline constexpr double state_demotion_weight = 0.1;
inline constexpr double time_demotion_weight = 0.001;

// Support functions.

inline constexpr double min_refined_relative_width = 1e-12;
/// Termwise bounds are very loose if the nonlinear terms exceed this fraction of the radius.
inline constexpr double strong_nonlinearity_fraction = 0.3;
inline constexpr int strong_nonlinearity_bisections = 6;
/// Generators above this fraction of a constrained row are variables of the linear relaxation.
inline constexpr double min_relaxed_generator_fraction = 0.004;

}  // namespace reachflow::set_tuning
