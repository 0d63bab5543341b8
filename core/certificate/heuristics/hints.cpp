#include "core/certificate/heuristics/hints.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/taylor/taylor_model.h"

namespace reachflow {
namespace {

constexpr std::size_t max_normals_per_axis = 8;
/// Support values are rounded to integers, so this many bits are added to each normal.
constexpr int normal_scale_bits = 10;

/// Statistics of one normal direction over the constraints of all cells.
struct NormalStatistics {
  std::size_t count = 0;
  /// A multiple of the primitive normal for which all their bounds are integers.
  mpz_class multiplier = 1;
};

void add_normal(const LinearConstraint& constraint, int dimension,
                std::map<std::vector<mpz_class>, NormalStatistics>& normals) {
  std::vector<mpz_class> normal(dimension);
  mpz_class divisor = 0;
  for (const auto& [axis, coefficient] : constraint.terms) {
    normal.at(axis) = coefficient.get_num();
    divisor = gcd(divisor, coefficient.get_num());
  }
  if (divisor == 0) return;
  const int sign = sgn(constraint.terms.front().second) < 0 ? -1 : 1;
  for (mpz_class& component : normal) component /= sign * divisor;
  NormalStatistics& usage = normals[std::move(normal)];
  ++usage.count;
  const mpz_class multiplier = lcm(usage.multiplier, divisor);
  if (multiplier.fits_sint_p()) usage.multiplier = multiplier;
}

/// Returns the axes and the most frequent normals of the constraints of `cells`.
std::vector<std::vector<double>> collect_cell_normals(std::span<const StateCell> cells,
                                                      int dimension) {
  std::map<std::vector<mpz_class>, NormalStatistics> normals;
  for (const StateCell& cell : cells) {
    for (const LinearConstraint& constraint : cell.constraints)
      add_normal(constraint, dimension, normals);
  }
  for (int axis = 0; axis < dimension; ++axis) {
    std::vector<mpz_class> unit_vector(dimension);
    unit_vector[axis] = 1;
    normals[std::move(unit_vector)].count = SIZE_MAX;
  }
  std::vector<std::pair<std::vector<mpz_class>, NormalStatistics>> ranked(normals.begin(),
                                                                          normals.end());
  std::ranges::stable_sort(ranked, std::greater<>(),
                           [](const auto& entry) { return entry.second.count; });
  ranked.resize(std::min(ranked.size(), max_normals_per_axis * dimension));
  std::vector<std::vector<double>> directions;
  for (const auto& [normal, usage] : ranked) {
    std::vector<double>& direction = directions.emplace_back();
    for (const mpz_class& component : normal)
      direction.push_back(
          std::ldexp(component.get_d() * usage.multiplier.get_d(), normal_scale_bits));
  }
  return directions;
}

}  // namespace

std::size_t suggest_max_segment_count(const PostOperatorSettings& settings) {
  const double branch_count = settings.method == ProofMethod::Flowpipe ? 32 : 8;
  return static_cast<std::size_t>(branch_count *
                                  (10 + settings.duration / settings.hints.max_step_size));
}

std::optional<int> suggest_subdomain_axis(std::span<const TaylorModel> rows, const Box& box,
                                          std::span<const double> cover_widths) {
  std::vector<double> weights;
  for (std::size_t i = 0; i < box.size(); ++i) {
    if (!(box[i].get_width() > cover_widths[i]) ||
        rows[i].estimate_radius() < 2 * rows[i].get_total_error())
      continue;
    const std::vector<double> sensitivities = rows[i].compute_sensitivities();
    weights.resize(sensitivities.size());
    for (std::size_t axis = 0; axis < weights.size(); ++axis)
      weights[axis] += sensitivities[axis] / cover_widths[i];
  }
  const auto largest = std::ranges::max_element(weights);
  if (largest == weights.end() || !(*largest > 0.1)) return std::nullopt;
  return static_cast<int>(largest - weights.begin());
}

AccuracyHints suggest_first_hints(const PostOperatorSettings& settings) {
  AccuracyHints hints = settings.hints;
  hints.max_step_size =
      std::max(hints.max_step_size, settings.duration / certificate_tuning::max_first_step_count);
  return hints;
}

std::vector<double> suggest_cell_widths(std::span<const StateCell> cells,
                                        std::span<const VariableRole> roles) {
  std::vector<double> medians(roles.size(), infinity);
  for (std::size_t i = 0; i < roles.size(); ++i) {
    std::vector<double> widths;
    for (const StateCell& cell : cells) {
      if (cell.box[i].get_width() > 0) widths.push_back(cell.box[i].get_width());
    }
    if (widths.empty() || roles[i] == VariableRole::OutsideConeOfInfluence) continue;
    const auto median = widths.begin() + std::ssize(widths) / 2;
    std::ranges::nth_element(widths, median);
    medians[i] = *median;
  }
  return medians;
}

std::span<const RefinementPass> suggest_refinement_passes(bool is_integrating) {
  if (is_integrating) return certificate_tuning::integration_passes;
  return certificate_tuning::bisection_passes;
}

AccuracyHints suggest_refined_hints(const RefinementPass& pass, int level, double duration,
                                    std::span<const double> cell_widths) {
  const int cover_level =
      pass.cover_level + std::min(level, certificate_tuning::max_cover_refinement);
  AccuracyHints hints{.max_step_size = duration / pass.step_count,
                      .refinement_level = pass.refinement_level,
                      .extra_depth = 2 * cover_level};
  for (const double width : cell_widths)
    hints.cover_widths.push_back(std::ldexp(width, -cover_level));
  return hints;
}

std::vector<AccuracyHints> suggest_polyhedral_retries(const Certificate& certificate, int dimension,
                                                      bool is_linear) {
  std::vector retries{certificate.settings.hints};
  retries.front().refinement_level = certificate.settings.hints.refinement_level > 0 ? 0 : 1;
  // Directions have no effect where time elapse is exact.
  if (is_linear) return retries;
  const std::vector<std::vector<double>> normals =
      collect_cell_normals(certificate.cells, dimension);
  for (const int level : {1, 0})
    retries.push_back({.refinement_level = level, .directions = normals});
  return retries;
}

}  // namespace reachflow
