#pragma once

#include "core/numeric/rounding.h"

namespace reachflow {

/// Represents an error bound that is non-negative and non-decreasing in τ over [0, 1].
struct Majorant {
  double sup = 0;
  double mean = 0;
  // The parts of `mean` due to truncation. Only step control uses them; soundness does not.
  double time_truncation = 0;
  double space_truncation = 0;

  static Majorant make_constant(double bound) { return {bound, bound, 0, 0}; }
  /// Returns bound·τ^k.
  static Majorant make_monomial(double bound, int k) { return {bound, bound / (k + 1), 0, 0}; }
  static Majorant make_time_truncation(double bound, int k) {
    const double mean = bound / (k + 1);
    return {bound, mean, mean, 0};
  }
  static Majorant make_space_truncation(double bound, int k) {
    const double mean = bound / (k + 1);
    return {bound, mean, 0, mean};
  }

  friend Majorant operator+(const Majorant& a, const Majorant& b) {
    return {a.sup + b.sup, a.mean + b.mean, a.time_truncation + b.time_truncation,
            a.space_truncation + b.space_truncation};
  }
  /// Majorants have no product: its mean would need the mean of one factor and the sup of the
  /// other.
  friend Majorant operator*(double factor, const Majorant& a) {
    return {factor * a.sup, factor * a.mean, factor * a.time_truncation,
            factor * a.space_truncation};
  }
  Majorant& operator+=(const Majorant& other) { return *this = *this + other; }
  friend Majorant inflate_bound(const Majorant& a) {
    return {inflate_bound(a.sup), inflate_bound(a.mean), a.time_truncation, a.space_truncation};
  }
};

}  // namespace reachflow
