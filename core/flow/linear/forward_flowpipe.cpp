#include <algorithm>
#include <utility>

#include "core/flow/auxiliary_rows.h"
#include "core/flow/generator_matrix.h"
#include "core/flow/heuristics/hints.h"
#include "core/flow/lazy_enclosure.h"
#include "core/flow/linear/linear_engine.h"
#include "core/flow/linear/linear_integrator.h"
#include "core/sets/image.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

/// Uses the first `column_count` columns. Eigen's row-wise reduction is slow for a single column.
double compute_max_row_norm(const DenseMatrix& block, Eigen::Index column_count) {
  return block.cols() == 1 ? block.lpNorm<Eigen::Infinity>()
                           : block.leftCols(column_count).cwiseAbs().rowwise().sum().maxCoeff();
}

/// The columns of Y are the coefficients of the set's polynomial, then its generators, then the
/// impulse response of each input.
///
/// The effect of the inputs is a sum of the impulse responses at all earlier times. That sum is
/// never multiplied by the matrix again, so its order reduction causes no wrapping effect.
class ForwardFlowpipe final : public Flowpipe, private LazyEnclosure {
 public:
  ForwardFlowpipe(const FlowProblem& problem, const LinearSystem& system,
                  const ConstrainedImageSet& start, WitnessGuarantee witness_guarantee)
      : system_(system),
        accuracy_(problem.accuracy),
        integrator_(problem, system, LinearDirection::Forward),
        state_count_(static_cast<int>(system.a.rows())),
        input_count_(system.inputs.cols()),
        basis_(start.get_basis()),
        degree_(std::ranges::max_element(std::span(start.get_rows()).first(state_count_), {},
                                         &TaylorModel::get_degree)
                    ->get_degree()),
        monomial_count_(static_cast<Eigen::Index>(basis_->count_monomials(degree_))),
        auxiliary_rows_(start, state_count_),
        witness_guarantee_(witness_guarantee),
        input_generators_(state_count_, 1, suggest_linear_generator_count(state_count_)) {
    for (ErrorBounds* errors : {&start_errors_, &step_errors_})
      errors->set = errors->responses = errors->response_integral = errors->decoupled =
          errors->interpolation = DenseVector::Zero(state_count_);
    const auto rows = std::span(start.get_rows()).first(state_count_);
    const GeneratorMatrix<double> generators = distribute_initial_errors(rows);
    generator_count_ = static_cast<Eigen::Index>(generators.get_count());
    DenseMatrix& y = integrator_.get_start() =
        DenseMatrix::Zero(state_count_, monomial_count_ + generator_count_ + input_count_);
    for (int i = 0; i < state_count_; ++i) {
      std::ranges::copy(rows[i].get_row(0), &y(i, 0));
      std::copy_n(generators.get_row(i), generator_count_, y.row(i).data() + monomial_count_);
    }
    y.rightCols(input_count_) = system.inputs;
  }

  bool advance_step(bool /*keep_parameterization*/) override {
    clear_cache();
    if (integrator_.has_step()) finish_step();
    if (!integrator_.compute_step()) return false;
    accumulate_errors();
    select_output_order();
    return true;
  }

  Interval get_local_time() const override { return integrator_.get_local_time(); }
  const Enclosure& get_time_interval_set() const override { return *this; }
  int get_order() const override { return output_order_; }
  std::optional<IntegrationFailure> get_failure() const override {
    return integrator_.get_failure();
  }
  IntegrationDiagnostics get_diagnostics() const override {
    return {.used_shorter_steps = integrator_.has_used_shorter_steps(),
            .used_higher_order = has_used_higher_order_};
  }

  ConstrainedImageSet get_time_point_set() const override {
    std::vector<TaylorModel> rows = extract_polynomials(0);
    const DenseVector errors = bound_errors(start_errors_);
    for (int i = 0; i < state_count_; ++i) {
      rows[i].add_error(errors[i]);
      add_generators(rows[i], i, step_.terms[0].row(i).segment(monomial_count_, generator_count_),
                     step_.terms[0].row(i).tail(input_count_) * pending_weight_, {});
    }
    return to_image_set(std::move(rows), 0);
  }

