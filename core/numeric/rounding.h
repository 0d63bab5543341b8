// Directed rounding in round-to-nearest mode, and a priori bounds on rounding error.
#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace reachflow {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double unit_roundoff = 0x1p-53;

/// Bounds the total underflow error of one error bound, even after one multiplication by a number
/// up to `overflow_threshold`. Its square is normal, so error terms avoid slow subnormal
/// arithmetic.
inline constexpr double underflow_bound = 0x1p-400;

/// A magnitude above this value is treated as divergence.
inline constexpr double overflow_threshold = 0x1p500;

/// An upper bound on the exact value of `bound`, which was computed in round-to-nearest from
/// non-negative numbers by at most 2^21 successive sums, products and quotients.
inline double inflate_bound(double bound) { return bound * (1 + 0x1p-30) + underflow_bound; }

/// `inflate_bound` for a sum without products, which cannot underflow: a `sum` of 0 stays 0.
inline double inflate_sum(double sum) { return sum == 0 ? 0 : inflate_bound(sum); }

/// Higham's gamma: bounds the relative error of `rounding_count` <= 2^30 successive roundings.
inline double bound_relative_error(std::size_t rounding_count, double roundoff = unit_roundoff) {
  return static_cast<double>(rounding_count) * roundoff * (1 + 0x1p-20);
}

inline double get_next_double(double x) {
  if (!(x < infinity)) return x;
  if (x == 0) return std::numeric_limits<double>::denorm_min();
  return std::bit_cast<double>(std::bit_cast<std::int64_t>(x) + (x > 0 ? 1 : -1));
}

inline double get_previous_double(double x) { return -get_next_double(-x); }

// Each operation below computes the sign of its rounding error, so exact results are not widened.
// On overflow that error is NaN, and the comparison then widens the result.

inline double round_sum_up(double a, double b) {
  const double sum = a + b;
  if (std::isinf(a) || std::isinf(b)) return sum;
  const double b_part = sum - a;
  const double error = (a - (sum - b_part)) + (b - b_part);
  return error <= 0 ? sum : get_next_double(sum);
}

/// Below this magnitude, the rounding error of a product may itself underflow.
inline constexpr double min_exact_error_magnitude = 0x1p-960;

/// Defines 0·∞ = 0, as interval multiplication requires.
inline double round_product_up(double a, double b) {
  if (a == 0 || b == 0) return 0;
  const double product = a * b;
  if (std::isinf(a) || std::isinf(b)) return product;
  if (std::abs(product) < min_exact_error_magnitude) return get_next_double(product);
  return std::fma(a, b, -product) <= 0 ? product : get_next_double(product);
}

inline double round_quotient_up(double a, double b) {
  const double quotient = a / b;
  if (a == 0 || std::isinf(a) || std::isinf(b)) return quotient;
  if (std::abs(a) < min_exact_error_magnitude) return get_next_double(quotient);
  const double residual = std::fma(quotient, b, -a);
  return (b > 0 ? residual >= 0 : residual <= 0) ? quotient : get_next_double(quotient);
}

inline double round_sum_down(double a, double b) { return -round_sum_up(-a, -b); }
inline double round_product_down(double a, double b) { return -round_product_up(-a, b); }
inline double round_quotient_down(double a, double b) { return -round_quotient_up(-a, b); }

/// Returns an upper bound on e^x for `x` >= 0; much cheaper than a correctly rounded exponential.
inline double bound_exp(double x) {
  if (!(x < 700)) return infinity;
  int squaring_count = 0;
  while (x > 0.25) {
    x /= 2;
    ++squaring_count;
  }
  double bound = inflate_bound(1 + x * (1 + 0.55 * x));
  for (; squaring_count > 0; --squaring_count) bound = inflate_bound(bound * bound);
  return bound;
}

}  // namespace reachflow
