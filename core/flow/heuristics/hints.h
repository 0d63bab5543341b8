// The heuristics of the flow engines. A hint affects only tightness and speed: each caller is sound
// for any returned value, including NaN and indices that are out of range.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mdspan>
#include <optional>
#include <span>
#include <vector>

#include "core/flow/estimate.h"
#include "core/flow/integration_diagnostics.h"
#include "core/flow/refinement_level.h"
#include "core/flow/step_clock.h"
#include "core/flow/taylor/tangent_component.h"
#include "core/model/tape.h"
#include "core/taylor/taylor_model.h"

namespace reachflow {

// Refinement levels.

/// Returns the maximum depth of bisection of the set within a flowpipe.
int suggest_max_splits(RefinementLevel refinement);
/// Returns the degree in ξ of the sets.
int suggest_degree(const AccuracySettings& accuracy, RefinementLevel refinement);
/// Returns the maximum number of term pairs in one polynomial product.
double suggest_max_term_pairs();
/// The same for a flowpipe of `state_count` variables. If `accuracy` gives no order, a large system
/// starts with a low degree.
double suggest_max_term_pairs(const AccuracySettings& accuracy, RefinementLevel refinement,
                              int state_count);

// Engine selection.

/// Whether the linear engine should integrate the affine `dynamics`.
bool is_linear_engine_suggested(const Tape& dynamics, int state_count, bool is_restarted);
/// Whether the Taylor engine should replace it after all, given the gain of the exponential bound
/// and `exponent` = rate·horizon.
bool is_taylor_fallback_suggested(int state_count, Estimate gain, double exponent);
bool is_adjoint_engine_suggested(int state_count, int form_count);

// Step sizes.

/// Returns the minimum number of steps over the horizon, if the settings give no step size.
int suggest_step_count(const Tape& dynamics, RefinementLevel refinement);
/// Returns a step size near `requested` that avoids a very short step before the next breakpoint.
double suggest_fitted_step(const StepClock& clock, double requested);

// The Taylor engine.

/// The hints for one attempt at a Taylor step, other than its size. Each vector has one entry per
/// state variable.
struct StepParameters {
  int order = 0;                   ///< In time.
  int jacobian_order = 1;          ///< In time, of the variational flow.
  std::vector<int> state_orders;   ///< Further limits on the order in time.
  std::vector<int> state_degrees;  ///< Limits on the degree in ξ.
  std::vector<double> cutoffs;     ///< Smaller terms may be truncated.
  std::vector<double> remainder_estimates;
  // For the order reduction of the generators.
  bool use_pca = false;
  bool use_pairs = false;
};

/// Estimates for one state variable after the series of a step is expanded.
struct StateErrorEstimates {
  double magnitude = 0;
  double radius = 0;            ///< Of the set.
  double generator_radius = 0;  ///< Of its generators alone.
  double last_term = 0;         ///< Of the series in time.
  double time_error = 0;
  double space_error = 0;
  double other_error = 0;
};

/// Estimates for one state variable after a step is validated.
struct VariationalEstimates {
  double image_mean = 0;  ///< Of |M·z|.
  double defect_mean = 0;
  Estimate truncation_residual;  ///< Of the variational flow.
  double stiffness = 0;          ///< h·|∂f_i/∂x_i|.
};

/// The size of one state variable of a time-point set.
struct VariableExtent {
  double polynomial_norm = 0;
  double polynomial_radius = 0;
  double generator_radius = 0;
};

/// Selects the size and the orders of each Taylor step from the settings and the estimated errors.
class StepController {
 public:
  /// `degree` is that of the jets in ξ.
  StepController(const Tape& dynamics, const AccuracySettings& accuracy, RefinementLevel refinement,
                 int degree, double horizon, const StepClock& clock);

  /// Starts an attempt at the step from the time of `clock`.
  double suggest_step_size(const StepClock& clock);
  const StepParameters& suggest_parameters() const { return parameters_; }

  // Each of the next three methods returns true if it has revised the step size or the parameters,
  // and the step should be attempted again.

  bool is_retry_after_expansion_suggested(std::span<const StateErrorEstimates> states);
  bool is_retry_after_validation_suggested(std::span<const VariationalEstimates> states);
  bool is_retry_after_failure_suggested();

  /// Whether the set should be split, because the truncation error in ξ exceeds its tolerance.
  bool is_split_suggested(std::span<const StateErrorEstimates> states) const;
  /// Returns the axis of the domain to bisect, or 0 for none. `polynomials` are those of the step,
  /// to first order in time.
  int suggest_split_axis(std::span<const TaylorModel> polynomials,
                         std::span<const VariableExtent> extents) const;
  /// Whether the generators are large enough to justify a reparameterization by absorption.
  bool is_reparameterization_suggested(std::span<const VariableExtent> extents) const;

  void record_split();
  /// Records a validated step, and selects the parameters of the next.
  void record_step(std::span<const StateErrorEstimates> states, std::span<const double> remainders);
  const IntegrationDiagnostics& suggest_diagnostics() const { return diagnostics_; }

 private:
  /// Errors per step, in decreasing order: the limit from the settings, the target of adaptive
  /// control, and the level below which a term is dropped.
  double get_error_limit(int state, const StateErrorEstimates& estimates) const;
  double get_error_target(int state, const StateErrorEstimates& estimates) const;
  double get_negligible_error(const StateErrorEstimates& estimates) const;

  void set_order(int order);
  /// Returns false if the step size is already minimal.
  bool reduce_step(double step_size);
  void lower_order(std::span<const StateErrorEstimates> states);
  void diagnose_errors(int state, const StateErrorEstimates& estimates);