  bool is_reparameterized() const override { return false; }
  std::vector<std::unique_ptr<Flowpipe>> take_split_flowpipes() override { return {}; }
  void limit_duration(double time) override { integrator_.limit_duration(time); }
  void clear_witness_guarantee() override { witness_guarantee_ = WitnessGuarantee::None; }
  void restrict_domain(const Subdomain& subdomain) override { pending_subdomain_ = subdomain; }

 private:
  using RowVector = Eigen::RowVectorXd;

  /// Error bounds by state variable. The first three must still be multiplied by the factor K of
  /// the exponential bound.
  struct ErrorBounds {
    DenseVector set;                ///< The defects of the set's columns.
    DenseVector responses;          ///< The defects of the impulse responses.
    DenseVector response_integral;  ///< The integral of `responses`.
    DenseVector decoupled;          ///< The total, for a variable with a zero row in A.
    DenseVector interpolation;      ///< The linear interpolation error of the responses.
  };

  /// Returns the generators of `rows`. Each independent error becomes either one more generator or
  /// part of `start_errors_`.
  GeneratorMatrix<double> distribute_initial_errors(std::span<const TaylorModel> rows) {
    GeneratorMatrix<double> generators(state_count_, 1,
                                       suggest_linear_generator_count(state_count_));
    generators.add_generators(count_generators(rows), [&](int i, std::size_t j) {
      return j < rows[i].get_generators().size() ? rows[i].get_generators()[j] : 0;
    });
    generators.reduce_order(true);
    std::vector<double> errors(state_count_);
    for (int i = 0; i < state_count_; ++i) {
      if (is_error_generator_suggested(rows[i])) {
        errors[i] = rows[i].get_independent_error();
      } else {
        start_errors_.set[i] = start_errors_.decoupled[i] = rows[i].get_independent_error();
      }
    }
    generators.add_box(errors);
    return generators;
  }

  /// Bounds the errors over the step that has just been computed.
  void accumulate_errors() {
    const DenseVector set_defect =
        step_.defect.leftCols(monomial_count_ + generator_count_).rowwise().sum() +
        step_.size * system_.disturbance_bound;
    const DenseVector response_defect = step_.defect.rightCols(input_count_).rowwise().sum();
    const auto inflate = [](double x) { return inflate_bound(x); };
    step_errors_.set = (step_.max_growth * (start_errors_.set + set_defect)).unaryExpr(inflate);
    step_errors_.responses =
        (step_.max_growth * (start_errors_.responses + response_defect)).unaryExpr(inflate);
    step_errors_.response_integral =
        (start_errors_.response_integral + step_.size * step_errors_.responses).unaryExpr(inflate);
    for (int i = 0; i < state_count_; ++i) {
      // The defect of a constant variable is exactly zero; any other consists of products, which
      // may have underflowed.
      const bool is_constant = system_.drift[i] == 0 && system_.disturbance_bound[i] == 0;
      const double sum = start_errors_.decoupled[i] + set_defect[i];
      step_errors_.decoupled[i] = is_constant ? inflate_sum(sum) : inflate_bound(sum);
    }
    step_errors_.interpolation = start_errors_.interpolation;
    if (input_count_ > 0) {
      // ∫|τ^k - τ| is at most 1/2 - 1/(k + 1); and the interpolant ends at `step_.end`, not at the
      // exact sum.
      DenseVector interpolation_error =
          response_defect +
          bound_relative_error(4) * (step_.terms[0].rightCols(input_count_).cwiseAbs() +
                                     step_.varying.rightCols(input_count_))
                                        .rowwise()
                                        .sum();
      for (int k = 2; k <= step_.order; ++k)
        interpolation_error += (0.5 - 1.0 / (k + 1)) *
                               step_.terms[k].rightCols(input_count_).cwiseAbs().rowwise().sum();
      step_errors_.interpolation =
          (start_errors_.interpolation + step_.size * interpolation_error).unaryExpr(inflate);
    }
    end_set_error_ =
        (step_.end_growth * start_errors_.set + step_.max_growth * set_defect).unaryExpr(inflate);
  }

