// The hints for the choice of an engine, and for its degree, step size and tube.
#include <algorithm>
#include <utility>

#include "core/flow/heuristics/hints.h"
#include "core/flow/heuristics/tuning.h"

namespace reachflow {
namespace {

/// True if an input multiplies a variable of the affine `dynamics`.
bool has_varying_jacobian(const Tape& dynamics) {
  return std::ranges::any_of(dynamics.jacobian, &Tape::Term::is_input, &Tape::JacobianEntry::value);
}

}  // namespace

int suggest_max_splits(RefinementLevel refinement) {
  return flow_tuning::get_level_parameters(refinement).max_splits;
}

int suggest_degree(const AccuracySettings& accuracy, RefinementLevel refinement) {
  const int requested =
      accuracy.orders ? std::ranges::max(accuracy.orders->max_orders) : flow_tuning::default_degree;
  return std::clamp(requested, flow_tuning::get_level_parameters(refinement).min_degree,
                    flow_tuning::max_degree);
}

double suggest_max_term_pairs() { return flow_tuning::max_term_pairs; }

double suggest_max_term_pairs(const AccuracySettings& accuracy, RefinementLevel refinement,
                              int state_count) {
  if (accuracy.orders || flow_tuning::get_level_parameters(refinement).overrides_settings)
    return flow_tuning::max_term_pairs;
  const double quadratic_pairs = (2.0 * state_count + 1) * (state_count + 1);
  const double scaled_pairs = flow_tuning::max_term_pairs *
                              flow_tuning::full_degree_squared_dimension / state_count /
                              state_count;
  return std::min(flow_tuning::max_term_pairs, std::max(quadratic_pairs, scaled_pairs));
}

bool is_linear_engine_suggested(const Tape& dynamics, int state_count, bool is_restarted) {
  return !is_restarted || dynamics.has_inputs() ||
         state_count > flow_tuning::max_restarted_taylor_states;
}

bool is_taylor_fallback_suggested(int state_count, Estimate gain, double exponent) {
  if (state_count > flow_tuning::max_fallback_taylor_states)
    return exponent > flow_tuning::max_large_system_exponent;
  return gain.value > flow_tuning::max_exponential_gain || exponent > flow_tuning::max_exponent;
}

bool is_adjoint_engine_suggested(int state_count, int form_count) {
  return state_count >= flow_tuning::min_adjoint_states &&
         form_count <= state_count / flow_tuning::min_states_per_adjoint_form;
}

int suggest_step_count(const Tape& dynamics, RefinementLevel refinement) {
  if (dynamics.is_affine() && !has_varying_jacobian(dynamics))
    return flow_tuning::affine_step_count;
  return (dynamics.has_inputs() ? flow_tuning::input_step_count
                                : flow_tuning::nonlinear_step_count) *
         flow_tuning::get_level_parameters(refinement).step_count_factor;
}

double suggest_fitted_step(const StepClock& clock, double requested) {
  // Two equal steps are more accurate than a full step and a very short one.
  const double remaining = clock.get_time_to_breakpoint();
  const bool is_halved = clock.has_fixed_step() && clock.quantize_time(requested) < remaining &&
                         remaining < flow_tuning::max_halved_remainder * requested;
  return clock.clamp_step(is_halved ? remaining / 2 : requested);
}

/// Affine dynamics do not raise the degree in ξ, nor do nonlinear terms in variables of zero width.
int suggest_jet_degree(const Tape& dynamics, std::span<const TaylorModel> rows) {
  std::vector<int> degrees;
  for (const TaylorModel& row : rows)
    degrees.push_back(row.estimate_radius() == 0 ? 0 : row.get_degree());
  const int basis_degree = rows.front().get_basis()->get_degree();
  // Absorption may make a point set depend on ξ.
  const bool may_widen = !dynamics.is_affine() && std::ranges::max(degrees) == 0;
  return may_widen ? basis_degree : dynamics.compute_max_degree(std::move(degrees), basis_degree);
}

double suggest_tube_radius(double image_bound, double local_error, double remainder_estimate) {
  return flow_tuning::tube_margin * image_bound +
         std::min(remainder_estimate, flow_tuning::tube_defect_factor * local_error);
}

double suggest_wider_tube_radius(double deviation, double remainder) {
  return flow_tuning::tube_margin * deviation + remainder;
}

}  // namespace reachflow
