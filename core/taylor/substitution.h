// Affine substitution of one variable of a polynomial.
#pragma once

#include <cmath>
#include <vector>

#include "core/numeric/interval.h"
#include "core/numeric/scalar.h"
#include "core/taylor/monomial_basis.h"

namespace reachflow {

/// x = offset + scale·y, exactly.
struct AffineSubstitution {
  double offset = 0;
  double scale = 1;

  bool is_identity() const { return offset == 0 && scale == 1; }
};

/// Applies `substitution` to the univariate polynomial with coefficients `get_coefficient(j)`. The
/// result, after `inflate_bound`, bounds the norm of the rounding error.
template <class Scalar, class CoefficientAccessor>
double change_variable(int degree, AffineSubstitution substitution,
                       CoefficientAccessor get_coefficient) {
  while (degree > 0 && get_magnitude(get_coefficient(degree)) == 0) --degree;
  if (degree == 0) return 0;
  const double growth_factor = std::abs(substitution.offset) + std::abs(substitution.scale);
  double norm = 0;
  for (int j = degree; j >= 0; --j) norm = norm * growth_factor + get_magnitude(get_coefficient(j));
  const Scalar offset(substitution.offset);
  for (int i = 0; i < degree && substitution.offset != 0; ++i) {
    for (int j = degree - 1; j >= i; --j)
      get_coefficient(j) = get_coefficient(j) + offset * get_coefficient(j + 1);
  }
  Scalar factor(1.0);
  for (int j = 1; j <= degree; ++j) {
    factor = factor * Scalar(substitution.scale);
    get_coefficient(j) = get_coefficient(j) * factor;
  }
  return bound_rounding_error<Scalar>(3 * degree) * norm;
}

/// Applies `substitution` to `variable` in `row`, a polynomial over `basis`; same result as above.
template <class Scalar>
double change_variable(Scalar* row, const MonomialBasis& basis, int degree, int variable,
                       AffineSubstitution substitution) {
  if (degree == 1)
    return change_variable<Scalar>(1, substitution,
                                   [&](int j) -> Scalar& { return row[j * (1 + variable)]; });
  double error = 0;
  std::vector<std::size_t> monomials;
  for (std::size_t start = 0; start < basis.count_monomials(std::max(degree, 0) - 1); ++start) {
    if (basis.get_exponent(start, variable) > 0) continue;
    const int length = degree - basis.get_monomial_degree(start);
    monomials.assign(1, start);
    for (int j = 0; j < length; ++j)
      monomials.push_back(basis.multiply_by_variable(monomials.back(), variable));
    error += change_variable<Scalar>(length, substitution,
                                     [&](int j) -> Scalar& { return row[monomials[j]]; });
  }
  return error;
}

}  // namespace reachflow
