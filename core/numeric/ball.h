#pragma once

#include "core/numeric/rational.h"
#include "core/numeric/scalar.h"

namespace reachflow {

/// The set of reals within `radius` of `midpoint`. Each operation contains its exact result.
template <class Scalar>
struct Ball {
  Scalar midpoint{};
  double radius = 0;

  static Ball make_exact_value(double value) { return {Scalar(value), 0}; }

  /// Encloses a result that was rounded once to `value`, where `propagated_error` bounds the error
  /// due to the operands.
  static Ball enclose_rounded_value(const Scalar& value, double propagated_error = 0) {
    return {value, inflate_bound(propagated_error +
                                 bound_rounding_error<Scalar>(1) * get_magnitude(value))};
  }

  static Ball from_rational(const Rational& value) {
    MpfrNumber<ScalarTraits<Scalar>::bits> number;
    const bool is_exact = mpfr_set_q(number.get_pointer(), value.get_mpq_t(), MPFR_RNDN) == 0;
    const Scalar nearest = ScalarTraits<Scalar>::from_mpfr(number);
    const double magnitude = get_magnitude(nearest);
    return is_exact &&
                   (value == 0 || (magnitude > underflow_bound && magnitude < overflow_threshold))
               ? Ball{nearest, 0}
               : enclose_rounded_value(nearest);
  }

  /// Contains `range`. `enclosure` must contain `range`; it is used for doubles, where it is faster
  /// and about as tight.
  static Ball from_rational(const RationalRange& range, const Interval& enclosure) {
    if constexpr (ScalarTraits<Scalar>::bits <= ScalarTraits<double>::bits) {
      return {Scalar(enclosure.get_midpoint()), enclosure.get_radius()};
    }
    if (range.is_point()) return from_rational(range.lo);
    const Ball midpoint_ball = from_rational(range.get_midpoint());
    return {midpoint_ball.midpoint,
            round_sum_up(midpoint_ball.radius, enclose_rational(range.get_radius()).get_upper())};
  }

  /// An upper bound on the absolute value, after `inflate_bound`.
  double bound_magnitude() const { return get_magnitude(midpoint) + radius; }
  Interval to_interval() const {
    return enclose_scalar(midpoint) + make_symmetric_interval(radius);
  }

  friend Ball operator-(const Ball& a) { return {-a.midpoint, a.radius}; }
  friend Ball operator+(const Ball& a, const Ball& b) {
    return enclose_rounded_value(a.midpoint + b.midpoint, a.radius + b.radius);
  }
  friend Ball operator-(const Ball& a, const Ball& b) { return a + -b; }
  friend Ball operator*(const Ball& a, const Ball& b) {
    return enclose_rounded_value(a.midpoint * b.midpoint, a.radius * b.bound_magnitude() +
                                                              b.radius * get_magnitude(a.midpoint));
  }
  friend Ball operator/(const Ball& a, const Ball& b) {
    const Scalar quotient = a.midpoint / b.midpoint;
    const double propagated_error =
        inflate_bound(a.radius + inflate_bound(get_magnitude(quotient)) * b.radius);
    return enclose_rounded_value(quotient, propagated_error / b.to_interval().get_mignitude());
  }
};

}  // namespace reachflow
