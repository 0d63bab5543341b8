#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "core/flow/heuristics/hints.h"
#include "core/flow/taylor/parametric_zonotope.h"
#include "core/flow/taylor/variational_flow.h"
#include "core/sets/tape_jets.h"
#include "core/support/deadline.h"
#include "core/support/precondition.h"

namespace reachflow {

/// The remainder r of a step, by state variable. Only a successful validation constructs one. It is
/// valid until its `TaylorStep` expands another series.
class ValidatedRemainder {
 public:
  std::span<const double> get_radii() const { return radii_; }

 private:
  template <class Scalar>
  friend class TaylorStep;

  explicit ValidatedRemainder(std::span<const double> radii) : radii_(radii) {}

  std::span<const double> radii_;
};

/// The validated step of docs/step.md, for x' = f(x) given by a tape with its Jacobian.
///
/// `expand_series` computes polynomials P and bounds their defect. If `validate_remainder` then
/// returns r, every solution x from the set exists over the step, and |x - P - M·z| <= r.
/// `advance_set` maps the set to the end of the step. This holds for any `StepParameters`.
template <class Scalar>
class TaylorStep {
 public:
  /// `degree` is the maximum degree of the sets, and `block_count` that of their generator
  /// matrices.
  TaylorStep(const Tape& tape, const MonomialBasis& basis, int degree, int block_count)
      : state_count_(tape.variable_count),
        is_affine_(tape.is_affine()),
        jets_(tape, basis, degree, block_count == 1 ? 1 : 2),
        variational_flow_(tape, block_count),
        last_row_(basis, degree),
        defects_(state_count_),
        tube_(state_count_),
        remainders_(state_count_),
        term_(state_count_),
        next_term_(state_count_),
        growth_(tape.jacobian.size()) {}

  /// Returns false if the polynomials leave the domain of a function or overflow, or if `deadline`
  /// expires.
  bool expand_series(const ParametricZonotope<Scalar>& set, double step_size,
                     const StepParameters& parameters, const Deadline& deadline = {}) {
    REACHFLOW_EXPECTS(step_size >= 0 && has_entry_per_state(parameters));
    is_expanded_ = false;
    step_size_ = step_size;
    order_ = std::clamp(parameters.order, 1, max_order);
    jets_.reserve_order(order_);
    JetAlgebra<Scalar>& algebra = jets_.get_algebra();
    for (int i = 0; i < state_count_; ++i) {
      jets_.get_jet(i).copy_first_row(set.polynomials[i]);
      defects_[i] = {};
      term_[i] = parameters.cutoffs[i] / step_size_;
    }
    if (!has_node_norms_) std::ranges::fill(term_, 0);
    jets_.set_tolerances(term_);
    for (int k = 0; k <= order_; ++k) {
      if ((k % rows_between_deadline_checks == 0 && deadline.has_expired()) ||
          !jets_.compute_row(k))
        return false;
      const Scalar scale = Scalar(step_size_) / Scalar(k + 1.0);
      for (int i = 0; i < state_count_; ++i) {
        // P' = h·f(P) determines row k + 1. Its dropped terms, times (k + 1)·τ^k, are added to the
        // defect.
        const bool is_kept = k < std::min(order_, parameters.state_orders[i]);
        Jet<Scalar>& target = is_kept ? jets_.get_jet(i) : last_row_;
        const auto error = algebra.combine_rows(target, is_kept ? k + 1 : 0,
                                                jets_.get_output(i).summands, k, scale);
        defects_[i] += Majorant::make_monomial((k + 1) * error.rounding, k);
        if (is_kept) {
          const double truncated =
              target.truncate_row(k + 1, std::max(parameters.state_degrees[i], -1));
          defects_[i] += Majorant::make_space_truncation((k + 1) * truncated, k);
        } else {
          defects_[i] += Majorant::make_time_truncation((k + 1) * last_row_.get_norm(0), k);
          if (k < order_) jets_.get_jet(i).truncate_row(k + 1, -1);
        }
      }
    }
    has_node_norms_ = jets_.bound_errors(order_);
    if (!has_node_norms_) return false;
    for (int i = 0; i < state_count_; ++i) {
      defects_[i] = inflate_bound(
          defects_[i] + step_size_ * inflate_bound(jets_.bound_sum_error(jets_.get_output(i))));
    }
    is_expanded_ = std::ranges::all_of(
        defects_, [](const Majorant& defect) { return defect.sup < overflow_threshold; });
    return is_expanded_;
  }