  RefinementLevel refinement_;
  double time_tolerance_;
  double space_tolerance_;
  bool overrides_settings_;
  double horizon_;
  StepClock initial_clock_;  ///< For the range of step sizes, which does not change.
  int min_order_;
  int max_order_;
  bool has_adaptive_order_;
  std::vector<int> state_orders_;
  double cutoff_;
  double roundoff_;
  bool has_automatic_steps_;
  bool has_automatic_orders_;
  int nonlinear_node_count_;

  StepParameters parameters_;
  double step_size_ = 0;
  double requested_step_;  ///< Before it is fitted to the clock.
  double next_step_;
  double step_ceiling_;     ///< Set by a failed step; grows slowly.
  int order_cooldown_ = 0;  ///< The number of steps until the order may decrease.
  int jacobian_cooldown_ = 0;
  // By variable, over all steps so far.
  std::vector<double> max_radii_;
  std::vector<double> max_magnitudes_;
  // The accumulated relative errors.
  double rounding_error_ = 0;
  double truncation_error_ = 0;
  IntegrationDiagnostics diagnostics_;
};

/// Returns the degree in ξ that the flow from `rows` can reach.
int suggest_jet_degree(const Tape& dynamics, std::span<const TaylorModel> rows);

/// Returns the first candidate for one variable's tube radius, from bounds on |M·z| and on the
/// error of the step, and the remainder estimate of the settings.
double suggest_tube_radius(double image_bound, double local_error, double remainder_estimate);
/// Returns the next candidate, after solutions were bounded by `deviation`, including `remainder`.
double suggest_wider_tube_radius(double deviation, double remainder);

// Generators.

/// The entries of a generator matrix as doubles.
struct GeneratorView {
  /// By state variable, block and column. Columns from `count` on are padding.
  std::mdspan<const double, std::dextents<std::size_t, 3>> entries;
  std::size_t count;
};

struct GeneratorLayout {
  bool is_affine;  ///< Whether generators are affine in ξ, or constant.
  std::size_t max_count;
};

/// Returns the most accurate layout whose cost per step is acceptable.
GeneratorLayout suggest_generator_layout(const Tape& dynamics, const MonomialBasis& basis,
                                         RefinementLevel refinement);
/// Returns the number of generators that an order reduction should keep.
std::size_t suggest_kept_generator_count(std::size_t max_count, int state_count, bool use_pca);
/// Returns a score by generator. Those with the lowest scores lose least by being merged.
std::vector<double> suggest_generator_scores(const GeneratorView& generators,
                                             std::span<const double> row_norms);

/// Two generators g and h such that g and σ·h are nearly parallel.
struct GeneratorPair {
  std::size_t first;
  std::size_t second;
  bool is_opposite;    ///< Whether σ is -1 rather than 1.
  double first_share;  ///< α, such that g is about α·(g + σ·h).
};

/// Returns the pairs that lose less by being combined than an order reduction to `kept_count`
/// generators would lose by boxing one of them.
std::vector<GeneratorPair> suggest_generator_pairs(const GeneratorView& generators,
                                                   std::span<const double> row_norms,
                                                   std::size_t kept_count);

/// Whether absorption should be considered before the step with this 1-based index.
bool is_absorption_attempt_suggested(std::size_t step_index);

/// The generators to absorb into one parameter.
struct AbsorptionHint {
  std::vector<std::size_t> columns;
  std::vector<double> factors;  ///< κ for each of `columns`, by block.
  /// If the tangent is zero: the generator that the parameter should replace.
  std::optional<std::size_t> promoted_column;
};

AbsorptionHint suggest_absorption(const GeneratorView& generators,
                                  std::span<const TangentComponent<double>> tangents,
                                  std::span<const VariableExtent> extents);

// The linear engine.

enum class LinearDirection : std::uint8_t { Forward, Adjoint };

struct LinearStepCriteria {
  LinearDirection direction;
  bool has_inputs;  ///< Uncertain inputs.
  bool has_signal;  ///< Known, piecewise constant inputs.
  Estimate spectral_radius;
};

double suggest_linear_step(const StepClock& clock, const LinearStepCriteria& criteria,
                           RefinementLevel refinement);

/// When to end the series of a linear step. Ratios are those of a term's 1-norm to that of term 0.
struct SeriesLimits {
  int max_order;
  double negligible_term_ratio;  ///< The series ends at a term below this.
  double max_term_ratio;         ///< The step is shortened after a term above this.
};

SeriesLimits suggest_series_limits(Estimate gain);
/// Returns the order of a segment's Taylor models, from the norms of the terms of the series.
int suggest_output_order(std::span<const double> term_norms, const AccuracySettings& accuracy,
                         double step_size);
std::size_t suggest_linear_generator_count(std::size_t state_count);
/// Whether the independent error of the initial `row` should become a generator.
bool is_error_generator_suggested(const TaylorModel& row);
/// Returns the size below which terms of an adjoint segment's `row` should be truncated.
double suggest_adjoint_cutoff(const TaylorModel& row);

/// How to bound a matrix exponential.
struct ExponentialBoundHint {
  bool use_squaring;
  std::size_t max_closure_entries;  ///< Squaring is abandoned if its matrices have more entries.
  bool use_norm_as_fallback;
};

/// `exponent` is the logarithmic norm times the horizon.
ExponentialBoundHint suggest_exponential_bound(std::ptrdiff_t dimension, double exponent);
bool is_sparse_squaring_suggested(std::ptrdiff_t dimension, std::ptrdiff_t nonzero_count);

}  // namespace reachflow
