#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "core/flow/heuristics/hints.h"
#include "core/numeric/parallelotope.h"
#include "core/support/precondition.h"
#include "core/taylor/portable_kernels.h"
#include "core/taylor/substitution.h"

namespace reachflow {

/// The error part of a set: Σ g_j(ξ)·η_j with each η_j in [-1, 1].
///
/// A generator is constant in ξ (one block) or affine in ξ (one more block per parameter). The
/// entries (state, block) of all generators form one contiguous row, so that a step maps them with
/// SIMD.
template <class Scalar>
class GeneratorMatrix {
 public:
  /// `reduce_order` keeps the number of generators within `max_count`.
  GeneratorMatrix(int state_count, int block_count, std::size_t max_count)
      : state_count_(state_count),
        block_count_(block_count),
        max_count_(max_count),
        row_norms_(pad_size_to_lane_groups(state_count)),
        slope_norms_(state_count) {}

  std::size_t get_count() const { return count_; }
  int get_block_count() const { return block_count_; }
  const Scalar* get_row(int state, int block = 0) const {
    return entries_.data() + get_offset(state, block);
  }

  /// Upper bounds by state variable: on Σ ‖g_j‖, padded to whole lane groups; and on the part of
  /// that sum from the terms that are linear in ξ.
  const std::vector<double>& get_row_norms() const { return row_norms_; }
  const std::vector<double>& get_slope_norms() const { return slope_norms_; }

  /// Returns the entries as doubles, for heuristics. Unless `Scalar` is double, they are converted
  /// by `convert` into `buffer`. The view is valid until this matrix or `buffer` changes.
  GeneratorView make_view(std::vector<double>& buffer, double (*convert)(const Scalar&)) const {
    const std::dextents<std::size_t, 3> extents(state_count_, block_count_, capacity_);
    if constexpr (std::is_same_v<Scalar, double>) {
      return {{entries_.data(), extents}, count_};
    } else {
      buffer.resize(entries_.size());
      std::ranges::transform(entries_, buffer.begin(), convert);
      return {{buffer.data(), extents}, count_};
    }
  }

  /// The caller must call `update_norms` after it modifies an entry.
  Scalar& get_entry(int state, int block, std::size_t column) {
    return entries_[get_offset(state, block) + column];
  }

  /// Recomputes the row norms and the slope norms.
  void update_norms() {
    const std::size_t column_count = pad_size_to_lane_groups(count_);
    for (int i = 0; i < state_count_; ++i) {
      const double slopes = block_count_ == 1
                                ? 0
                                : kernels_.compute_weighted_norm(get_row(i, 1), block_count_ - 1,
                                                                 capacity_, column_count, {});
      const double total =
          slopes + kernels_.compute_weighted_norm(get_row(i), 1, capacity_, column_count, {});
      slope_norms_[i] = inflate_sum(slopes);
      row_norms_[i] = inflate_sum(total);
    }
  }

  /// Adds a box, as one generator for each state variable with a non-zero radius.
  void add_box(std::span<const double> radii) {
    const std::size_t first = count_;
    append_zero_columns(std::ranges::count_if(radii, [](double radius) { return radius != 0; }));
    std::size_t column = first;
    for (int i = 0; i < state_count_; ++i) {
      if (radii[i] == 0) continue;
      get_entry(i, 0, column++) = Scalar(radii[i]);
      row_norms_[i] = round_sum_up(row_norms_[i], radii[i]);
    }
  }

  /// Appends `count` generators that are constant in ξ, with the entries `get_value(state, j)`.
  template <class ValueGetter>
  void add_generators(std::size_t count, ValueGetter get_value) {
    const std::size_t first = count_;
    append_zero_columns(count);
    for (int i = 0; i < state_count_; ++i) {
      for (std::size_t j = 0; j < count; ++j) get_entry(i, 0, first + j) = get_value(i, j);
    }
    update_norms();
  }

