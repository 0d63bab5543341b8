#include <utility>

#include "core/flow/heuristics/hints.h"
#include "core/flow/lazy_enclosure.h"
#include "core/flow/linear/linear_engine.h"
#include "core/flow/linear/linear_integrator.h"
#include "core/sets/image.h"
#include "core/support/precondition.h"
#include "core/taylor/range.h"

namespace reachflow {
namespace {

/// The set center + shape·ξ ± error, for ξ in the unit box.
struct SparseZonotope {
  DenseVector center;
  SparseMatrix shape;  ///< Transposed: one row per parameter.
  DenseVector error;

  explicit SparseZonotope(const InitialSet& set) {
    const Tape tape = compile_tape(set.image, static_cast<int>(set.domain.size()));
    REACHFLOW_EXPECTS(tape.is_affine() && set.constraints.empty());
    const auto state_count = static_cast<Eigen::Index>(set.image.size());
    std::vector<int> index_map;
    int parameter_count = 0;
    for (const RationalRange& side : set.domain)
      index_map.push_back(side.is_point() ? -1 : parameter_count++);
    center = error = DenseVector::Zero(state_count);
    std::vector<Eigen::Triplet<double>> entries;
    for (Eigen::Index i = 0; i < state_count; ++i) {
      Interval center_range;
      for (const Tape::Term& term : tape.outputs[i]) {
        center_range +=
            term.node == tape.get_constant_node()
                ? term.enclosure
                : term.enclosure * enclose_rational(set.domain[term.node].get_midpoint());
        if (term.node == tape.get_constant_node() || index_map[term.node] < 0) continue;
        const Interval slope =
            term.enclosure * enclose_rational(set.domain[term.node].get_radius());
        entries.emplace_back(index_map[term.node], i, slope.get_midpoint());
        error[i] = round_sum_up(error[i], slope.get_radius());
      }
      center[i] = center_range.get_midpoint();
      error[i] = round_sum_up(error[i], center_range.get_radius());
    }
    shape.resize(parameter_count, state_count);
    shape.setFromTriplets(entries.begin(), entries.end());
  }
};

/// Each column of Y is λ(s) = e^(A's)·ℓ for one linear form ℓ, so that
///   ℓ·x(t) = λ(t)·x(0) + ∫ λ(s)·(drift + inputs·u(t - s) + w(t - s)) ds.
class AdjointFlowpipe final : public ImageSetFlowpipe, private LazyEnclosure {
 public:
  AdjointFlowpipe(const FlowProblem& problem, const LinearSystem& system, const InitialSet& start,
                  std::span<const LinearForm> forms)
      : system_(system),
        integrator_(problem, system, LinearDirection::Adjoint),
        start_(start),
        input_rows_(system.inputs.transpose()),
        basis_(std::make_shared<const MonomialBasis>(static_cast<int>(start_.shape.rows()), 1)),
        integrals_(forms.size()) {
    const Eigen::Index state_count = system.a.rows();
    start_magnitudes_ =
        start_.center.cwiseAbs() +
        start_.shape.cwiseAbs().transpose() * DenseVector::Ones(start_.shape.rows()) + start_.error;
    forcing_magnitudes_ = system.drift.cwiseAbs() +
                          system.inputs.cwiseAbs() * DenseVector::Ones(system.inputs.cols()) +
                          system.disturbance_bound;
    start_weights_ = system.exponential_bound.apply_factor(start_magnitudes_);
    forcing_weights_ = system.exponential_bound.apply_factor(forcing_magnitudes_);
    DenseMatrix& y = integrator_.get_start();
    y.setZero(state_count, std::ssize(forms));
    for (std::size_t j = 0; j < forms.size(); ++j) {
      for (const auto& [axis, coefficient] : forms[j]) {
        y(axis, static_cast<Eigen::Index>(j)) = coefficient.get_midpoint();
        integrals_[j].start_defect += coefficient.get_radius() * start_weights_[axis];
        integrals_[j].forcing_defect += coefficient.get_radius() * forcing_weights_[axis];
      }
    }
  }

  bool advance_step(bool /*keep_parameterization*/) override {
    clear_cache();
    if (integrator_.has_step()) integrator_.finish_step();
    if (!integrator_.compute_step()) return false;
    enclose_forms();
    return true;
  }

  Interval get_local_time() const override { return integrator_.get_local_time(); }
  const Enclosure& get_time_interval_set() const override { return *this; }
  int get_order() const override { return step_.order; }
  std::optional<IntegrationFailure> get_failure() const override {
    return integrator_.get_failure();
  }
  IntegrationDiagnostics get_diagnostics() const override {
    return {.used_shorter_steps = integrator_.has_used_shorter_steps()};
  }

 private:
  /// The integrals for one linear form, up to the end of the current step.
  struct ProjectionIntegrals {
    double start_defect = 0;    ///< The error of λ, weighted by |x(0)|.
    double forcing_defect = 0;  ///< The error of λ, weighted by the forcing.
    Interval drift_integral;    ///< ∫ λ·drift.
    double input_integral = 0;  ///< Upper bound on the rest of the integral.
  };

