#include "core/numeric/function_image.h"

#include <cmath>
#include <numbers>

namespace reachflow {
namespace {

double round_function_value(MpfrFunction evaluate, double x, mpfr_rnd_t direction) {
  MpfrNumber<53> result;
  evaluate(result.get_pointer(), MpfrNumber<53>(x).get_pointer(), direction);
  return mpfr_get_d(result.get_pointer(), direction);
}

/// False only if `x` contains (phase + 2k)·π for no integer k.
bool may_contain_phase(const Interval& x, double phase) {
  const Interval pi(std::numbers::pi, get_next_double(std::numbers::pi));
  const Interval periods = (x / pi - phase) / 2;
  return std::ceil(periods.get_lower()) <= periods.get_upper();
}

}  // namespace

Interval enclose_increasing_image(MpfrFunction evaluate, const Interval& x) {
  return {round_function_value(evaluate, x.get_lower(), MPFR_RNDD),
          round_function_value(evaluate, x.get_upper(), MPFR_RNDU)};
}

Interval enclose_sinusoid_image(MpfrFunction evaluate, const Interval& x, double maximum_phase) {
  const bool has_maximum = may_contain_phase(x, maximum_phase);
  const bool has_minimum = may_contain_phase(x, maximum_phase + 1);
  if (has_maximum && has_minimum) return {-1, 1};
  // Every function is increasing on a single point.
  const Interval endpoint_values = compute_hull(enclose_increasing_image(evaluate, x.get_lower()),
                                                enclose_increasing_image(evaluate, x.get_upper()));
  return {has_minimum ? -1 : endpoint_values.get_lower(),
          has_maximum ? 1 : endpoint_values.get_upper()};
}

}  // namespace reachflow
