#pragma once

#include <optional>

#include "core/flow/estimate.h"
#include "core/flow/linear/eigen_types.h"

namespace reachflow {

/// An entrywise bound |e^(At)| <= K·e^(rate·t) for all t up to a horizon.
///
/// It need not be tight: it multiplies only rounding errors, and each only once.
class MatrixExponentialBound {
 public:
  /// The bound holds for every A whose entries are within `relative_error` of those of `a`. Returns
  /// nullopt if it is too expensive to compute or overflows.
  static std::optional<MatrixExponentialBound> compute_bound(const SparseMatrix& a,
                                                             double relative_error, double horizon);

  double get_growth_rate() const { return rate_; }
  /// Returns the spectral radius of K.
  Estimate get_gain() const { return {gain_}; }
  /// Returns an upper bound on K·v, for v >= 0.
  DenseVector apply_factor(const DenseVector& v) const;

 private:
  double rate_ = 0;
  double gain_ = 1;
  std::optional<SparseMatrix> factor_;  ///< K, or nullopt if each row of K sums to 1.
};

}  // namespace reachflow
