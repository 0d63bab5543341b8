// The hints for the number of generators, and for which of them to merge or absorb.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/flow/heuristics/hints.h"
#include "core/flow/heuristics/tuning.h"

namespace reachflow {
namespace {

/// Projects generators onto a tangent. Each variable is weighted by the inverse of its radius, so
/// the result does not depend on units.
class TangentProjection {
 public:
  TangentProjection(const GeneratorView& generators,
                    std::span<const TangentComponent<double>> tangents,
                    std::span<const VariableExtent> extents)
      : generators_(generators), tangents_(tangents), weights_(tangents.size()) {
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      const double radius = extents[i].polynomial_radius + extents[i].generator_radius;
      if (radius >
          flow_tuning::absorption_weight_threshold.compute_value(0, extents[i].polynomial_norm))
        weights_[i] = 1 / radius;
      const double component = tangents[i].low_terms[0] * weights_[i];
      squared_length_ += component * component;
    }
  }

  bool has_zero_tangent() const { return squared_length_ == 0; }

  std::size_t find_largest_generator() const {
    std::vector<double> norms(generators_.count);
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      for (std::size_t j = 0; j < norms.size(); ++j)
        norms[j] += weights_[i] * std::abs(generators_.entries[i, 0, j]);
    }
    return std::ranges::max_element(norms) - norms.begin();
  }

  /// Writes κ for the generator `column` to `factors`, block by block. Returns false if the
  /// residual or κ is too large.
  bool fit_factors(std::size_t column, std::span<double> factors) const {
    std::ranges::fill(factors, 0);
    double generator_norm = 0;
    double residual_norm = 0;
    const auto is_residual_small = [&] {
      return residual_norm < flow_tuning::max_absorption_residual * generator_norm;
    };
    for (std::size_t block = 0; block < factors.size(); ++block) {
      const auto compute_residual = [&](std::size_t i) {
        return tangents_[i].compute_residual(generators_.entries[i, block, column], factors, block);
      };
      double inner_product = 0;
      for (std::size_t i = 0; i < weights_.size(); ++i) {
        inner_product +=
            compute_residual(i) * tangents_[i].low_terms[0] * weights_[i] * weights_[i];
        generator_norm += weights_[i] * std::abs(generators_.entries[i, block, column]);
      }
      factors[block] = inner_product / squared_length_;
      for (std::size_t i = 0; i < weights_.size(); ++i)
        residual_norm += weights_[i] * std::abs(compute_residual(i));
      if (block == 0 && !is_residual_small()) return false;
    }
    for (std::size_t i = 0; i < weights_.size(); ++i)
      residual_norm += weights_[i] * tangents_[i].bound_nonaffine_terms(factors);
    return is_residual_small() && compute_l1_norm(factors) < flow_tuning::max_absorption_factor;
  }

 private:
  GeneratorView generators_;
  std::span<const TangentComponent<double>> tangents_;
  std::vector<double> weights_;
  double squared_length_ = 0;  ///< Of the weighted tangent at ξ = 0.
};

/// The generators with each row divided by its norm, as lengths and directions of 1-norm 1.
/// A direction includes the slopes in ξ: generators of different ages may be parallel only at ξ =
/// 0.
class GeneratorDirections {
 public:
  GeneratorDirections(const GeneratorView& generators, std::span<const double> row_norms)
      : directions_(generators.count, generators.entries.extent(0) * generators.entries.extent(1)),
        lengths_(generators.count),
        keys_(generators.count) {
    const std::size_t block_count = generators.entries.extent(1);
    for (std::size_t i = 0; i < directions_.get_column_count(); ++i) {
      const std::size_t state = i / block_count;
      if (row_norms[state] == 0) continue;
      // A generic linear function, so that different directions rarely have close keys.
      const double key_weight = std::sin(static_cast<double>(i + 1));
      for (std::size_t j = 0; j < generators.count; ++j) {
        directions_(j, i) = generators.entries[state, i % block_count, j] / row_norms[state];
        lengths_[j] += std::abs(directions_(j, i));
        keys_[j] += key_weight * directions_(j, i);
      }
    }
    for (std::size_t j = 0; j < generators.count; ++j) {
      if (!std::isnormal(lengths_[j])) continue;
      const double scale = std::copysign(1 / lengths_[j], keys_[j]);
      for (double& entry : directions_.get_row(j)) entry *= scale;
      sorted_columns_.push_back(j);
    }
    std::ranges::sort(sorted_columns_, {},
                      [&](std::size_t j) { return std::abs(keys_[j]) / lengths_[j]; });
  }

  /// The non-zero generators, in an order in which parallel ones are adjacent.
  const std::vector<std::size_t>& get_sorted_columns() const { return sorted_columns_; }

  /// Returns the norm of the smaller generator that results from combining `a` and `b`.
  double estimate_residual(std::size_t a, std::size_t b) const {
    double distance = 0;
    for (std::size_t i = 0; i < directions_.get_column_count(); ++i)
      distance += std::abs(directions_(a, i) - directions_(b, i));
    return 2 * distance * lengths_[a] * lengths_[b] / (lengths_[a] + lengths_[b]);
  }

  GeneratorPair make_pair(std::size_t a, std::size_t b) const {
    return {a, b, std::signbit(keys_[a]) != std::signbit(keys_[b]),
            lengths_[a] / (lengths_[a] + lengths_[b])};
  }

 private:
  Matrix directions_;  ///< One row per generator, with the sign of its key.
  std::vector<double> lengths_;
  std::vector<double> keys_;
  std::vector<std::size_t> sorted_columns_;
};

}  // namespace

