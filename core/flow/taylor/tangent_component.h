#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "core/numeric/matrix.h"

namespace reachflow {

/// The component b of the tangent ∂p/∂ξ_l for one state variable. In the methods, `factors` holds
/// the blocks of a function κ that is affine in ξ.
template <class Scalar>
struct TangentComponent {
  std::vector<Scalar> low_terms;  ///< The terms of degree at most 1, by block.
  double slope_norm = 0;          ///< The norm of the terms of degree 1.
  double curvature_norm = 0;      ///< The norm of the terms above degree 1.

  /// Returns one block of g - κ·b, where `entry` is that block of the generator g.
  Scalar compute_residual(const Scalar& entry, std::span<const double> factors,
                          std::size_t block) const {
    const Scalar projection = Scalar(factors[0]) * low_terms[block];
    return entry - (block == 0 ? projection : projection + Scalar(factors[block]) * low_terms[0]);
  }

  /// Bounds the norm of the terms of κ·b above degree 1.
  double bound_nonaffine_terms(std::span<const double> factors) const {
    const double factor_slope_norm = compute_l1_norm(factors.subspan(1));
    return (std::abs(factors[0]) + factor_slope_norm) * curvature_norm +
           factor_slope_norm * slope_norm;
  }
};

}  // namespace reachflow
