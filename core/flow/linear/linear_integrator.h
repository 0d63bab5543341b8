#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/flow/flow_problem.h"
#include "core/flow/flowpipe.h"
#include "core/flow/heuristics/hints.h"
#include "core/flow/linear/linear_system.h"

namespace reachflow {

/// One step of Y' = M·Y + forcing, as a polynomial in τ with a bound on its defect.
struct LinearStep {
  double size = 0;
  int order = 0;
  std::vector<DenseMatrix> terms;  ///< By power of τ, up to `order`.
  DenseMatrix end;                 ///< The rounded sum of the terms; the start of the next step.
  DenseMatrix varying;             ///< Σ |terms[k]| for k >= 1.
  /// Bounds ∫|Y' - M·Y - forcing| over the step plus |end - Y(1)|, before `inflate_bound` is
  /// applied.
  DenseMatrix defect;
  double end_growth = 1;  ///< Upper bound on e^(rate·size).
  double max_growth = 1;  ///< Upper bound on e^(rate·t) for all t in [0, size].
};

/// Integrates a block of vectors Y with one Taylor polynomial per step. In the forward direction, M
/// is the system's matrix and its drift forces column 0. In the adjoint direction, M is the
/// transposed matrix and there is no forcing.
///
/// Errors are never fed back into Y, so they accumulate additively.
class LinearIntegrator {
 public:
  /// `system` must outlive this object.
  LinearIntegrator(const FlowProblem& problem, const LinearSystem& system,
                   LinearDirection direction);
  LinearIntegrator(const LinearIntegrator&) = delete;
  LinearIntegrator& operator=(const LinearIntegrator&) = delete;
  ~LinearIntegrator() = default;

  /// Returns Y at the current time, which the caller may set between steps.
  DenseMatrix& get_start() { return step_.terms[0]; }

  /// Computes the step from the current time. Returns false at the end of the duration or after a
  /// failure.
  bool compute_step();
  /// True from a successful `compute_step` until `finish_step`.
  bool has_step() const { return has_step_; }
  const LinearStep& get_step() const { return step_; }
  /// Moves Y and the clock to the end of the step.
  void finish_step();

  const StepClock& get_clock() const { return clock_; }
  void limit_duration(double time) { clock_.limit_duration(time); }
  Interval get_local_time() const { return {clock_.get_time(), clock_.get_time() + step_.size}; }
  const std::optional<IntegrationFailure>& get_failure() const { return failure_; }
  /// True if a step was shortened below the minimum in the settings.
  bool has_used_shorter_steps() const { return has_used_shorter_steps_; }

 private:
  bool expand_series();
  void bound_defect();

  const LinearSystem& system_;
  SparseMatrix transposed_;  ///< Empty in the forward direction.
  const SparseMatrix& matrix_;
  SparseMatrix matrix_magnitudes_;
  std::size_t max_row_nonzeros_;
  const DenseVector* forcing_;
  SeriesLimits limits_;
  Deadline deadline_;
  StepClock clock_;
  double requested_step_;
  LinearStep step_;
  double growth_step_size_ = 0;  ///< The step size for which `step_.end_growth` was computed.
  bool has_step_ = false;
  bool has_used_shorter_steps_ = false;
  std::optional<IntegrationFailure> failure_;
};

}  // namespace reachflow
