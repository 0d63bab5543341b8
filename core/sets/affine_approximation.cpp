#include "core/sets/affine_approximation.h"

#include <algorithm>
#include <cmath>

#include "core/numeric/matrix.h"

namespace reachflow {

AffineApproximation::AffineApproximation(const TaylorModel& model)
    : slopes(model.get_basis()->get_variable_count() + 1), residual(model.get_total_error()) {
  for (int k = 0; k <= model.get_order(); ++k) {
    const std::span<const double> row = model.get_row(k);
    const double mean = k == 0 ? 1 : 0.5;  // Of τ^k at τ = 0 and τ = 1.
    const std::size_t affine_count = std::min(row.size(), slopes.size());
    center += mean * row[0];
    if (k > 0) slopes[0] += row[0] / 2;
    if (k > 1) residual += std::abs(row[0]) * (k - 1) / (k + 2);
    for (std::size_t m = 1; m < affine_count; ++m) {
      slopes[m] += mean * row[m];
      residual += (1 - mean) * std::abs(row[m]);
    }
    residual += compute_l1_norm(row.subspan(affine_count));
  }
}

}  // namespace reachflow
