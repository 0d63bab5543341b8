#pragma once

#include <vector>

#include "core/taylor/taylor_model.h"

namespace reachflow {

/// Approximates a Taylor model as center + Σ slopes[axis]·u ± residual, for u in [-1, 1]. Axis 0 is
/// time and the others are ξ. It is not an enclosure, and may be used only in heuristics.
struct AffineApproximation {
  double center = 0;
  std::vector<double> slopes;
  double residual = 0;

  explicit AffineApproximation(const TaylorModel& model);
};

}  // namespace reachflow