  /// Computes `rows_` for the current step, and extends the integrals over it.
  void enclose_forms() {
    const DenseMatrix sizes = step_.terms[0].cwiseAbs() + step_.varying;
    const double rounding = bound_relative_error(system_.a.rows() + 2);
    rows_.clear();
    for (Eigen::Index j = 0; j < std::ssize(integrals_); ++j) {
      ProjectionIntegrals& integrals = integrals_[j];
      // With one column per power of τ, every product below operates on contiguous rows.
      series_.resize(system_.a.rows(), step_.order + 1);
      for (int k = 0; k <= step_.order; ++k) series_.col(k) = step_.terms[k].col(j);
      const Eigen::RowVectorXd centers = start_.center.transpose() * series_;
      const Eigen::RowVectorXd drifts = system_.drift.transpose() * series_;
      const DenseMatrix slopes = start_.shape * series_;
      TaylorModel& row = rows_.emplace_back(basis_, step_.order + 1, 1);
      for (int k = 0; k <= step_.order; ++k) {
        row.get_row(k)[0] = centers[k];
        std::ranges::copy(slopes.col(k), row.get_row(k).begin() + 1);
      }
      row.add_term(0, 0, integrals.drift_integral);
      for (int k = 0; k <= step_.order; ++k) {
        const Interval term = Interval(drifts[k]) * step_.size / (k + 1);
        row.add_term(k + 1, 0, term);
        integrals.drift_integral += term;
      }
      // Underflow loses at most `underflow_bound` in each entry of the defect.
      const DenseVector defect = step_.defect.col(j).array() + underflow_bound;
      const double start_defect = start_weights_.dot(defect);
      const double forcing_defect = forcing_weights_.dot(defect);
      const double propagated_defect =
          step_.max_growth * (integrals.forcing_defect + forcing_defect);
      const double rounding_error =
          sizes.col(j).dot(rounding * forcing_magnitudes_ + system_.disturbance_bound);
      integrals.input_integral =
          inflate_bound(integrals.input_integral +
                        step_.size * (bound_mean_response() + rounding_error + propagated_defect));
      row.add_error(inflate_bound(integrals.input_integral +
                                  step_.max_growth * (integrals.start_defect + start_defect) +
                                  sizes.col(j).dot(rounding * start_magnitudes_ + start_.error)));
      integrals.start_defect = inflate_bound(step_.end_growth * integrals.start_defect +
                                             step_.max_growth * start_defect);
      integrals.forcing_defect = inflate_bound(step_.end_growth * integrals.forcing_defect +
                                               step_.max_growth * forcing_defect);
      row.truncate_small_terms(suggest_adjoint_cutoff(row));
    }
  }

  /// Returns an upper bound on the mean of Σ |λ·input| over the step.
  double bound_mean_response() const {
    const DenseMatrix responses = input_rows_ * series_;
    double sum = 0;
    for (Eigen::Index input = 0; input < input_rows_.rows(); ++input) {
      TaylorModel response(basis_, step_.order, 0);
      for (int k = 0; k <= step_.order; ++k) response.get_row(k)[0] = responses(input, k);
      sum += bound_mean_magnitude(response);
    }
    return sum;
  }

  ConstrainedImageSet make_image_set() const override {
    std::vector<TaylorModel> rows = rows_;
    add_local_time(rows.emplace_back(basis_, 0, 0), integrator_.get_clock().get_time(), step_.size);
    return {std::move(rows), static_cast<int>(rows_.size())};
  }

  void append_bounding_box(Box& box) const override {
    for (const TaylorModel& row : rows_) box.push_back(enclose_range(row));
    box.push_back(get_local_time());
  }

  /// No invariant ends a run, so every ξ has one.
  WitnessGuarantee get_witness_guarantee() const override { return WitnessGuarantee::EveryPoint; }

  const LinearSystem& system_;
  LinearIntegrator integrator_;
  const LinearStep& step_ = integrator_.get_step();
  SparseZonotope start_;
  SparseMatrix input_rows_;
  BasisPtr basis_;
  // By state variable: upper bounds on |x(0)| and on |drift + inputs·u + w|, and their products
  // with the factor K of the exponential bound.
  DenseVector start_magnitudes_;
  DenseVector forcing_magnitudes_;
  DenseVector start_weights_;
  DenseVector forcing_weights_;
  std::vector<ProjectionIntegrals> integrals_;
  DenseMatrix series_;  ///< λ of one linear form over the step.
  std::vector<TaylorModel> rows_;
};

}  // namespace

std::unique_ptr<ImageSetFlowpipe> make_adjoint_flowpipe(const FlowProblem& problem,
                                                        const LinearSystem& system,
                                                        const InitialSet& start,
                                                        std::span<const LinearForm> forms) {
  return std::make_unique<AdjointFlowpipe>(problem, system, start, forms);
}

}  // namespace reachflow
