// Enclosures of the image of a point or an interval under a correctly rounded function.
#pragma once

#include "core/numeric/ball.h"
#include "core/numeric/function_definition.h"

namespace reachflow {

/// Contains the value of the function at `x`, which must be in its domain.
template <class Scalar>
Ball<Scalar> enclose_value(MpfrFunction evaluate, const Scalar& x) {
  using Traits = ScalarTraits<Scalar>;
  MpfrNumber<Traits::bits> result;
  evaluate(result.get_pointer(), Traits::to_mpfr(x).get_pointer(), MPFR_RNDN);
  return Ball<Scalar>::enclose_rounded_value(Traits::from_mpfr(result));
}

/// Contains sin(`x`) and cos(`x`), with one call to MPFR.
template <class Scalar>
std::array<Ball<Scalar>, 2> enclose_sin_cos(const Scalar& x) {
  using Traits = ScalarTraits<Scalar>;
  MpfrNumber<Traits::bits> sine;
  MpfrNumber<Traits::bits> cosine;
  mpfr_sin_cos(sine.get_pointer(), cosine.get_pointer(), Traits::to_mpfr(x).get_pointer(),
               MPFR_RNDN);
  return {Ball<Scalar>::enclose_rounded_value(Traits::from_mpfr(sine)),
          Ball<Scalar>::enclose_rounded_value(Traits::from_mpfr(cosine))};
}

/// Contains the image of `x` under a function that is increasing on `x`.
Interval enclose_increasing_image(MpfrFunction evaluate, const Interval& x);

/// Contains the image of `x` under cos(x - `maximum_phase`·π), which `evaluate` must compute.
Interval enclose_sinusoid_image(MpfrFunction evaluate, const Interval& x, double maximum_phase);

}  // namespace reachflow