  /// True if every function is analytic on the range of the polynomials of `set`. If not, no step
  /// size can be validated.
  bool is_analytic_on(const ParametricZonotope<Scalar>& set) {
    for (int i = 0; i < state_count_; ++i) jets_.get_jet(i).copy_first_row(set.polynomials[i]);
    has_node_norms_ = is_expanded_ = false;
    return jets_.compute_row(0) && jets_.bound_errors(0);
  }

  /// Requires that `expand_series` has succeeded for `set`.
  std::optional<ValidatedRemainder> validate_remainder(const ParametricZonotope<Scalar>& set,
                                                       const StepParameters& parameters) {
    REACHFLOW_EXPECTS(is_expanded_);
    variational_flow_.expand_series(jets_, step_size_, order_,
                                    std::clamp(parameters.jacobian_order, 1, max_order));
    variational_flow_.compute_bounds(set.generators.get_row_norms());
    for (int i = 0; i < state_count_; ++i) {
      tube_[i] = inflate_bound(suggest_tube_radius(
          variational_flow_.get_image_bound(i).sup,
          defects_[i].mean + variational_flow_.get_residual(i), parameters.remainder_estimates[i]));
    }
    constexpr int max_attempts = 8;
    for (int attempt = 0; attempt < max_attempts; ++attempt) {
      if (!jets_.bound_sensitivities(tube_) || !bound_remainders(step_size_)) return std::nullopt;
      bool is_contained = true;
      for (int i = 0; i < state_count_; ++i) {
        const double deviation =
            inflate_bound(variational_flow_.get_image_bound(i).sup + remainders_[i]);
        if (!(deviation < overflow_threshold && jets_.get_norm(i).sup < overflow_threshold))
          return std::nullopt;
        is_contained = is_contained && deviation < tube_[i];
        tube_[i] = std::max(tube_[i], suggest_wider_tube_radius(deviation, remainders_[i]));
      }
      // For affine dynamics the remainder does not depend on the tube, so a wider tube would
      // contain it.
      if (is_contained || is_affine_) return accept_remainder();
    }
    return std::nullopt;
  }

  /// Maps `set`, for which `remainder` was validated, to the end of the step.
  void advance_set(ParametricZonotope<Scalar>& set, const ValidatedRemainder& remainder,
                   const StepParameters& parameters) {
    REACHFLOW_EXPECTS(is_expanded_);
    is_expanded_ = false;
    std::vector<double>& errors = term_;
    std::ranges::copy(remainder.get_radii(), errors.begin());
    variational_flow_.map_generators(set.generators, errors);
    for (int i = 0; i < state_count_; ++i) {
      if (is_constant(i)) continue;
      Jet<Scalar>& p = set.polynomials[i];
      errors[i] += jets_.get_algebra().evaluate_end_value(p, jets_.get_jet(i), order_);
      int degree = p.get_degree(0);
      while (degree > 1 && p.get_tail_norms(0)[degree] <= parameters.cutoffs[i]) --degree;
      errors[i] = inflate_bound(errors[i] + p.truncate_row(0, degree));
    }
    set.generators.reduce_order(parameters.use_pca, parameters.use_pairs);
    set.generators.add_box(errors);
  }

  int get_order() const { return order_; }
  const Jet<Scalar>& get_polynomial(int state) const { return jets_.get_jet(state); }
  const Majorant& get_defect(int state) const { return defects_[state]; }
  const VariationalFlow<Scalar>& get_variational_flow() const { return variational_flow_; }
  const Tape::Node* get_failed_call() const { return jets_.get_failed_call(); }

