#pragma once

#include <algorithm>
#include <mdspan>
#include <numeric>
#include <vector>

#include "core/flow/estimate.h"
#include "core/flow/generator_matrix.h"
#include "core/sets/tape_jets.h"
#include "core/support/precondition.h"

namespace reachflow {

/// The variational equation of a step: A ≈ h·Df along the jets, and M with M' ≈ A·M and M(0) = I.
/// Both are polynomials in τ, and constant or affine in ξ like the generators that M multiplies.
template <class Scalar>
class VariationalFlow {
 public:
  /// One structurally non-zero entry of A, with the bounds that the validation of a step needs.
  struct JacobianEntry {
    int row;
    int column;
    int node;
    Ball<Scalar> coefficient;
    int time_term_count = 0;
    double sup = 0;    ///< Upper bound on |A|, or on A on the diagonal.
    double error = 0;  ///< Upper bound on |h·Df - A| along the jets.
  };

  VariationalFlow(const Tape& tape, int block_count)
      : state_count_(tape.variable_count),
        block_count_(block_count),
        width_(pad_size_to_lane_groups(state_count_)),
        constant_node_(tape.get_constant_node()),
        row_starts_(state_count_ + 1),
        image_bounds_(state_count_),
        residuals_(state_count_),
        truncation_residuals_(state_count_) {
    for (const auto& [row, column, value] : tape.jacobian) {
      entries_.push_back({row, column, value.node,
                          Ball<Scalar>::from_rational(value.coefficient, value.enclosure)});
      is_constant_ = is_constant_ && value.node == constant_node_;
      ++row_starts_[row + 1];
    }
    std::partial_sum(row_starts_.begin(), row_starts_.end(), row_starts_.begin());
  }

  std::span<const JacobianEntry> get_entries() const { return entries_; }

  /// Computes A from jets of order `jet_order`, and M up to τ^order.
  void expand_series(const TapeJets<Scalar>& jets, double h, int jet_order, int order) {
    REACHFLOW_EXPECTS(order >= 1);
    if (is_constant_ && h == step_size_ && order == order_) return;
    step_size_ = h;
    order_ = order;
    factors_.resize(entries_.size() * order * block_count_);
    factor_norms_.resize(entries_.size() * order);
    for (std::size_t e = 0; e < entries_.size(); ++e) extract_entry(e, jets, jet_order);
    integrate_series();
  }

  /// Bounds M·z and the residual (A·M - M')·z for every z with |z| <= `row_norms`.
  void compute_bounds(const std::vector<double>& row_norms) {
    image_norms_.resize(state_count_ * (order_ + 1));
    const std::mdspan images(image_norms_.data(), state_count_, order_ + 1);
    for (int i = 0; i < state_count_; ++i) {
      images[i, 0] = {row_norms[i], 0};
      image_bounds_[i] = Majorant::make_constant(row_norms[i]);
      for (int k = 1; k <= order_; ++k) {
        AffineNorms& image = images[i, k];
        image = has_zero_jacobian_row(i) ? AffineNorms()
                                         : compute_weighted_norms(get_series_row(k, i), row_norms);
        image_bounds_[i] += Majorant::make_monomial(image.total, k);
      }
      image_bounds_[i] = inflate_bound(image_bounds_[i]);
    }
    for (int i = 0; i < state_count_; ++i) bound_residual(i);
  }

  /// Results of `compute_bounds` by state variable: an upper bound on |M·z|; an upper bound on the
  /// mean of the residual; and an estimate of the part of that bound due to truncation in τ.
  const Majorant& get_image_bound(int state) const { return image_bounds_[state]; }
  double get_residual(int state) const { return residuals_[state]; }
  Estimate get_truncation_residual(int state) const { return {truncation_residuals_[state]}; }

  /// Returns an upper bound on |(M - I)·z|.
  double bound_displacement(int state) const {
    double sum = 0;
    for (int k = 1; k <= order_; ++k) sum += get_image_norms()[state, k].total;
    return has_zero_jacobian_row(state) ? 0 : inflate_bound(sum);
  }

