#include "core/flow/linear/matrix_exponential_bound.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/flow/heuristics/hints.h"
#include "core/numeric/elementary.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

/// The Taylor series is evaluated where ‖A‖·t <= `base_norm`, with `series_term_count` terms.
constexpr double base_norm = 0.25;
constexpr int series_term_count = 12;

double bound_interval_exp(const Interval& x) {
  return enclose_function(ElementaryFunction::Exp, x)
      .value_or(Interval::make_entire_line())
      .get_upper();
}

/// Returns an upper bound on max_i (a_ii + Σ_{j≠i} |a_ij|), the growth rate of the ∞-norm.
double bound_logarithmic_norm(const SparseMatrix& a, double relative_error) {
  double maximum = -infinity;
  for (Eigen::Index i = 0; i < a.rows(); ++i) {
    Interval sum;
    for (SparseMatrix::InnerIterator entry(a, i); entry; ++entry) {
      sum += Interval(entry.col() == i ? entry.value() : std::abs(entry.value())) *
             Interval::from_midpoint_radius(1, relative_error);
    }
    maximum = std::max(maximum, sum.get_upper());
  }
  return maximum;
}

/// Returns a matrix with 1 wherever some power of `a` may be non-zero, or nullopt if it has more
/// than `max_entries` entries.
std::optional<SparseMatrix> compute_transitive_closure(const SparseMatrix& a,
                                                       std::size_t max_entries) {
  std::vector<Eigen::Triplet<double>> ones;
  std::vector<Eigen::Index> visited_from(a.rows(), -1);
  for (Eigen::Index row = 0; row < a.rows(); ++row) {
    visited_from[row] = row;
    std::size_t next = ones.size();
    for (ones.emplace_back(row, row, 1); next < ones.size(); ++next) {
      for (SparseMatrix::InnerIterator entry(a, ones[next].col()); entry; ++entry) {
        if (std::exchange(visited_from[entry.col()], row) != row)
          ones.emplace_back(row, entry.col(), 1);
      }
    }
    if (ones.size() > max_entries) return std::nullopt;
  }
  SparseMatrix closure(a.rows(), a.rows());
  closure.setFromTriplets(ones.begin(), ones.end());
  return closure;
}

template <class M>
double compute_max_row_sum(const M& m) {
  const DenseVector sums = m.cwiseAbs() * DenseVector::Ones(m.cols());
  return sums.allFinite() ? sums.maxCoeff() : infinity;
}

/// Encloses e^(At) at t = base·2^j by repeated squaring. Every t is a sum of such times and a
/// remainder below `base`.
template <class M>
class ScalingAndSquaring {
 public:
  ScalingAndSquaring(const M& a, const SparseMatrix& closure, double relative_error, double base,
                     int level_count)
      : closure_(closure), base_(base) {
    const M step = base * a;  // Exact except for underflow: `base` is a power of two.
    M mid(a.rows(), a.rows());
    mid.setIdentity();
    const M identity = mid;
    base_bound_ = mid;
    for (int k = series_term_count; k > 0; --k) {
      mid = identity + M(step * mid) / k;
      base_bound_ = identity + M(step.cwiseAbs() * base_bound_) / k;
    }
    // The truncated terms are below 1e-17 in every row sum. Each retained term has at most
    // `series_term_count` factors, each with its own error and that of one product.
    const double rounding =
        series_term_count * (relative_error + bound_relative_error(a.rows() + 2));
    M radius = inflate_entries(1.01 * rounding * base_bound_ + 1e-17 * closure_);
    base_bound_ = inflate_entries(base_bound_ + radius);
    for (int level = 0; level < level_count; ++level) {
      const M size = mid.cwiseAbs();
      level_bounds_.push_back(inflate_entries(size + radius));
      if (level + 1 == level_count) break;
      radius = inflate_entries(M(size * M(radius + bound_relative_error(a.rows()) * size)) +
                               M(radius * level_bounds_.back()));
      mid = M(mid * mid);
    }
  }