 private:
  /// Keeps the operation counts within the range that `inflate_bound` covers.
  static constexpr int max_order = 128;
  /// Reading the clock costs as much as computing a small row of doubles.
  static constexpr int rows_between_deadline_checks = std::is_same_v<Scalar, double> ? 16 : 1;

  /// True if the variable's derivative is zero, in which case P + M·z is exact.
  bool is_constant(int state) const { return jets_.get_output(state).summands.empty(); }

  bool has_entry_per_state(const StepParameters& parameters) const {
    return std::ranges::min({parameters.state_orders.size(), parameters.state_degrees.size(),
                             parameters.cutoffs.size(), parameters.remainder_estimates.size()}) >=
           defects_.size();
  }

  ValidatedRemainder accept_remainder() {
    for (int i = 0; i < state_count_; ++i) {
      if (is_constant(i)) remainders_[i] = 0;
    }
    return ValidatedRemainder(remainders_);
  }

  /// Bounds r = Σ Â^j·U/(j + 1)! for solutions that stay in the tube.
  bool bound_remainders(double h) {
    const auto entries = variational_flow_.get_entries();
    for (int i = 0; i < state_count_; ++i)
      term_[i] = defects_[i].mean + variational_flow_.get_residual(i);
    for (std::size_t e = 0; e < entries.size(); ++e) {
      const auto& entry = entries[e];
      const double variation =
          inflate_bound(entry.coefficient.bound_magnitude() * jets_.get_sensitivity(entry.node));
      const double deviation = inflate_bound(entry.error + h * variation / 2);
      term_[entry.row] += deviation * variational_flow_.get_image_bound(entry.column).mean;
      growth_[e] = std::max(0.0, round_sum_up(entry.sup, deviation));
      if (!(entry.sup + deviation < overflow_threshold)) return false;
    }
    for (int i = 0; i < state_count_; ++i) remainders_[i] = term_[i] = inflate_bound(term_[i]);
    constexpr double max_tail_fraction = 0x1p-6;
    constexpr int max_terms = 200;
    for (int j = 1; j < max_terms; ++j) {
      apply_growth_matrix(term_);
      double tail_fraction = 0;
      for (int i = 0; i < state_count_; ++i) {
        term_[i] = inflate_bound(next_term_[i] / (j + 1));
        // The constant keeps a sum that consists only of underflow bounds well above its last term.
        remainders_[i] = inflate_bound(remainders_[i] + term_[i] + 0x1p10 * underflow_bound);
        if (!(remainders_[i] < overflow_threshold)) return false;
        tail_fraction = std::max(tail_fraction, term_[i] / remainders_[i]);
      }
      if (tail_fraction <= max_tail_fraction && is_tail_geometric(j)) {
        for (double& remainder : remainders_)
          remainder = inflate_bound(remainder * (1 + tail_fraction));
        return true;
      }
    }
    return false;
  }

  /// True if the bounds on the terms after term `j` decrease by a factor of at least 2 each.
  bool is_tail_geometric(int j) {
    apply_growth_matrix(remainders_);
    for (int i = 0; i < state_count_; ++i) {
      if (!(inflate_bound(next_term_[i]) <= (j + 2) * remainders_[i] / 2)) return false;
    }
    return true;
  }

  void apply_growth_matrix(const std::vector<double>& vector) {
    std::ranges::fill(next_term_, 0);
    const auto entries = variational_flow_.get_entries();
    for (std::size_t e = 0; e < entries.size(); ++e) {
      next_term_[entries[e].row] += growth_[e] * vector[entries[e].column];
    }
  }

  int state_count_;
  bool is_affine_;
  double step_size_ = 0;
  int order_ = 0;
  bool is_expanded_ = false;
  bool has_node_norms_ = false;
  TapeJets<Scalar> jets_;
  VariationalFlow<Scalar> variational_flow_;
  Jet<Scalar> last_row_;
  std::vector<Majorant> defects_;
  std::vector<double> tube_;
  std::vector<double> remainders_;
  std::vector<double> term_;
  std::vector<double> next_term_;
  std::vector<double> growth_;  ///< Â, by entry of the Jacobian.
};

}  // namespace reachflow