GeneratorLayout suggest_generator_layout(const Tape& dynamics, const MonomialBasis& basis,
                                         RefinementLevel refinement) {
  const double cost_factor = flow_tuning::get_level_parameters(refinement).generator_cost_factor;
  const double state_count = dynamics.variable_count;
  const auto coefficient_count =
      static_cast<double>(basis.count_monomials(basis.get_degree()) * dynamics.value_node_count);
  const double max_operations = std::max(
      flow_tuning::generator_operations * cost_factor,
      dynamics.is_affine() ? 0
                           : flow_tuning::generator_operations_per_coefficient * coefficient_count);
  // The multiplications that a step takes for one generator per state variable.
  const double constant_cost = state_count * state_count * state_count;
  const double affine_cost = constant_cost * (2.0 * basis.get_variable_count() + 1);
  const bool is_affine =
      !dynamics.is_affine() &&
      flow_tuning::min_affine_generators_per_state * affine_cost <= max_operations;
  const double max_per_state = dynamics.has_inputs() ? flow_tuning::max_input_generators_per_state
                                                     : flow_tuning::max_generators_per_state;
  const double per_state =
      std::clamp(max_operations / (is_affine ? affine_cost : constant_cost),
                 flow_tuning::min_generators_per_state, max_per_state * cost_factor);
  return {.is_affine = is_affine, .max_count = static_cast<std::size_t>(state_count * per_state)};
}

std::size_t suggest_kept_generator_count(std::size_t max_count, int state_count, bool use_pca) {
  // Columns for the parallelotope, the box of the merged generators, and the box of the next step.
  const std::size_t reserved = (use_pca ? 3 : 2) * static_cast<std::size_t>(state_count);
  return std::min(static_cast<std::size_t>(flow_tuning::kept_generator_fraction *
                                           static_cast<double>(max_count)),
                  max_count - std::min(max_count, reserved));
}

/// Girard's score is the 1-norm minus the ∞-norm, which measures the overestimation from boxing a
/// generator. Each row is divided by its norm, so the score does not depend on units.
std::vector<double> suggest_generator_scores(const GeneratorView& generators,
                                             std::span<const double> row_norms) {
  const auto [entries, count] = generators;
  std::vector<double> scores(count);
  std::vector<double> max_entries(count);
  for (std::size_t i = 0; i < entries.extent(0); ++i) {
    if (row_norms[i] == 0) continue;
    const double weight = 1 / row_norms[i];
    for (std::size_t block = 0; block < entries.extent(1); ++block) {
      for (std::size_t j = 0; j < count; ++j) scores[j] += weight * std::abs(entries[i, block, j]);
    }
    for (std::size_t j = 0; j < count; ++j)
      max_entries[j] = std::max(max_entries[j], weight * std::abs(entries[i, 0, j]));
  }
  for (std::size_t j = 0; j < count; ++j) scores[j] = std::max(0.0, scores[j] - max_entries[j]);
  return scores;
}

std::vector<GeneratorPair> suggest_generator_pairs(const GeneratorView& generators,
                                                   std::span<const double> row_norms,
                                                   std::size_t kept_count) {
  const GeneratorDirections directions(generators, row_norms);
  const std::vector<std::size_t>& columns = directions.get_sorted_columns();
  const std::vector<double> scores = suggest_generator_scores(generators, row_norms);
  // The ways to remove one generator: by boxing it, where `second` is `first`, or by combining it.
  struct Removal {
    double loss;
    std::size_t first;
    std::size_t second;
  };
  std::vector<Removal> removals;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    const std::size_t first = columns[k];
    Removal best{scores[first], first, first};
    const std::size_t end = std::min(columns.size(), k + 1 + flow_tuning::pair_search_window);
    for (const std::size_t second : std::span(columns).first(end).subspan(k + 1)) {
      const double loss = directions.estimate_residual(first, second);
      if (loss < std::min(best.loss, scores[second])) best = {loss, first, second};
    }
    removals.push_back(best);
  }
  std::ranges::sort(removals, {}, &Removal::loss);
  std::vector<GeneratorPair> pairs;
  std::vector<bool> is_used(generators.count);
  std::size_t remaining_count = columns.size();
  for (const auto& [loss, first, second] : removals) {
    if (remaining_count <= kept_count) break;
    if (is_used[first] || is_used[second]) continue;
    is_used[first] = is_used[second] = true;
    --remaining_count;
    if (first != second) pairs.push_back(directions.make_pair(first, second));
  }
  return pairs;
}

bool is_absorption_attempt_suggested(std::size_t step_index) {
  return step_index % flow_tuning::steps_between_absorptions == 0;
}

AbsorptionHint suggest_absorption(const GeneratorView& generators,
                                  std::span<const TangentComponent<double>> tangents,
                                  std::span<const VariableExtent> extents) {
  const TangentProjection projection(generators, tangents, extents);
  AbsorptionHint hint;
  if (projection.has_zero_tangent()) {
    hint.promoted_column = projection.find_largest_generator();
    return hint;
  }
  std::vector<double> factors(generators.entries.extent(1));
  double shift = 0;
  for (std::size_t j = 0; j < generators.count && shift < flow_tuning::max_absorption_shift; ++j) {
    if (!projection.fit_factors(j, factors)) continue;
    hint.columns.push_back(j);
    hint.factors.insert(hint.factors.end(), factors.begin(), factors.end());
    shift += compute_l1_norm(factors);
  }
  return hint;
}

}  // namespace reachflow
