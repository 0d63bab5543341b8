#include "core/flow/linear/linear_integrator.h"
#include "core/support/precondition.h"

#include <algorithm>
#include <cmath>

namespace reachflow {
namespace {

/// For a smaller block, reading the clock costs more than a product.
constexpr Eigen::Index min_timed_entries = 10'000;

/// Computes out = matrix·block. Eigen's loop over the columns of `block` is slow for a single
/// column.
void multiply_block(DenseMatrix& out, const SparseMatrix& matrix, const DenseMatrix& block) {
  out.resize(matrix.rows(), block.cols());
  if (block.cols() == 1) {
    DenseVector::Map(out.data(), out.size()).noalias() =
        matrix * DenseVector::Map(block.data(), block.size());
  } else {
    out.noalias() = matrix * block;
  }
}

}  // namespace

LinearIntegrator::LinearIntegrator(const FlowProblem& problem, const LinearSystem& system,
                                   LinearDirection direction)
    : system_(system),
      transposed_(direction == LinearDirection::Adjoint ? SparseMatrix(system.a.transpose())
                                                        : SparseMatrix()),
      matrix_(direction == LinearDirection::Adjoint ? transposed_ : system.a),
      matrix_magnitudes_(matrix_.cwiseAbs()),
      max_row_nonzeros_(count_max_row_nonzeros(matrix_)),
      forcing_(direction == LinearDirection::Adjoint ? nullptr : &system.drift),
      limits_(suggest_series_limits(system.exponential_bound.get_gain())),
      deadline_(problem.deadline),
      clock_(problem.make_step_clock()),
      requested_step_(suggest_linear_step(clock_,
                                          {.direction = direction,
                                           .has_inputs = system.inputs.cols() > 0,
                                           .has_signal = problem.signal != nullptr,
                                           .spectral_radius = system.spectral_radius},
                                          problem.refinement)) {
  step_.terms.resize(1);
}

bool LinearIntegrator::compute_step() {
  REACHFLOW_EXPECTS(!has_step_ && get_start().rows() == matrix_.cols());
  if (clock_.is_finished()) return false;
  while (true) {
    step_.size = clock_.clamp_step(suggest_fitted_step(clock_, requested_step_));
    if (expand_series()) break;
    if (step_.size <= clock_.get_step_floor() || deadline_.has_expired()) {
      failure_ = IntegrationFailure{clock_.get_time(), {}};
      return false;
    }
    requested_step_ = step_.size / 2;
    has_used_shorter_steps_ = requested_step_ < clock_.get_min_step();
  }
  if (step_.size != growth_step_size_) {
    step_.end_growth =
        enclose_function(ElementaryFunction::Exp,
                         Interval(system_.exponential_bound.get_growth_rate()) * step_.size)
            .value_or(Interval::make_entire_line())
            .get_upper();
    step_.max_growth = std::max(1.0, step_.end_growth);
    growth_step_size_ = step_.size;
  }
  bound_defect();
  has_step_ = true;
  return true;
}

void LinearIntegrator::finish_step() {
  REACHFLOW_EXPECTS(has_step_);
  has_step_ = false;
  get_start().swap(step_.end);
  clock_.advance_time(step_.size);
}

/// Returns false if the step is so long that cancellation would destroy the precision of the
/// series, or if the deadline expires.
bool LinearIntegrator::expand_series() {
  double scale = step_.terms[0].lpNorm<1>();
  if (forcing_ != nullptr) scale = std::max(scale, step_.size * forcing_->lpNorm<1>());
  const double max_term = std::min(scale * limits_.max_term_ratio, overflow_threshold);
  for (step_.order = 0; step_.order < limits_.max_order && scale < 1e100; ++step_.order) {
    if (std::ssize(step_.terms) < step_.order + 2) step_.terms.emplace_back();
    DenseMatrix& term = step_.terms[step_.order + 1];
    multiply_block(term, matrix_, step_.terms[step_.order]);
    if (step_.order == 0 && forcing_ != nullptr) term.col(0) += *forcing_;
    term *= step_.size / (step_.order + 1);
    const double size = term.lpNorm<1>();
    if (!(size <= max_term) || (term.size() > min_timed_entries && deadline_.has_expired()))
      return false;
    if (size <= limits_.negligible_term_ratio * scale) return true;
  }
  return false;
}

void LinearIntegrator::bound_defect() {
  step_.end.setZero(step_.terms[0].rows(), step_.terms[0].cols());
  step_.varying = step_.end;
  for (int k = step_.order; k > 0; --k) {
    step_.end += step_.terms[k];
    step_.varying += step_.terms[k].cwiseAbs();
  }
  step_.end += step_.terms[0];
  // The first truncated term, and the rounding error of the sum, which is zero if only zeros are
  // added.
  step_.defect =
      step_.terms[step_.order + 1].cwiseAbs() + bound_relative_error(step_.order) * step_.varying +
      step_.varying.cwiseMin(bound_relative_error(1) * step_.end.cwiseAbs()) * inflate_bound(1);
  // The rounding error of each product, and the error of the matrix entries.
  const double rounding =
      step_.size * (bound_relative_error(max_row_nonzeros_ + 4) + LinearSystem::relative_error);
  DenseMatrix sizes;
  multiply_block(sizes, matrix_magnitudes_, step_.terms[0].cwiseAbs() + step_.varying);
  step_.defect += rounding * sizes;
  if (forcing_ != nullptr) step_.defect.col(0) += rounding * forcing_->cwiseAbs();
}

}  // namespace reachflow
