// The scalar types of polynomial coefficients. Error bounds are always doubles.
#pragma once

#include <cmath>
#include <cstddef>

#include "core/numeric/interval.h"
#include "core/numeric/mpfr_number.h"

namespace reachflow {

/// A scalar is constructed exactly from a double, and its + - * / round to nearest.
template <class Scalar>
struct ScalarTraits;

template <>
struct ScalarTraits<double> {
  static constexpr int bits = 53;
  static constexpr double roundoff = unit_roundoff;

  static double to_double(double x) { return x; }
  static double get_magnitude(double x) { return std::abs(x); }
  static Interval to_interval(double x) { return x; }
  static MpfrNumber<bits> to_mpfr(double x) { return MpfrNumber<bits>(x); }
  static double from_mpfr(const MpfrNumber<bits>& x) {
    return mpfr_get_d(x.get_pointer(), MPFR_RNDN);
  }
};

template <int Bits>
struct ScalarTraits<MpfrNumber<Bits>> {
  using Number = MpfrNumber<Bits>;
  static constexpr int bits = Bits;
  static constexpr double roundoff = [] {
    double value = 1;
    for (int bit = 0; bit < Bits; ++bit) value /= 2;
    return value;
  }();

  static double to_double(const Number& x) { return mpfr_get_d(x.get_pointer(), MPFR_RNDN); }
  static double get_magnitude(const Number& x) {
    return std::abs(mpfr_get_d(x.get_pointer(), MPFR_RNDA));
  }
  static Interval to_interval(const Number& x) {
    return {mpfr_get_d(x.get_pointer(), MPFR_RNDD), mpfr_get_d(x.get_pointer(), MPFR_RNDU)};
  }
  static Number to_mpfr(const Number& x) { return x; }
  static Number from_mpfr(const Number& x) { return x; }
};

template <class Scalar>
double to_double(const Scalar& x) {
  return ScalarTraits<Scalar>::to_double(x);
}

/// Returns an upper bound on |x|.
template <class Scalar>
double get_magnitude(const Scalar& x) {
  return ScalarTraits<Scalar>::get_magnitude(x);
}

template <class Scalar>
Interval enclose_scalar(const Scalar& x) {
  return ScalarTraits<Scalar>::to_interval(x);
}

/// Bounds the relative error of `rounding_count` successive roundings of a Scalar.
template <class Scalar>
double bound_rounding_error(std::size_t rounding_count) {
  return bound_relative_error(rounding_count, ScalarTraits<Scalar>::roundoff);
}

}  // namespace reachflow