  /// Multiplies `generators` by M(1), and adds the truncation and rounding errors to `errors`.
  /// `compute_bounds` must have been called with their row norms.
  void map_generators(GeneratorMatrix<Scalar>& generators, std::span<double> errors) {
    for (int i = 0; i < state_count_; ++i) {
      if (has_zero_jacobian_row(i)) continue;
      double dropped = 0;
      for (int b = 1; b < block_count_; ++b) {
        const Scalar* const slopes = get_end_row(i) + b * width_;
        for (int j = 0; j < state_count_; ++j)
          dropped += get_magnitude(slopes[j]) * generators.get_slope_norms()[j];
      }
      errors[i] +=
          dropped + bound_rounding_error<Scalar>(state_count_ + order_ + 4) * image_bounds_[i].sup;
    }
    generators.apply_matrix(width_, [&](int i, int j) -> const Scalar* {
      const Scalar* const entry = get_end_row(i) + j;
      for (int b = 0; b < block_count_; ++b) {
        if (get_magnitude(entry[b * width_]) != 0) return entry;
      }
      return nullptr;
    });
  }

 private:
  /// The norm of a quantity that is affine in ξ, and the norm of its linear terms.
  struct AffineNorms {
    double total = 0;
    double slopes = 0;
  };

  std::size_t get_row_size() const { return block_count_ * width_; }
  Scalar* get_series_row(int k, int state) {
    return &std::mdspan(m_.data(), order_ + 2, state_count_, get_row_size())[k, state, 0];
  }
  Scalar* get_end_row(int state) { return get_series_row(order_ + 1, state); }
  Scalar* get_factor(std::size_t entry, int k) {
    return &std::mdspan(factors_.data(), entries_.size(), order_, block_count_)[entry, k, 0];
  }
  AffineNorms& get_factor_norms(std::size_t entry, int k) {
    return std::mdspan(factor_norms_.data(), entries_.size(), order_)[entry, k];
  }
  auto get_image_norms() const {
    return std::mdspan(image_norms_.data(), state_count_, order_ + 1);
  }

  /// If true, the variable's row of M is that of the identity matrix.
  bool has_zero_jacobian_row(int state) const {
    return row_starts_[state] == row_starts_[state + 1];
  }

  AffineNorms compute_weighted_norms(const Scalar* row,
                                     const std::vector<double>& row_norms) const {
    const double constant =
        kernels_.compute_weighted_norm(row, 1, width_, width_, row_norms.data());
    if (block_count_ == 1) return {constant + underflow_bound, 0};
    const double slopes = kernels_.compute_weighted_norm(row + width_, block_count_ - 1, width_,
                                                         width_, row_norms.data());
    return {constant + slopes + underflow_bound, slopes + underflow_bound};
  }

  /// Sets entry `e` of A to the low-order terms of its node's jet, and adds the other terms to its
  /// error.
  void extract_entry(std::size_t e, const TapeJets<Scalar>& jets, int jet_order) {
    JacobianEntry& entry = entries_[e];
    const Jet<Scalar>& jet = jets.get_jet(entry.node);
    const Scalar weight = entry.coefficient.midpoint * Scalar(step_size_);
    const double size = get_magnitude(weight);
    const int first_dropped_degree = block_count_ == 1 ? 1 : 2;
    entry.time_term_count = entry.node == constant_node_ ? 1 : std::min(order_, jet_order + 1);
    double dropped = jet.compute_majorant(entry.time_term_count, jet_order).sup;
    double varying = 0;
    for (int k = 0; k < entry.time_term_count; ++k) {
      Scalar* const out = get_factor(e, k);
      AffineNorms norms;
      for (int b = 0; b < block_count_; ++b) {
        out[b] = weight * jet.get_row(k)[b];
        if (b > 0) norms.slopes += get_magnitude(out[b]);
      }
      norms.total = norms.slopes + get_magnitude(out[0]);
      get_factor_norms(e, k) = norms;
      varying += k == 0 ? norms.slopes : norms.total;
      dropped += jet.get_tail_norms(k)[first_dropped_degree];
    }
    const double node_size = jets.get_norm(entry.node).sup;
    entry.error = inflate_bound(size * (dropped + bound_rounding_error<Scalar>(2) * node_size) +
                                step_size_ * inflate_bound(entry.coefficient.bound_magnitude() *
                                                               jets.get_error(entry.node).sup +
                                                           entry.coefficient.radius * node_size));
    const Interval center = enclose_scalar(get_factor(e, 0)[0]);
    entry.sup =
        round_sum_up(entry.row == entry.column ? center.get_upper() : center.get_magnitude(),
                     inflate_bound(varying));
  }

