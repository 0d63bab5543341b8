#pragma once

#include <optional>
#include <vector>

#include "core/numeric/matrix.h"

namespace reachflow {

/// The Minkowski sum of a parallelotope, whose generators are the columns of `axes`, and the box
/// with radii `residual_radii`.
struct Parallelotope {
  Matrix axes;
  std::vector<double> residual_radii;
};

/// Contains the zonotope whose generators are the columns of `generators`, and is aligned with its
/// principal axes. Returns nullopt unless the volume is at most half that of the bounding box.
std::optional<Parallelotope> reduce_order_by_pca(const Matrix& generators);

}  // namespace reachflow
