// Scalar types with artificial rounding errors, for testing the error terms that bound them.
#pragma once

#include <cmath>

#include "core/numeric/scalar.h"

namespace reachflow {
namespace testing {

/// Declares a unit roundoff of 2^-Bits and commits almost that relative error, away from zero, in
/// every operation that could be inexact. With `Bits` = 0 it declares a roundoff of zero but rounds
/// like a double.
template <int Bits>
struct BiasedScalar {
  static constexpr double roundoff = Bits == 0 ? 0 : 1.0 / (1 << Bits);
  double value = 0;

  BiasedScalar() = default;
  explicit BiasedScalar(double x) : value(x) {}

  static BiasedScalar apply_rounding_error(double x, bool is_exact = false) {
    return BiasedScalar(is_exact ? x : x * (1 + 0.999 * roundoff));
  }
  bool is_power_of_two() const {
    int exponent = 0;
    return std::abs(std::frexp(value, &exponent)) == 0.5;
  }

  friend BiasedScalar operator-(BiasedScalar a) { return BiasedScalar(-a.value); }
  friend BiasedScalar operator+(BiasedScalar a, BiasedScalar b) {
    return apply_rounding_error(a.value + b.value, a.value == 0 || b.value == 0);
  }
  friend BiasedScalar operator-(BiasedScalar a, BiasedScalar b) { return a + -b; }
  friend BiasedScalar operator*(BiasedScalar a, BiasedScalar b) {
    return apply_rounding_error(a.value * b.value, a.is_power_of_two() || b.is_power_of_two());
  }
  friend BiasedScalar operator/(BiasedScalar a, BiasedScalar b) {
    return apply_rounding_error(a.value / b.value, b.is_power_of_two());
  }
};

/// Makes every rounding error term zero.
using ZeroRoundoffScalar = BiasedScalar<0>;
/// Nearly attains every rounding error bound.
using WorstCaseRoundingScalar = BiasedScalar<20>;

}  // namespace testing

template <int Bits>
struct ScalarTraits<testing::BiasedScalar<Bits>> {
  using Number = testing::BiasedScalar<Bits>;
  static constexpr int bits = 53;
  static constexpr double roundoff = Number::roundoff;

  static double to_double(Number x) { return x.value; }
  static double get_magnitude(Number x) { return std::abs(x.value); }
  static Interval to_interval(Number x) { return x.value; }
  static MpfrNumber<bits> to_mpfr(Number x) { return MpfrNumber<bits>(x.value); }
  static Number from_mpfr(const MpfrNumber<bits>& x) {
    return Number::apply_rounding_error(ScalarTraits<double>::from_mpfr(x));
  }
};

}  // namespace reachflow
