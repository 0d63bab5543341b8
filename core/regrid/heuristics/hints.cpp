#include "core/regrid/heuristics/hints.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace reachflow::regrid {
namespace {

/// In tiles: the distance that a set moves in one step, and the growth of its radius.
constexpr double max_step_displacement = 0.7;
constexpr double max_step_growth = 0.15;
/// The limit on the step size times the norm of the Jacobian.
constexpr double max_step_stiffness = 0.25;
constexpr double steps_per_period = 14;

constexpr double min_tile_scale = 1.0 / 64;
constexpr double max_tile_scale = 4;
/// A smaller change of the scale does not repay another regridding.
constexpr double min_rescale_factor = 1.1;

/// By dimension: the limits on the maximum norm and the 1-norm of a normal, in tile coordinates.
constexpr std::array<std::array<int, 2>, max_dimension + 1> max_normal_norms{
    {{0, 0}, {1, 1}, {4, 5}, {2, 4}, {1, 2}}};

}  // namespace

double suggest_work_factor(int dimension) { return 1 + 0.35 * std::max(0, dimension - 2); }

std::vector<Vector> suggest_normals(int dimension, const Vector& tile_size) {
  const auto [max_entry, max_sum] = max_normal_norms[dimension];
  const int base = 2 * max_entry + 1;
  int code_count = 1;
  for (int j = 0; j < dimension; ++j) code_count *= base;
  // The digits of a code are the entries of a normal. The lower half has the negated normals.
  std::vector<Vector> normals;
  for (int code = code_count / 2 + 1; code < code_count; ++code) {
    Vector normal{};
    int sum = 0;
    int divisor = 0;
    for (int j = 0, digits = code; j < dimension; ++j, digits /= base) {
      const int entry = digits % base - max_entry;
      normal[j] = entry / tile_size[j];
      sum += std::abs(entry);
      divisor = std::gcd(divisor, entry);
    }
    if (divisor == 1 && sum > 1 && sum <= max_sum) normals.push_back(normal);
  }
  return normals;
}

// The error per unit of time grows with the scale, and the cost with the piece count divided by the
// scale. Their sum is near its minimum if the piece count is proportional to the squared scale.
double suggest_tile_scale(double scale, double relative_piece_count, int dimension) {
  const double factor = std::pow(relative_piece_count / (scale * scale), 1.0 / (dimension + 2));
  if (factor > 1 / min_rescale_factor && factor < min_rescale_factor) return scale;
  return std::clamp(scale * factor, min_tile_scale, max_tile_scale);
}

double suggest_step_size(const Relaxation& flow, const Vector& tile_size) {
  double max_rate = 0;
  for (int i = 0; i < flow.output_count; ++i) {
    const double coupling =
        compute_dot_product(compute_absolute_values(flow.outputs[i].gradient), tile_size);
    const double speed =
        std::max({std::abs(flow.image.center[i]) / max_step_displacement,
                  flow.image.radius[i] / max_step_growth, coupling / max_step_stiffness});
    max_rate = std::max(max_rate, speed / tile_size[i]);
  }
  return 1 / max_rate;
}

double suggest_period(std::span<const double> step_sizes) {
  double total_rate = 0;
  for (const double step_size : step_sizes) total_rate += 1 / step_size;
  if (step_sizes.empty()) return infinity;
  const double mean_step_size = static_cast<double>(step_sizes.size()) / total_rate;
  // A piece that needs more steps than one propagation has is regridded without its neighbors.
  return std::min(steps_per_period * mean_step_size,
                  max_steps_per_propagation / 2.0 * std::ranges::min(step_sizes));
}

Interval suggest_enclosure_side(const Interval& start, double duration, double velocity_center,
                                double velocity_radius) {
  const double shift = duration * velocity_center;
  const double spread = 1.25 * duration * velocity_radius + 0.1 * std::abs(shift);
  const double margin = 0.01 * spread + 0x1p-48 * start.get_magnitude() + 0x1p-200;
  return {start.get_lower() + std::min(0.0, shift - spread) - margin,
          start.get_upper() + std::max(0.0, shift + spread) + margin};
}

double suggest_entry_widening(int growth_count) { return std::ldexp(0.01, growth_count - 1); }

}  // namespace reachflow::regrid
