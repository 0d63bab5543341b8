// Selects the basis and the order of the flowpipes of an exploration.
#include <algorithm>

#include "core/flow/heuristics/hints.h"
#include "core/hybrid/heuristics/hints.h"
#include "core/hybrid/heuristics/tuning.h"

namespace reachflow {

BasisHint suggest_nonlinear_basis(const AccuracySettings& accuracy, RefinementLevel refinement) {
  return {suggest_degree(accuracy, refinement), suggest_max_term_pairs()};
}

BasisHint suggest_flowpipe_basis(const ConstrainedImageSet& set, bool is_mode_affine,
                                 const AccuracySettings& accuracy, RefinementLevel refinement) {
  const int max_degree = suggest_degree(accuracy, refinement);
  // An affine flow does not raise the degree.
  const int current_degree =
      std::ranges::max_element(set.get_rows(), {}, &TaylorModel::get_degree)->get_degree();
  return {is_mode_affine ? std::clamp(current_degree, 1, max_degree) : max_degree,
          suggest_max_term_pairs(accuracy, refinement, set.get_variable_count())};
}

BasisHint suggest_crossing_basis(bool is_mode_affine, const AccuracySettings& accuracy,
                                 RefinementLevel refinement) {
  const BasisHint nonlinear = suggest_nonlinear_basis(accuracy, refinement);
  if (!is_mode_affine) return nonlinear;
  const auto [degree, max_term_pairs] = hybrid_tuning::affine_crossing_basis;
  return {std::min(nonlinear.degree, degree + refinement.level), max_term_pairs};
}

bool is_time_as_state_suggested(const TaylorModel& time, double horizon,
                                bool is_input_absorption_enabled) {
  return time.get_total_error() > hybrid_tuning::max_untracked_time_error * horizon ||
         (is_input_absorption_enabled && time.estimate_radius() > 0);
}

int suggest_time_map_order(const AccuracySettings& accuracy) {
  return std::max(hybrid_tuning::min_time_map_order,
                  accuracy.orders ? std::ranges::max(accuracy.orders->max_orders) : 0);
}

double suggest_scaled_horizon(double horizon, double max_duration) {
  return std::min(horizon / (max_duration + underflow_bound), hybrid_tuning::max_scaled_horizon);
}

}  // namespace reachflow
