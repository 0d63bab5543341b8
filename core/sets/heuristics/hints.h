// The heuristics of the set operations. A hint affects only tightness and speed: each caller is
// sound for any returned value, including NaN and indices that are out of range.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "core/numeric/linear_program.h"
#include "core/sets/affine_approximation.h"
#include "core/sets/constrained_image_set.h"
#include "core/taylor/taylor_model.h"

namespace reachflow {

/// Returns the number of constraints that a set should keep across a jump.
std::size_t suggest_max_constraint_count();
/// Whether a constraint with the `bounds` should be dropped, because `values` violates it only at
/// rounding level.
bool is_constraint_drop_suggested(const Interval& bounds, const Interval& values);

/// Whether to contract a domain again, after `iteration_count` iterations of which the last changed
/// it from `before` to `after`.
bool is_further_contraction_suggested(int iteration_count, const Subdomain& before,
                                      const Subdomain& after);
/// Whether to apply a contraction of a parameter to `width_fraction` of its range.
bool is_parameter_contraction_suggested(double width_fraction);

/// Returns, by parameter, whether its effect on `rows` is significant.
std::vector<bool> suggest_kept_parameters(std::span<const TaylorModel> rows);
/// Whether the error of `value`, which a constraint limits to `bounds`, should become a parameter.
bool is_error_promotion_suggested(const TaylorModel& value, const Interval& bounds);
/// Returns the parameter whose conversion to a generator loses the least accuracy.
int suggest_demoted_parameter(std::span<const TaylorModel> rows, int time_axis);

/// Whether the termwise `range` of a model is wide enough to be refined.
bool is_range_refinement_suggested(const Interval& range);
/// Returns the minimum number of bisections to refine the termwise `range` of `model`.
int suggest_min_bisections(const TaylorModel& model, const Interval& range);

/// A linear program that approximates a constrained image set. Its dual solutions have one
/// multiplier per constraint of the set.
class LinearRelaxation {
 public:
  /// `set` must outlive this object and must not change.
  explicit LinearRelaxation(const ConstrainedImageSet& set);

  /// Return multipliers for an upper bound on `objective`: from a few cheap sweeps, or optimal
  /// ones.
  std::vector<double> suggest_greedy_multipliers(const LinearForm& objective);
  std::vector<double> suggest_optimal_multipliers(const LinearForm& objective);
  /// Returns multipliers that may prove the set empty, or none.
  std::vector<double> suggest_farkas_multipliers();

 private:
  LinearProgram make_program();
  void select_generators();
  std::vector<double> linearize_form(const LinearForm& form);
  const AffineApproximation& linearize_row(int axis);

  const ConstrainedImageSet* set_;
  std::vector<std::optional<AffineApproximation>> rows_;
  // The variables of the linear program are τ, ξ, these generators, and the residuals of these
  // rows.
  std::vector<std::size_t> generators_;
  std::vector<int> constrained_axes_;
  LinearProgram program_;  ///< Last, because its construction fills the other members.
};

}  // namespace reachflow
