#pragma once

#include "core/flow/linear/matrix_exponential_bound.h"

namespace reachflow {

/// The system x' = A·x + drift + inputs·u(t) + w(t) with |u| <= 1 and |w| <= disturbance_bound.
/// Each entry of A is within `relative_error` of that of `a`.
struct LinearSystem {
  static constexpr double relative_error = 1e-15;

  SparseMatrix a;
  DenseVector drift;
  SparseMatrix inputs;
  DenseVector disturbance_bound;
  MatrixExponentialBound exponential_bound;
  Estimate spectral_radius;  ///< Of A.
};

}  // namespace reachflow
