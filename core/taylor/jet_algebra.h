#pragma once

#include <algorithm>
#include <vector>

#include "core/numeric/taylor_series.h"
#include "core/taylor/jet.h"
#include "core/taylor/portable_kernels.h"

namespace reachflow {

/// Computes jets one row at a time. Each operation returns a bound on the norm of the difference
/// between the row that it wrote and the exact result for the stored coefficients of its operands.
template <class Scalar>
class JetAlgebra {
 public:
  struct RowError {
    double truncation = 0;
    double rounding = 0;

    Majorant to_majorant(int k) const {
      return Majorant::make_space_truncation(truncation, k) + Majorant::make_monomial(rounding, k);
    }
  };

  /// A row drops all terms above `degree`, and terms above degree 1 whose norm is within
  /// `tolerance`.
  struct TruncationLimits {
    int degree;
    double tolerance;
  };

  struct WeightedJet {
    Scalar weight;
    const Jet<Scalar>* jet;
  };

  explicit JetAlgebra(const MonomialBasis& basis)
      : basis_(&basis),
        scratch_(scratch_row_count *
                 pad_size_to_lane_groups(basis.count_monomials(basis.get_degree() - 1))),
        horner_(3, Jet<Scalar>(basis, basis.get_degree())) {}

  const KernelTable<Scalar>& get_kernels() const { return kernels_; }

  /// Row `out_row` of `out` = scale·Σ weight·(row k). `scale` may have an error of two roundings.
  RowError combine_rows(Jet<Scalar>& out, int out_row, std::span<const WeightedJet> summands, int k,
                        const Scalar& scale) {
    rows_.clear();
    int degree = -1;
    double norm = 0;
    RowError error;
    for (const auto& [weight, jet] : summands) {
      if (jet->get_degree(k) < 0) continue;
      const Scalar scaled = weight * scale;
      rows_.push_back({scaled, jet->get_row(k)});
      degree = std::max(degree, jet->get_degree(k));
      norm += get_magnitude(scaled) * jet->get_norm(k);
      if (jet->get_degree(k) > out.get_max_degree()) {
        error.truncation +=
            get_magnitude(scaled) * jet->get_tail_norms(k)[out.get_max_degree() + 1];
      }
    }
    degree = std::min(degree, out.get_max_degree());
    if (degree >= 0)
      kernels_.combine_rows(out.get_row(out_row), basis_->count_monomials(degree), rows_);
    out.commit_row(out_row, degree, kernels_);
    error.rounding = bound_rounding_error<Scalar>(rows_.size() + 3) * norm;
    return error;
  }

  /// Row 0 of `out` = rows 0 to `order` of `a` at τ = 1. Returns the rounding error.
  double evaluate_end_value(Jet<Scalar>& out, const Jet<Scalar>& a, int order) {
    rows_.clear();
    int degree = 0;
    double error = 0;
    // Sum from the highest row down, so that row k is subject to only k + 1 roundings.
    for (int k = order; k >= 0; --k) {
      if (a.get_degree(k) < 0) continue;
      rows_.push_back({Scalar(1.0), a.get_row(k)});
      degree = std::max(degree, a.get_degree(k));
      error += bound_rounding_error<Scalar>(k + 1) * a.get_norm(k);
    }
    kernels_.combine_rows(out.get_row(0), basis_->count_monomials(degree), rows_);
    out.commit_row(0, degree, kernels_);
    return error;
  }

  /// Row k of `out` = row k of a·b.
  RowError multiply_jets(Jet<Scalar>& out, int k, const Jet<Scalar>& a, const Jet<Scalar>& b,
                         TruncationLimits limits) {
    // In a square, each pair of distinct rows occurs twice.
    const bool is_square = &a == &b;
    return convolve_rows(out, k, a, b, is_square ? (k + 1) / 2 : 0, limits,
                         [&](int j) { return Scalar(is_square && 2 * j != k ? 2.0 : 1.0); });
  }

  /// Row k > 0 of `out` = row k of the integral of scale·derivative·da/dτ. `scale` must be a power
  /// of two.
  RowError integrate_chain_rule(Jet<Scalar>& out, int k, double scale,
                                const Jet<Scalar>& derivative, const Jet<Scalar>& a,
                                TruncationLimits limits) {
    const Scalar unit = Scalar(scale) / Scalar(static_cast<double>(k));
    return convolve_rows(out, k, derivative, a, 1, limits,
                         [&](int j) { return unit * Scalar(static_cast<double>(j)); });
  }

  /// Row 0 of `out` = f(row 0 of `a`), where `series` expands f about the constant term of `a`.
  RowError compose_series(Jet<Scalar>& out, TaylorSeries<Scalar>& series, const Jet<Scalar>& a,
                          TruncationLimits limits) {
    const double radius = a.get_degree(0) > 0 ? inflate_bound(a.get_tail_norms(0)[1]) : 0;
    int last = 0;
    RowError error;
    while (radius > 0 && last < limits.degree) {
      error.truncation = series.bound_remainder(++last + 1, radius);
      if (error.truncation <= limits.tolerance) break;
    }
    Jet<Scalar>& offset = horner_[2];
    if (last > 0) {
      std::copy_n(a.get_row(0) + 1, basis_->count_monomials(a.get_degree(0)) - 1,
                  offset.get_row(0) + 1);
      offset.commit_row(0, a.get_degree(0), kernels_);
    }
    // Horner's rule. Level j is multiplied by offset^j, so its degree limit is lower by j.
    for (int j = last; j >= 0; --j) {
      Jet<Scalar>& sum = j == 0 ? out : horner_[j % 2];
      double weight = 1;
      for (int i = 0; i < j; ++i) weight = inflate_bound(weight * radius);
      int degree = 0;
      if (j < last) {
        const TruncationLimits level_limits{limits.degree - j, limits.tolerance / weight};
        const RowError product_error =
            multiply_jets(sum, 0, offset, horner_[(j + 1) % 2], level_limits);
        error.truncation += weight * product_error.truncation;
        error.rounding += weight * product_error.rounding;
        degree = std::max(0, sum.get_degree(0));
      }
      sum.get_row(0)[0] = series.get_coefficient(j).midpoint;
      sum.commit_row(0, degree, kernels_);
      error.rounding += weight * series.get_coefficient(j).radius;
    }
    return error;
  }