  /// Computes M_{k+1} = Σ A_l·M_{k-l}/(k + 1), and stores M(1) as one more coefficient.
  void integrate_series() {
    m_.resize((order_ + 2) * state_count_ * get_row_size());
    for (int i = 0; i < state_count_; ++i) get_series_row(0, i)[i] = Scalar(1.0);
    const AffineLayout layout{static_cast<std::size_t>(block_count_), 1, width_, 0, width_};
    for (int k = 0; k < order_; ++k) {
      const Scalar scale = Scalar(1.0) / Scalar(k + 1.0);
      for (int i = 0; i < state_count_; ++i) {
        terms_.clear();
        for (std::size_t e = row_starts_[i]; e < row_starts_[i + 1]; ++e) {
          const JacobianEntry& entry = entries_[e];
          for (int l = has_zero_jacobian_row(entry.column) ? k : 0;
               l <= k && l < entry.time_term_count; ++l) {
            if (get_factor_norms(e, l).total == 0) continue;
            terms_.push_back({get_factor(e, l), get_series_row(k - l, entry.column)});
          }
        }
        kernels_.transform_rows(get_series_row(k + 1, i), layout, scale, terms_);
      }
    }
    rows_.clear();
    for (int k = order_; k >= 0; --k) rows_.push_back({Scalar(1.0), get_series_row(k, 0)});
    kernels_.combine_rows(get_end_row(0), state_count_ * get_row_size(), rows_);
  }

  void bound_residual(int i) {
    const auto images = get_image_norms();
    double truncated = 0;
    double dropped = 0;
    double size = 0;
    for (std::size_t e = row_starts_[i]; e < row_starts_[i + 1]; ++e) {
      const JacobianEntry& entry = entries_[e];
      double truncated_image = 0;
      double slope_image = 0;
      for (int k = 1; k < order_; ++k) slope_image += images[entry.column, k].slopes / (k + 1);
      for (int l = 0; l < entry.time_term_count; ++l) {
        const AffineNorms& a = get_factor_norms(e, l);
        truncated_image += images[entry.column, order_ - l].total;
        truncated += a.total * truncated_image;
        dropped += a.slopes * slope_image;
        size += a.total * image_bounds_[entry.column].sup;
      }
    }
    const std::size_t rounding_count = (row_starts_[i + 1] - row_starts_[i]) * order_ + 5;
    truncation_residuals_[i] = truncated / (order_ + 1);
    residuals_[i] = inflate_bound(truncation_residuals_[i] + dropped +
                                  bound_rounding_error<Scalar>(rounding_count) * size);
  }

  int state_count_;
  int block_count_;
  std::size_t width_;
  int constant_node_;
  bool is_constant_ = true;
  double step_size_ = 0;
  int order_ = 0;
  std::vector<JacobianEntry> entries_;
  std::vector<std::size_t> row_starts_;
  std::vector<Scalar> factors_;  ///< A, by entry, power of τ and block.
  std::vector<AffineNorms> factor_norms_;
  AlignedVector<Scalar> m_;               ///< M, by power of τ, row, block and column.
  std::vector<AffineNorms> image_norms_;  ///< |M_k|·row_norms, by row and k.
  std::vector<Majorant> image_bounds_;
  std::vector<double> residuals_;
  std::vector<double> truncation_residuals_;
  std::vector<AffineTerm<Scalar>> terms_;
  std::vector<WeightedRow<Scalar>> rows_;
  KernelTable<Scalar> kernels_ = select_kernels<Scalar>();
};

}  // namespace reachflow
