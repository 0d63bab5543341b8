#include "core/numeric/parallelotope.h"

#include <cmath>
#include <numbers>

#include "core/numeric/rounding.h"

namespace reachflow {

std::optional<Parallelotope> reduce_order_by_pca(const Matrix& generators) {
  const std::size_t state_count = generators.get_row_count();
  // Normalize the rows so that the bounding box has volume 1.
  std::vector<double> scales(state_count);
  Matrix scaled = generators;
  for (std::size_t i = 0; i < state_count; ++i) {
    scales[i] = compute_l1_norm(generators.get_row(i));
    for (double& entry : scaled.get_row(i)) entry = scales[i] > 0 ? entry / scales[i] : 0;
  }
  const Matrix rotation = compute_principal_axes(scaled);
  const Matrix coordinates = rotation * scaled;
  Parallelotope parallelotope{transpose_matrix(rotation), std::vector<double>(state_count)};
  std::vector<double> extents(state_count);
  double log_volume = 0;
  for (std::size_t j = 0; j < state_count; ++j) {
    extents[j] = inflate_bound(compute_l1_norm(coordinates.get_row(j)));
    if (extents[j] > 2 * underflow_bound) log_volume += std::log(extents[j]);
    for (std::size_t i = 0; i < state_count; ++i) parallelotope.axes(i, j) *= scales[i];
  }
  if (!(log_volume < -std::numbers::ln2)) return std::nullopt;

  // Soundness depends only on this part: generators = axes·coordinates + residual.
  const Matrix reconstructed = parallelotope.axes * coordinates;
  for (std::size_t i = 0; i < state_count; ++i) {
    if (scales[i] == 0) continue;
    double difference = 0;
    for (std::size_t j = 0; j < generators.get_column_count(); ++j) {
      difference += std::abs(generators(i, j) - reconstructed(i, j));
    }
    for (std::size_t j = 0; j < state_count; ++j) parallelotope.axes(i, j) *= extents[j];
    parallelotope.residual_radii[i] =
        inflate_bound(difference + bound_relative_error(state_count + 1) *
                                       compute_l1_norm(parallelotope.axes.get_row(i)));
  }
  return parallelotope;
}

}  // namespace reachflow
