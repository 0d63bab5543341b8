// Fixed-size vectors and boxes over the axes of a grid. Axes that a system does not use are zero.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "core/numeric/interval.h"

namespace reachflow::regrid {

inline constexpr int max_dimension = 4;
/// The index of the elapsed time in a `TimedBox` and in the expressions of a `GridSystem`.
inline constexpr int time_axis = max_dimension;

/// A larger magnitude counts as divergence. A product of three smaller ones is below
/// `overflow_threshold`, so `underflow_bound` covers the underflow of every bound in this
/// directory.
inline constexpr double max_magnitude = 0x1p160;

using Vector = std::array<double, max_dimension>;
using TimedBox = std::array<Interval, max_dimension + 1>;

/// The set of x with |x[j] - center[j]| <= radius[j].
struct CenteredBox {
  Vector center{};
  Vector radius{};
};

/// The set of x with normals[k]·x <= offsets[k], for the normals of a `PolytopeTemplate`.
using Polytope = std::vector<double>;

/// Returns a·b, with at most `max_dimension` roundings of each term.
inline double compute_dot_product(const Vector& a, const Vector& b) {
  return (a[0] * b[0] + a[2] * b[2]) + (a[1] * b[1] + a[3] * b[3]);
}

inline Vector compute_absolute_values(Vector vector) {
  for (double& entry : vector) entry = std::abs(entry);
  return vector;
}

/// sum += factor·vector.
inline void add_scaled_vector(Vector& sum, double factor, const Vector& vector) {
  for (int j = 0; j < max_dimension; ++j) sum[j] += factor * vector[j];
}

/// Returns an upper bound on the exact value of a sum of products that was computed as `value`.
/// Requires that each term passed through fewer than 30 roundings, and that the absolute values of
/// the terms sum to at most `magnitude`, after `inflate_bound`. NaN yields infinity.
inline double bound_rounded_sum(double value, double magnitude) {
  const double bound = value + inflate_bound(bound_relative_error(32) * magnitude);
  return bound < infinity ? bound : infinity;
}

/// Returns an upper bound on `direction`·x over `box`.
inline double bound_box_support(const CenteredBox& box, const Vector& direction) {
  const Vector weights = compute_absolute_values(direction);
  const double spread = compute_dot_product(weights, box.radius);
  return bound_rounded_sum(
      compute_dot_product(direction, box.center) + spread,
      compute_dot_product(weights, compute_absolute_values(box.center)) + spread);
}

/// Contains the states of `box`.
inline CenteredBox make_centered_box(const TimedBox& box) {
  CenteredBox centered;
  for (int j = 0; j < max_dimension; ++j) {
    centered.center[j] = box[j].get_midpoint();
    centered.radius[j] = box[j].get_radius();
  }
  return centered;
}

}  // namespace reachflow::regrid