  /// Estimates the growth rate from the last squaring. Any value is sound.
  double estimate_growth_rate() const {
    if (level_bounds_.size() < 2) return 0;
    const double ratio = compute_max_row_sum(level_bounds_.back()) /
                         compute_max_row_sum(level_bounds_[level_bounds_.size() - 2]);
    return std::clamp(std::log(ratio), -50.0, 1e3) /
           std::ldexp(base_, static_cast<int>(level_bounds_.size()) - 2);
  }

  M compute_factor(double rate) const {
    M bound =
        inflate_entries(base_bound_ * std::max(1.0, bound_interval_exp(-Interval(rate) * base_)));
    for (int level = 0; level < std::ssize(level_bounds_); ++level) {
      const double discount = bound_interval_exp(-Interval(rate) * std::ldexp(base_, level));
      M product = inflate_entries(M(bound * inflate_entries(discount * level_bounds_[level])));
      // cwiseMax would drop a NaN. The caller rejects a factor that is not finite.
      if (!(compute_max_row_sum(product) < infinity)) return product;
      bound = M(bound.cwiseMax(product));
    }
    return bound;
  }

 private:
  /// Applies `inflate_bound` to every entry that is not structurally zero.
  M inflate_entries(const M& m) const { return inflate_bound(1) * m + underflow_bound * closure_; }

  M closure_;
  double base_;
  M base_bound_;                 ///< Upper bound on |e^(At)| for t <= base.
  std::vector<M> level_bounds_;  ///< Upper bounds on |e^(At)| by level.
};

template <class M>
std::pair<double, SparseMatrix> bound_norm_by_squaring(const SparseMatrix& a,
                                                       const SparseMatrix& closure,
                                                       double relative_error, double horizon) {
  const double norm = inflate_bound(compute_max_row_sum(a) * (1 + relative_error));
  const double base = std::exp2(std::floor(std::log2(std::min(horizon, 0.99 * base_norm / norm))));
  int level_count = 0;
  while (std::ldexp(base, level_count) < horizon) ++level_count;
  const ScalingAndSquaring<M> squaring(M(a), closure, relative_error, base, level_count);
  const double rate = squaring.estimate_growth_rate();
  if constexpr (std::is_same_v<M, SparseMatrix>) {
    return {rate, squaring.compute_factor(rate)};
  } else {
    return {rate, squaring.compute_factor(rate).sparseView(0, 0)};
  }
}

}  // namespace

std::optional<MatrixExponentialBound> MatrixExponentialBound::compute_bound(const SparseMatrix& a,
                                                                            double relative_error,
                                                                            double horizon) {
  REACHFLOW_EXPECTS(a.rows() == a.cols() && relative_error >= 0 && horizon > 0);
  if (!(compute_max_row_sum(a) * horizon < 1e12)) return std::nullopt;
  MatrixExponentialBound bound;
  bound.rate_ = bound_logarithmic_norm(a, relative_error);
  const ExponentialBoundHint hint = suggest_exponential_bound(a.rows(), bound.rate_ * horizon);
  if (!hint.use_squaring) return bound;
  const std::optional<SparseMatrix> closure =
      compute_transitive_closure(a, hint.max_closure_entries);
  if (!closure) return hint.use_norm_as_fallback ? std::optional(bound) : std::nullopt;
  const bool is_sparse = is_sparse_squaring_suggested(a.rows(), closure->nonZeros());
  std::tie(bound.rate_, bound.factor_) =
      (is_sparse ? bound_norm_by_squaring<SparseMatrix>
                 : bound_norm_by_squaring<DenseMatrix>)(a, *closure, relative_error, horizon);
  if (!(compute_max_row_sum(*bound.factor_) < overflow_threshold && std::isfinite(bound.rate_)))
    return std::nullopt;
  // The spectral radius of K does not depend on the units of the state variables.
  DenseVector v = DenseVector::Ones(a.rows());
  for (int i = 0; i < 6; ++i) {
    v = *bound.factor_ * v;
    v /= bound.gain_ = v.maxCoeff();
  }
  return bound;
}

DenseVector MatrixExponentialBound::apply_factor(const DenseVector& v) const {
  const DenseVector product =
      factor_ ? DenseVector(*factor_ * v)
              : DenseVector::Constant(v.size(), v.allFinite() ? v.maxCoeff() : infinity);
  return product.unaryExpr([](double x) { return inflate_bound(x); });
}

}  // namespace reachflow