  /// Bounds the terms of a·b above τ^order, where `a` and `b` have rows up to `order`.
  static Majorant bound_product_tail(const Jet<Scalar>& a, const Jet<Scalar>& b, int order) {
    return bound_product_tail(a, b, order, [](int /*j*/) { return 1.0; });
  }

  /// Bounds the terms above τ^order of the integral of derivative·da/dτ.
  static Majorant bound_integral_tail(const Jet<Scalar>& derivative, const Jet<Scalar>& a,
                                      int order) {
    return bound_product_tail(derivative, a, order, [&](int j) { return j / (order + 1.0); });
  }

 private:
  struct PairNorms {
    double weight;
    const double* a_norms;
    const double* b_tails;
    int a_degree;
    int b_degree;
  };

  template <class Weight>
  static Majorant bound_product_tail(const Jet<Scalar>& a, const Jet<Scalar>& b, int order,
                                     Weight weight) {
    double b_tail_norm = 0;
    double sum = 0;
    for (int i = 1; i <= order; ++i) {
      b_tail_norm += weight(order + 1 - i) * b.get_norm(order + 1 - i);
      sum += a.get_norm(i) * b_tail_norm;
    }
    return Majorant::make_time_truncation(sum, order + 1);
  }

  /// Bounds the norm of the terms above `degree` of the products in `pair_norms_`.
  double bound_norm_above(int degree) const {
    double sum = 0;
    for (const PairNorms& pair : pair_norms_) {
      double part = 0;
      for (int d = std::max(0, degree + 1 - pair.b_degree); d <= pair.a_degree; ++d) {
        part += pair.a_norms[d] * pair.b_tails[std::max(0, degree + 1 - d)];
      }
      sum += pair.weight * part;
    }
    return sum;
  }

  /// Returns the minimum degree whose truncated norm is within `tolerance`, and that norm.
  /// `initial_degree` only affects speed.
  std::pair<int, double> choose_degree(int max_degree, int initial_degree, double tolerance) const {
    const int min_degree = std::min(1, max_degree);
    int degree = std::clamp(initial_degree, min_degree, max_degree);
    double truncated_norm = bound_norm_above(degree);
    if (truncated_norm > tolerance) {
      while (truncated_norm > tolerance && degree < max_degree)
        truncated_norm = bound_norm_above(++degree);
      return {degree, truncated_norm};
    }
    for (; degree > min_degree; --degree) {
      const double next_norm = bound_norm_above(degree - 1);
      if (!(next_norm <= tolerance)) break;
      truncated_norm = next_norm;
    }
    return {degree, truncated_norm};
  }

  /// Row k of `out` = Σ weight(j)·a_{k-j}·b_j for j from `first` to k.
  template <class Weight>
  RowError convolve_rows(Jet<Scalar>& out, int k, const Jet<Scalar>& a, const Jet<Scalar>& b,
                         int first, TruncationLimits limits, Weight weight) {
    pairs_.clear();
    pair_norms_.clear();
    ProductDegrees degrees{-1, 0, 0};
    double norm = 0;
    for (int j = first; j <= k; ++j) {
      const int a_degree = a.get_degree(k - j);
      const int b_degree = b.get_degree(j);
      if (a_degree < 0 || b_degree < 0) continue;
      const Scalar w = weight(j);
      pairs_.push_back({w, a.get_row(k - j), b.get_row(j)});
      pair_norms_.push_back(
          {get_magnitude(w), a.get_degree_norms(k - j), b.get_tail_norms(j), a_degree, b_degree});
      norm += get_magnitude(w) * a.get_norm(k - j) * b.get_norm(j);
      degrees.result = std::max(degrees.result, a_degree + b_degree);
      degrees.lower = std::max(degrees.lower, std::min(a_degree, b_degree));
      degrees.higher = std::max({degrees.higher, a_degree, b_degree});
    }
    RowError error;
    if (!pairs_.empty()) {
      std::tie(degrees.result, error.truncation) = choose_degree(
          std::min(degrees.result, limits.degree), out.get_degree(k), limits.tolerance);
      kernels_.multiply_rows(out.get_row(k), *basis_, degrees, pairs_, scratch_.data());
      const std::size_t rounding_count =
          2 * pairs_.size() + basis_->get_max_factorization_count(degrees.result) + 4;
      error.rounding = bound_rounding_error<Scalar>(rounding_count) * norm;
    }
    out.commit_row(k, degrees.result, kernels_);
    return error;
  }

  const MonomialBasis* basis_;
  KernelTable<Scalar> kernels_ = select_kernels<Scalar>();
  std::vector<WeightedRow<Scalar>> rows_;
  std::vector<WeightedPair<Scalar>> pairs_;
  std::vector<PairNorms> pair_norms_;
  AlignedVector<Scalar> scratch_;
  std::vector<Jet<Scalar>> horner_;
};

}  // namespace reachflow
