#pragma once

#include "core/flow/refinement_level.h"
#include "core/verify/strategy.h"

namespace reachflow {

/// True if `expression` multiplies variables or applies a function to one, even if such terms
/// cancel. This test is much faster than the compilation of a large linear system.
bool is_syntactically_nonlinear(const Expression& expression);

/// Estimates the work of one flowpipe segment of a model, from the size of its dynamics in the
/// first initial mode and of its polynomials.
class SegmentWorkEstimator {
 public:
  explicit SegmentWorkEstimator(const Model& model);

  /// The result is at least `work_per_segment` times `segment_count`.
  WorkUnits estimate_work(std::size_t segment_count, RefinementLevel refinement) const;

 private:
  int parameter_count_ = 0;
  WorkUnits work_per_monomial_ = 0;
  WorkUnits generator_work_ = 0;
};

/// True if a single flowpipe may take far longer than a search or a back-substitution: its Taylor
/// models then carry parameters or inputs through nonlinear dynamics, with jumps or many variables.
bool has_expensive_flowpipe(const System& system);

}  // namespace reachflow
