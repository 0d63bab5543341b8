#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "core/numeric/rounding.h"

namespace reachflow {

/// A closed, non-empty interval of reals. Each operation contains its exact result for all points
/// of its operands. A NaN endpoint yields the entire real line.
class Interval {
 public:
  Interval() = default;
  Interval(double point) : Interval(point, point) {}  // NOLINT(google-explicit-constructor)
  Interval(double lo, double hi) : lo_(lo), hi_(hi) {
    if (!(lo <= hi && lo < infinity && hi > -infinity)) {
      lo_ = -infinity;
      hi_ = infinity;
    }
  }

  static Interval make_entire_line() { return {-infinity, infinity}; }
  static Interval from_midpoint_radius(double midpoint, double radius) {
    return {round_sum_down(midpoint, -radius), round_sum_up(midpoint, radius)};
  }

  double get_lower() const { return lo_; }
  double get_upper() const { return hi_; }
  bool is_finite() const { return lo_ > -infinity && hi_ < infinity; }

  /// An approximate midpoint m; [m - get_radius(), m + get_radius()] contains the interval.
  double get_midpoint() const { return is_finite() ? std::clamp(lo_ / 2 + hi_ / 2, lo_, hi_) : 0; }
  double get_radius() const {
    return std::max(round_sum_up(hi_, -get_midpoint()), round_sum_up(get_midpoint(), -lo_));
  }
  double get_width() const { return round_sum_up(hi_, -lo_); }
  /// The maximum and the minimum absolute value.
  double get_magnitude() const { return std::max(-lo_, hi_); }
  double get_mignitude() const { return std::max({lo_, -hi_, 0.0}); }

  bool contains(const Interval& other) const { return lo_ <= other.lo_ && other.hi_ <= hi_; }
  bool intersects(const Interval& other) const { return lo_ <= other.hi_ && other.lo_ <= hi_; }
  bool operator==(const Interval&) const = default;

  friend Interval operator-(const Interval& a) { return {-a.hi_, -a.lo_}; }
  friend Interval operator+(const Interval& a, const Interval& b) {
    return {round_sum_down(a.lo_, b.lo_), round_sum_up(a.hi_, b.hi_)};
  }
  friend Interval operator-(const Interval& a, const Interval& b) { return a + -b; }
  friend Interval operator*(const Interval& a, const Interval& b) {
    if (a.lo_ == a.hi_) return b.multiply_by_scalar(a.lo_);
    if (b.lo_ == b.hi_) return a.multiply_by_scalar(b.lo_);
    return compute_hull(b.multiply_by_scalar(a.lo_), b.multiply_by_scalar(a.hi_));
  }
  friend Interval operator/(const Interval& a, const Interval& b) {
    if (b.contains(0)) return make_entire_line();
    const Interval numerator = b.lo_ > 0 ? a : -a;
    const double min_divisor = b.get_mignitude();
    const double max_divisor = b.get_magnitude();
    return {round_quotient_down(numerator.lo_, numerator.lo_ < 0 ? min_divisor : max_divisor),
            round_quotient_up(numerator.hi_, numerator.hi_ > 0 ? min_divisor : max_divisor)};
  }
  Interval& operator+=(const Interval& other) { return *this = *this + other; }
  Interval& operator*=(const Interval& other) { return *this = *this * other; }

  friend Interval compute_hull(const Interval& a, const Interval& b) {
    return {std::min(a.lo_, b.lo_), std::max(a.hi_, b.hi_)};
  }
  friend std::optional<Interval> intersect_intervals(const Interval& a, const Interval& b) {
    if (!a.intersects(b)) return std::nullopt;
    return Interval(std::max(a.lo_, b.lo_), std::min(a.hi_, b.hi_));
  }
  /// Intersects two enclosures of the same quantity. They can be disjoint only if the quantity
  /// ranges over the empty set, in which case any result is valid.
  friend Interval intersect_enclosures(const Interval& a, const Interval& b) {
    return intersect_intervals(a, b).value_or(a.get_width() < b.get_width() ? a : b);
  }
  friend Interval enclose_square(const Interval& a) {
    return {std::max(0.0, round_product_down(a.get_mignitude(), a.get_mignitude())),
            round_product_up(a.get_magnitude(), a.get_magnitude())};
  }
  friend Interval enclose_power(const Interval& a, unsigned exponent) {
    Interval result = 1;
    for (Interval factor = a; exponent > 0; exponent /= 2, factor = enclose_square(factor)) {
      if (exponent % 2 == 1) result *= factor;
    }
    return result;
  }

 private:
  Interval multiply_by_scalar(double factor) const {
    return factor >= 0 ? Interval(round_product_down(factor, lo_), round_product_up(factor, hi_))
                       : Interval(round_product_down(factor, hi_), round_product_up(factor, lo_));
  }

  double lo_ = 0;
  double hi_ = 0;
};

using Box = std::vector<Interval>;

/// Replaces `box` by the interval hull of `box` and `other`. A `box` of size 0 is the empty set.
inline void extend_hull(Box& box, const Box& other) {
  if (box.empty()) box = other;
  for (std::size_t i = 0; i < box.size(); ++i) box[i] = compute_hull(box[i], other[i]);
}

/// Returns [-radius, radius].
inline Interval make_symmetric_interval(double radius) { return {-radius, radius}; }

}  // namespace reachflow
