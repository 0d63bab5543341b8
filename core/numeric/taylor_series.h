#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/numeric/ball.h"
#include "core/numeric/function_definition.h"

namespace reachflow {

template <class Scalar>
class TaylorSeries;

/// The columns of the function table that define the Taylor series of a function.
template <class Scalar>
struct SeriesRules {
  /// Contains the value and the first derivative at `center`.
  std::array<Ball<Scalar>, 2> (*compute_leading_coefficients)(const Scalar& center);
  /// Contains coefficient j = `c.size()` >= 2, given the center `x` and the coefficients `c`.
  Ball<Scalar> (*compute_next_coefficient)(const Ball<Scalar>& x, std::span<const Ball<Scalar>> c,
                                           double j);
  /// Implements `TaylorSeries::bound_remainder`.
  double (*bound_remainder)(TaylorSeries<Scalar>& series, int first, double radius);
  /// Bounds |f'| over `range`, which is in the interior of the domain.
  double (*bound_derivative)(const TaylorSeries<Scalar>& series, const Interval& range);
};

/// The Taylor series of an elementary function about a center, with bounds on its remainder and
/// derivative. `make_taylor_series` constructs one.
template <class Scalar>
class TaylorSeries {
 public:
  /// `domain` and `rules` must outlive the series.
  TaylorSeries(const FunctionDomain& domain, const SeriesRules<Scalar>& rules)
      : domain_(&domain), rules_(&rules) {}

  /// Expands the series about `center`, where the function must be analytic.
  void set_center(const Scalar& center) {
    if (!coefficients_.empty() && get_magnitude(center - center_) == 0) return;
    center_ = center;
    coefficients_.assign_range(rules_->compute_leading_coefficients(center));
  }

  /// Expands a sinusoid as the derivative of `antiderivative`, about the same center.
  void assign_derivative(const TaylorSeries& antiderivative) {
    center_ = antiderivative.center_;
    coefficients_ = {antiderivative.coefficients_[1], -antiderivative.coefficients_[0]};
  }

  Interval enclose_center() const { return enclose_scalar(center_); }

  /// Contains the coefficient of (x - center)^j. The next call may invalidate the reference.
  const Ball<Scalar>& get_coefficient(int j) {
    while (std::ssize(coefficients_) <= j) {
      coefficients_.push_back(rules_->compute_next_coefficient(
          {center_, 0}, coefficients_, static_cast<double>(coefficients_.size())));
    }
    return coefficients_[j];
  }

  /// Bounds |coefficient j| for `j` = 0 or 1, after `inflate_bound`.
  double bound_leading_coefficient(int j) const { return coefficients_[j].bound_magnitude(); }

  /// Bounds the truncation error of the terms of degree below `first` >= 1, for
  /// |x - center| <= `radius`. Infinite if the series may diverge there.
  double bound_remainder(int first, double radius) {
    return rules_->bound_remainder(*this, first, radius);
  }

  /// Bounds the absolute derivative over `range`; infinite unless the function is analytic there.
  double bound_derivative(const Interval& range) const {
    return domain_->has_in_interior(range) ? rules_->bound_derivative(*this, range) : infinity;
  }

 private:
  const FunctionDomain* domain_;
  const SeriesRules<Scalar>* rules_;
  Scalar center_{};
  std::vector<Ball<Scalar>> coefficients_;
};

/// Returns an upper bound on coefficient·radius^exponent.
inline double bound_monomial(double coefficient, int exponent, double radius) {
  for (int j = 0; j < exponent; ++j) coefficient = inflate_bound(coefficient * radius);
  return coefficient;
}

/// Returns an upper bound on the sum of coefficient·radius^first·(radius/convergence_radius)^k
/// over k >= 0.
inline double bound_geometric_tail(double coefficient, int first, double radius,
                                   double convergence_radius) {
  const double margin = round_sum_down(1, -round_quotient_up(radius, convergence_radius));
  return margin > 0 ? inflate_bound(bound_monomial(coefficient, first, radius) / margin) : infinity;
}

/// `bound_remainder` for a series in which, from the linear term on, each coefficient is at most
/// 1/|center| times the previous one in magnitude.
template <class Scalar>
double bound_remainder_by_ratio(TaylorSeries<Scalar>& series, int first, double radius) {
  return bound_geometric_tail(series.get_coefficient(first).bound_magnitude(), first, radius,
                              series.enclose_center().get_mignitude());
}

}  // namespace reachflow