  /// `make_image_set` adds the terms above this order to the error.
  void select_output_order() {
    std::vector<double> norms;
    for (int k = 0; k <= step_.order; ++k)
      norms.push_back(compute_max_row_norm(step_.terms[k], monomial_count_));
    output_order_ = std::clamp(suggest_output_order(norms, accuracy_, step_.size), 0, step_.order);
    if (accuracy_.orders && output_order_ > std::ranges::max(accuracy_.orders->max_orders))
      has_used_higher_order_ = true;
  }

  void finish_step() {
    // The trapezoid weight of the response at the start of the step is complete, unless the
    // response at its end is equal, as with constant rate bounds; then both share one generator.
    if (step_.end.rightCols(input_count_) == step_.terms[0].rightCols(input_count_)) {
      pending_weight_ += step_.size;
    } else {
      input_generators_.reduce_order(false);
      input_generators_.add_generators(input_count_, [&](int i, std::size_t j) {
        return (pending_weight_ + step_.size / 2) *
               step_.terms[0](i, monomial_count_ + generator_count_ + j);
      });
      pending_weight_ = step_.size / 2;
    }
    start_errors_ = step_errors_;
    start_errors_.set = end_set_error_;
    integrator_.finish_step();
    if (pending_subdomain_) apply_restriction(*std::exchange(pending_subdomain_, std::nullopt));
    const std::span<const double> inputs = integrator_.get_clock().get_inputs();
    std::ranges::copy(inputs, integrator_.get_start().col(0).end() - std::ssize(inputs));
  }

  void apply_restriction(const Subdomain& subdomain) {
    for (int i = 0; i < state_count_; ++i) {
      double error = 0;
      for (int axis = 1; axis < subdomain.get_axis_count(); ++axis) {
        if (!subdomain.get_affine_map(axis).is_identity())
          error += change_variable(&integrator_.get_start()(i, 0), *basis_, degree_, axis - 1,
                                   subdomain.get_affine_map(axis));
      }
      start_errors_.set[i] = inflate_bound(start_errors_.set[i] + error);
      if (error != 0)
        start_errors_.decoupled[i] = inflate_bound(start_errors_.decoupled[i] + error);
    }
    auxiliary_rows_.restrict_domain(subdomain);
  }

  /// Bounds the distance of each state variable from the set that the columns represent.
  DenseVector bound_errors(const ErrorBounds& errors) const {
    DenseVector result =
        system_.exponential_bound.apply_factor(errors.set + errors.response_integral);
    for (int i = 0; i < state_count_; ++i) {
      const bool is_decoupled =
          system_.a.row(i).nonZeros() == 0 && system_.inputs.row(i).nonZeros() == 0;
      result[i] =
          is_decoupled ? errors.decoupled[i] : inflate_bound(result[i] + errors.interpolation[i]);
    }
    return result;
  }

  std::vector<TaylorModel> extract_polynomials(int order) const {
    std::vector<TaylorModel> rows;
    rows.reserve(state_count_ + auxiliary_rows_.size());
    for (int i = 0; i < state_count_; ++i) {
      TaylorModel& row = rows.emplace_back(basis_, order, degree_);
      for (int k = 0; k <= order; ++k)
        std::copy_n(step_.terms[k].row(i).data(), monomial_count_, row.get_row(k).begin());
      row.truncate_small_terms(0);
    }
    return rows;
  }

  /// `ErrorBounds::interpolation` covers the rounding of the weights of the responses.
  void add_generators(TaylorModel& row, int state, const RowVector& set_generators,
                      const RowVector& at_start, const RowVector& at_end) const {
    std::vector<double> generators(set_generators.begin(), set_generators.end());
    generators.insert(generators.end(), input_generators_.get_row(state),
                      input_generators_.get_row(state) + input_generators_.get_count());
    generators.insert(generators.end(), at_start.begin(), at_start.end());
    generators.insert(generators.end(), at_end.begin(), at_end.end());
    row.set_generators(std::move(generators));
  }

  ConstrainedImageSet to_image_set(std::vector<TaylorModel> rows, double duration) const {
    return auxiliary_rows_.complete_set(std::move(rows), integrator_.get_clock().get_time(),
                                        duration);
  }

