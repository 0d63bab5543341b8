// Evaluates Taylor models exactly, and elementary functions with an error far below any tested
// bound.
#pragma once

#include <vector>

#include "core/numeric/elementary.h"
#include "core/taylor/taylor_model.h"
#include "tests/support/random.h"

namespace reachflow::testing {

using ExactDomainPoint = std::vector<Rational>;  // τ, then ξ.

inline ExactDomainPoint draw_domain_point(RandomSource& random, int parameter_count) {
  ExactDomainPoint point;
  for (int axis = 0; axis <= parameter_count; ++axis)
    point.emplace_back(random.draw_point(Subdomain::get_full_interval(axis)));
  return point;
}

inline Rational evaluate_rational_value(const TaylorModel& model, const ExactDomainPoint& point) {
  const MonomialBasis& basis = *model.get_basis();
  std::vector<Rational> monomials{1};
  for (std::size_t m = 1; m < model.get_row(0).size(); ++m) {
    monomials.emplace_back(monomials[basis.get_parent(m)] * point[1 + basis.get_last_variable(m)]);
  }
  Rational sum;
  for (int k = model.get_order(); k >= 0; --k) {
    sum *= point[0];
    for (std::size_t m = 0; m < monomials.size(); ++m) sum += model.get_row(k)[m] * monomials[m];
  }
  return sum;
}

/// Evaluates with a precision of 400 bits.
inline Rational evaluate_reference_value(ElementaryFunction function, const Rational& x) {
  MpfrNumber<400> y;
  mpfr_set_q(y.get_pointer(), x.get_mpq_t(), MPFR_RNDN);
  get_function_definition(function).evaluate_mpfr(y.get_pointer(), y.get_pointer(), MPFR_RNDN);
  Rational result;
  mpfr_get_q(result.get_mpq_t(), y.get_pointer());
  return result;
}

}  // namespace reachflow::testing
