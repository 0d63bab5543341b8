#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/numeric/interval.h"
#include "core/taylor/monomial_basis.h"
#include "core/taylor/subdomain.h"

namespace reachflow {

using BasisPtr = std::shared_ptr<const MonomialBasis>;

/// Encloses a quantity that is within `get_independent_error()` of
///   Σ row_k(ξ)·τ^k + Σ generator_j·η_j,
/// for τ in [0, 1] and ξ and η in the unit box. Every operation preserves this invariant.
///
/// The operands of an operation must use the same τ, ξ and η. Generators are symbolic remainders:
/// they cancel where the true errors do.
class TaylorModel {
 public:
  /// Constructs zero, with storage for `order` in τ and `degree` in ξ.
  TaylorModel(BasisPtr basis, int order, int degree);
  static TaylorModel make_constant(BasisPtr basis, const Interval& value);

  const BasisPtr& get_basis() const { return basis_; }
  int get_order() const { return order_; }
  int get_degree() const { return degree_; }
  /// Bounds the distance between the quantity and the polynomial.
  double get_total_error() const {
    return generator_norm_ == 0 ? error_ : round_sum_up(error_, generator_norm_);
  }
  double get_independent_error() const { return error_; }
  const std::vector<double>& get_generators() const { return generators_; }
  std::span<double> get_row(int k) {
    return std::span(coefficients_).subspan(k * stride_, stride_);
  }
  std::span<const double> get_row(int k) const {
    return std::span(coefficients_).subspan(k * stride_, stride_);
  }
  /// Returns 0 if `k` or `monomial` is outside the allocated range.
  double get_coefficient(int k, std::size_t monomial) const {
    return k <= order_ && monomial < stride_ ? coefficients_[k * stride_ + monomial] : 0;
  }

  /// The ℓ1 norm of the coefficients; an upper bound after `inflate_bound`.
  double compute_norm() const;
  /// The approximate ℓ1 norm without the constant term; not validated.
  double estimate_radius() const { return compute_norm() - std::abs(coefficients_.front()); }
  /// Estimates, per axis of the domain, how much the polynomial varies along it.
  std::vector<double> compute_sensitivities() const;

  void add_error(double error) {
    if (error != 0) error_ = round_sum_up(error_, error);
  }
  void set_generators(std::vector<double> generators);
  /// Adds the norm of the generators to the independent error, and removes them.
  void merge_generators_into_error();
  /// Moves the independent error to generator `column`, which no related model may use.
  void convert_error_to_generator(std::size_t column);
  /// The polynomial with zero error; and the error and generators with a zero polynomial.
  TaylorModel get_polynomial_part() const;
  TaylorModel get_error_part() const;

  /// Adds value·τ^k·monomial.
  void add_term(int k, std::size_t monomial, const Interval& value);
  /// Adds factor·τ^shift·other.
  void add_scaled_operand(const Interval& factor, const TaylorModel& other, int shift = 0);
  TaylorModel make_negation() const;

  /// Applies `substitution` to the variable of `axis`. The error bound holds wherever the new
  /// variable maps into the domain on which it held before.
  void change_variable(int axis, AffineSubstitution substitution);
  /// Reparameterizes the model so that the full domain maps onto `subdomain`.
  void restrict_domain(const Subdomain& subdomain);

  /// Encloses the same quantity over `basis`, in which variable l has index `index_map[l]`. Terms
  /// above the new degree, or with a variable whose index is negative, move to the error.
  TaylorModel change_basis(BasisPtr basis, std::span<const int> index_map) const;

  /// Moves the highest rows and degrees to the error, while the norm of each is at most
  /// `threshold`.
  void truncate_small_terms(double threshold);

 private:
  void resize_coefficients(int order, int degree);
  /// to += factor·from; adds the rounding error to the independent error.
  void add_scaled_row(std::span<double> to, const Interval& factor, std::span<const double> from);

  BasisPtr basis_;
  int order_;
  int degree_;
  std::size_t stride_ = 0;
  std::vector<double> coefficients_;
  double error_ = 0;
  std::vector<double> generators_;
  double generator_norm_ = 0;  ///< Bounds the ℓ1 norm of `generators_`.
};

}  // namespace reachflow