  /// Replaces each g by M·g. The caller must bound the rounding error and the dropped terms of
  /// degree 2 in ξ. `get_factor(i, j)` points to the blocks of M's entry, `factor_stride` apart, or
  /// is null for a zero entry.
  template <class FactorGetter>
  void apply_matrix(std::size_t factor_stride, FactorGetter get_factor) {
    terms_.clear();
    term_starts_.assign(1, 0);
    for (int i = 0; i < state_count_; ++i) {
      for (int j = 0; j < state_count_; ++j) {
        const Scalar* const factor = row_norms_[j] == 0 ? nullptr : get_factor(i, j);
        if (factor != nullptr) terms_.push_back({factor, get_row(j)});
      }
      term_starts_.push_back(terms_.size());
    }
    scratch_.resize(entries_.size());
    // A panel of columns stays in the L1 cache while all rows are computed from it.
    const std::size_t panel =
        pad_size_to_lane_groups(std::max<std::size_t>(32, 2048 / (state_count_ * block_count_)));
    for (std::size_t first = 0; first < count_; first += panel) {
      const AffineLayout layout{static_cast<std::size_t>(block_count_), factor_stride, capacity_,
                                first, std::min(first + panel, pad_size_to_lane_groups(count_))};
      for (int i = 0; i < state_count_; ++i) {
        kernels_.transform_rows(
            &scratch_[get_offset(i, 0)], layout, Scalar(1.0),
            std::span(terms_).first(term_starts_[i + 1]).subspan(term_starts_[i]));
      }
    }
    entries_.swap(scratch_);
    update_norms();
  }

  /// Substitutes an affine function for one parameter, and adds the rounding error to `errors`.
  void substitute_parameter(int parameter, AffineSubstitution substitution,
                            std::span<double> errors) {
    if (block_count_ == 1) return;
    REACHFLOW_EXPECTS(parameter >= 0 && parameter + 1 < block_count_);
    const std::size_t column_count = pad_size_to_lane_groups(count_);
    for (int i = 0; i < state_count_; ++i) {
      Scalar* const constants = entries_.data() + get_offset(i, 0);
      Scalar* const slopes = entries_.data() + get_offset(i, 1 + parameter);
      const double slope_norm =
          kernels_.compute_weighted_norm(slopes, 1, capacity_, column_count, {});
      if (slope_norm == 0) continue;
      const double gain = std::abs(substitution.offset) + std::abs(substitution.scale);
      errors[i] = inflate_bound(
          errors[i] + bound_rounding_error<Scalar>(2) *
                          (gain * slope_norm + kernels_.compute_weighted_norm(
                                                   constants, 1, capacity_, column_count, {})));
      using WeightedTerm = WeightedRow<Scalar>;
      kernels_.combine_rows(constants, count_,
                            std::array{WeightedTerm{Scalar(1.0), constants},
                                       WeightedTerm{Scalar(substitution.offset), slopes}});
      kernels_.combine_rows(slopes, count_,
                            std::array{WeightedTerm{Scalar(substitution.scale), slopes}});
    }
    update_norms();
  }

  /// Merges generators if adding a box would exceed the maximum count. With `use_pairs`, nearly
  /// parallel generators are combined first.
  void reduce_order(bool use_pca, bool use_pairs = false) {
    if (count_ + state_count_ <= max_count_) return;
    const std::size_t kept_count = suggest_kept_generator_count(max_count_, state_count_, use_pca);
    std::vector<double> buffer;
    if (use_pairs) {
      combine_pairs(
          suggest_generator_pairs(make_view(buffer, to_double<Scalar>), row_norms_, kept_count));
    }
    merge_generators(suggest_generator_scores(make_view(buffer, get_magnitude<Scalar>), row_norms_),
                     kept_count, use_pca);
  }

  /// Replaces the generators g and h of each pair by g + σ·h and 2·((1 - α)·g - α·σ·h), and adds a
  /// box for the rounding errors. The second is small if g and σ·h are nearly parallel. The result
  /// contains the original set for any `pairs`: one is ignored unless α is in [0, 1] and its
  /// columns exist and are in no earlier pair.
  void combine_pairs(std::span<const GeneratorPair> pairs) {
    std::vector<bool> is_used(count_);
    const auto try_use_column = [&](std::size_t column) {
      if (column >= count_ || is_used[column]) return false;
      is_used[column] = true;
      return true;
    };
    for (const auto& [first, second, is_opposite, first_share] : pairs) {
      if (!(first_share >= 0 && first_share <= 1 && try_use_column(first) &&
            try_use_column(second)))
        continue;
      const Scalar second_weight(2 * first_share);
      const Scalar first_weight = Scalar(2.0) - second_weight;
      for (std::size_t start = 0; start < entries_.size(); start += capacity_) {
        const Scalar g = entries_[start + first];
        const Scalar h = is_opposite ? -entries_[start + second] : entries_[start + second];
        entries_[start + first] = g + h;
        entries_[start + second] = first_weight * g - second_weight * h;
      }
    }
    std::vector<double> errors(state_count_);
    for (int i = 0; i < state_count_; ++i) {
      if (row_norms_[i] != 0)
        errors[i] = inflate_bound(bound_rounding_error<Scalar>(8) * row_norms_[i]);
    }
    update_norms();
    add_box(errors);
  }