  ConstrainedImageSet make_image_set() const override {
    std::vector<TaylorModel> rows = extract_polynomials(output_order_);
    DenseVector errors = DenseVector::Zero(state_count_);
    for (int k = output_order_ + 1; k <= step_.order; ++k)
      errors += step_.terms[k].leftCols(monomial_count_).cwiseAbs().rowwise().sum();
    // Generators are evaluated at τ = 1/2, which halves the error from their variation over the
    // step.
    DenseMatrix middle = step_.terms[0].middleCols(monomial_count_, generator_count_);
    if (step_.order > 0) {
      const auto slopes = step_.terms[1].middleCols(monomial_count_, generator_count_);
      middle += 0.5 * slopes;
      errors += (0.5 * slopes.cwiseAbs() +
                 slopes.cwiseAbs().cwiseMin(bound_relative_error(1) * middle.cwiseAbs()))
                    .rowwise()
                    .sum();
    }
    for (int k = 2; k <= step_.order; ++k)
      errors +=
          step_.terms[k].middleCols(monomial_count_, generator_count_).cwiseAbs().rowwise().sum();
    const DenseVector error_bounds = bound_errors(step_errors_);
    for (int i = 0; i < state_count_; ++i) {
      rows[i].add_error(round_sum_up(inflate_sum(errors[i]), error_bounds[i]));
      add_generators(rows[i], i, middle.row(i),
                     step_.terms[0].row(i).tail(input_count_) * (pending_weight_ + step_.size / 2),
                     step_.end.row(i).tail(input_count_) * (step_.size / 2));
    }
    return to_image_set(std::move(rows), step_.size);
  }

  void append_bounding_box(Box& box) const override {
    const DenseVector errors = bound_errors(step_errors_);
    const Eigen::Index other_column_count = monomial_count_ + generator_count_ - 1;
    for (int i = 0; i < state_count_; ++i) {
      double negative_sum = 0;
      double positive_sum = 0;
      for (int k = 1; k <= step_.order; ++k)
        (step_.terms[k](i, 0) < 0 ? negative_sum : positive_sum) += std::abs(step_.terms[k](i, 0));
      const auto sizes = step_.terms[0].row(i).cwiseAbs() + step_.varying.row(i);
      const double spread = sizes.segment(1, other_column_count).sum() +
                            (pending_weight_ + step_.size) * sizes.tail(input_count_).sum() +
                            input_generators_.get_row_norms()[i] + errors[i];
      box.push_back(step_.terms[0](i, 0) + Interval(-inflate_sum(negative_sum + spread),
                                                    inflate_sum(positive_sum + spread)));
    }
    auxiliary_rows_.complete_box(box, get_local_time());
  }

  WitnessGuarantee get_witness_guarantee() const override { return witness_guarantee_; }

  const LinearSystem& system_;
  const AccuracySettings& accuracy_;
  LinearIntegrator integrator_;
  const LinearStep& step_ = integrator_.get_step();
  int state_count_;
  Eigen::Index input_count_;
  BasisPtr basis_;
  int degree_;
  Eigen::Index monomial_count_;
  Eigen::Index generator_count_ = 0;
  AuxiliaryRows auxiliary_rows_;
  WitnessGuarantee witness_guarantee_;

  GeneratorMatrix<double> input_generators_;  ///< The weighted responses of earlier steps.
  double pending_weight_ = 0;                 ///< Trapezoid weight so far of the response at τ = 0.
  ErrorBounds start_errors_;
  ErrorBounds step_errors_;
  DenseVector end_set_error_;
  std::optional<Subdomain> pending_subdomain_;
  int output_order_ = 0;
  bool has_used_higher_order_ = false;
};

}  // namespace

std::unique_ptr<Flowpipe> make_linear_flowpipe(const FlowProblem& problem,
                                               const LinearSystem& system,
                                               const ConstrainedImageSet& start,
                                               WitnessGuarantee witness_guarantee) {
  REACHFLOW_EXPECTS(system.a.rows() == problem.dynamics.variable_count);
  return std::make_unique<ForwardFlowpipe>(problem, system, start, witness_guarantee);
}

}  // namespace reachflow
