#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/numeric/interval.h"
#include "core/numeric/scalar.h"
#include "core/taylor/kernels.h"
#include "core/taylor/majorant.h"
#include "core/taylor/monomial_basis.h"

namespace reachflow {

/// A polynomial Σ row_k(ξ)·τ^k over τ in [0, 1] and ξ in [-1, 1]^m, with the ℓ1 norms that the
/// error bounds use. Its stored coefficients are exact by definition.
///
/// Each row stores its actual degree and is zero above it, so the cost depends on that degree.
template <class Scalar>
class Jet {
 public:
  Jet(const MonomialBasis& basis, int max_degree)
      : basis_(&basis),
        max_degree_(max_degree),
        stride_(pad_size_to_lane_groups(basis.count_monomials(max_degree))),
        norm_stride_(2 * max_degree + 3) {
    reserve_rows(0);
  }

  /// Allocates the rows up to `order`; new rows are zero.
  void reserve_rows(int order) {
    if (order < std::ssize(degrees_)) return;
    degrees_.resize(order + 1, -1);
    // The order grows by one at a time, and each reallocation would cause page faults.
    constexpr std::size_t typical_row_count = 11;
    if (order > 0) coefficients_.reserve(typical_row_count * stride_);
    coefficients_.resize(degrees_.size() * stride_);
    norms_.resize(degrees_.size() * norm_stride_);
  }

  const MonomialBasis& get_basis() const { return *basis_; }
  int get_max_degree() const { return max_degree_; }
  Scalar* get_row(int k) { return &coefficients_[k * stride_]; }
  const Scalar* get_row(int k) const { return &coefficients_[k * stride_]; }
  /// Returns the degree of row `k`, or -1 if it is zero.
  int get_degree(int k) const { return degrees_[k]; }

  /// Indexed by d: the norm of the terms of row `k` of degree d, and of degree d or more.
  const double* get_degree_norms(int k) const { return &norms_[k * norm_stride_]; }
  const double* get_tail_norms(int k) const { return get_degree_norms(k) + max_degree_ + 1; }
  double get_norm(int k) const { return get_tail_norms(k)[0]; }

  /// Updates the norms and the degree of row `k`, after it has been written up to `degree`.
  void commit_row(int k, int degree, const KernelTable<Scalar>& kernels) {
    kernels.compute_degree_norms(get_row(k), *basis_, degree, &norms_[k * norm_stride_]);
    update_row_norms(k, degree);
  }

  /// Removes the terms of row `k` above `degree`, and returns their norm.
  double truncate_row(int k, int degree) {
    if (degrees_[k] <= degree) return 0;
    const double removed = get_tail_norms(k)[degree + 1];
    update_row_norms(k, degree);
    return removed;
  }

  /// Copies row 0 of `other`, which must have the same maximum degree.
  void copy_first_row(const Jet& other) {
    const int degree = std::max(degrees_[0], other.degrees_[0]);
    std::copy_n(other.get_row(0), basis_->count_monomials(degree), get_row(0));
    std::copy_n(other.norms_.begin(), norm_stride_, norms_.begin());
    degrees_[0] = other.degrees_[0];
  }

  /// Returns Σ get_norm(k)·τ^k over the rows `first` to `order`.
  Majorant compute_majorant(int first, int order) const {
    Majorant sum;
    for (int k = first; k <= order; ++k) sum += Majorant::make_monomial(get_norm(k), k);
    return sum;
  }

  /// Contains the range of the sum of rows 0 to `order`.
  Interval enclose_values(int order) const {
    double negative_sum = 0;
    double positive_sum = 0;
    double radius = get_tail_norms(0)[1];
    for (int k = 1; k <= order; ++k) {
      (to_double(get_row(k)[0]) < 0 ? negative_sum : positive_sum) += get_degree_norms(k)[0];
      radius += get_tail_norms(k)[1];
    }
    return enclose_scalar(get_row(0)[0]) +
           Interval(-inflate_sum(negative_sum + radius), inflate_sum(positive_sum + radius));
  }

 private:
  /// Zeroes the stale terms of row `k` above `degree`, and computes the tail norms.
  void update_row_norms(int k, int degree) {
    double* const by_degree = &norms_[k * norm_stride_];
    double* const tail = by_degree + max_degree_ + 1;
    const int previous_degree = degrees_[k];
    if (previous_degree > degree) {
      std::fill(get_row(k) + basis_->count_monomials(degree),
                get_row(k) + basis_->count_monomials(previous_degree), Scalar());
      for (int d = degree + 1; d <= previous_degree; ++d) by_degree[d] = tail[d] = 0;
    }
    double sum = 0;
    for (int d = degree; d >= 0; --d) tail[d] = sum += by_degree[d];
    while (degree >= 0 && by_degree[degree] == 0) --degree;
    degrees_[k] = degree;
  }

  const MonomialBasis* basis_;
  int max_degree_;
  std::size_t stride_;
  std::size_t norm_stride_;
  AlignedVector<Scalar> coefficients_;
  std::vector<double> norms_;
  std::vector<int> degrees_;
};

}  // namespace reachflow