  /// Replaces all but the `kept_count` generators with the highest `scores` by their bounding box.
  /// With `use_pca`, a parallelotope along their principal axes is used where it is tighter. The
  /// result contains the original set for any arguments.
  void merge_generators(std::vector<double> scores, std::size_t kept_count, bool use_pca) {
    if (kept_count >= count_) return;
    const std::vector<std::size_t> order = partition_columns(std::move(scores), kept_count);
    const std::span<const std::size_t> merged = std::span(order).subspan(kept_count);
    std::vector<double> box(state_count_);
    std::vector<double> slopes(state_count_);
    Matrix centers(use_pca ? state_count_ : 0, use_pca ? merged.size() : 0);
    for (int i = 0; i < state_count_; ++i) {
      for (std::size_t j = 0; j < merged.size(); ++j) {
        const Scalar& entry = get_entry(i, 0, merged[j]);
        box[i] += get_magnitude(entry);
        for (int b = 1; b < block_count_; ++b)
          slopes[i] += get_magnitude(get_entry(i, b, merged[j]));
        if (!use_pca) continue;
        centers(i, j) = to_double(entry);
        slopes[i] += get_magnitude(entry - Scalar(centers(i, j)));
      }
    }
    select_columns(std::span(order).first(kept_count));
    if (const std::optional<Parallelotope> parallelotope =
            use_pca ? reduce_order_by_pca(centers) : std::nullopt) {
      add_generators(parallelotope->axes.get_column_count(),
                     [&](int i, std::size_t j) { return Scalar(parallelotope->axes(i, j)); });
      box = parallelotope->residual_radii;
    }
    for (int i = 0; i < state_count_; ++i) box[i] = inflate_sum(box[i] + slopes[i]);
    add_box(box);
  }

 private:
  std::size_t get_offset(int state, int block) const {
    return static_cast<std::size_t>(state * block_count_ + block) * capacity_;
  }
  /// The last lane group of each row is always zero beyond `count_`.
  void append_zero_columns(std::size_t added_count) {
    const std::size_t used = pad_size_to_lane_groups(count_);
    const std::size_t needed = pad_size_to_lane_groups(count_ + added_count);
    const std::size_t row_count = static_cast<std::size_t>(state_count_) * block_count_;
    if (needed > capacity_) {
      // An odd number of lane groups per row avoids cache set conflicts.
      const std::size_t requested =
          std::max(needed, std::min(4 * needed, pad_size_to_lane_groups(max_count_)));
      const std::size_t capacity = requested | lane_group_size;
      AlignedVector<Scalar> resized(row_count * capacity);
      for (std::size_t r = 0; r < row_count; ++r) {
        std::copy_n(entries_.data() + r * capacity_, used, &resized[r * capacity]);
      }
      entries_.swap(resized);
      capacity_ = capacity;
    } else if (needed > used) {
      for (std::size_t r = 0; r < row_count; ++r) {
        std::fill_n(&entries_[r * capacity_ + used], needed - used, Scalar());
      }
    }
    count_ += added_count;
  }

  /// Returns a permutation of the columns that starts with the `kept_count` highest scores.
  std::vector<std::size_t> partition_columns(std::vector<double> scores,
                                             std::size_t kept_count) const {
    scores.resize(count_);
    std::ranges::replace_if(scores, [](double score) { return std::isnan(score); }, 0);
    std::vector<std::size_t> order(count_);
    std::ranges::iota(order, 0);
    const auto boundary = order.begin() + static_cast<std::ptrdiff_t>(kept_count);
    std::ranges::nth_element(order, boundary,
                             [&](auto a, auto b) { return scores[a] > scores[b]; });
    return order;
  }

  void select_columns(std::span<const std::size_t> columns) {
    scratch_.resize(entries_.size());
    for (std::size_t start = 0; start < entries_.size(); start += capacity_) {
      for (std::size_t j = 0; j < pad_size_to_lane_groups(columns.size()); ++j) {
        scratch_[start + j] = j < columns.size() ? entries_[start + columns[j]] : Scalar();
      }
    }
    entries_.swap(scratch_);
    count_ = columns.size();
    update_norms();
  }

  int state_count_;
  int block_count_;
  std::size_t max_count_;
  std::size_t count_ = 0;
  std::size_t capacity_ = 0;
  AlignedVector<Scalar> entries_;
  AlignedVector<Scalar> scratch_;
  std::vector<double> row_norms_;
  std::vector<double> slope_norms_;
  std::vector<AffineTerm<Scalar>> terms_;
  std::vector<std::size_t> term_starts_;
  KernelTable<Scalar> kernels_ = select_kernels<Scalar>();
};

}  // namespace reachflow
