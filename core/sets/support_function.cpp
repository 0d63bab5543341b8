#include "core/sets/support_function.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/numeric/matrix.h"
#include "core/taylor/range.h"

namespace reachflow {

LinearRelaxation& SupportFunction::get_relaxation() {
  return relaxation_ ? *relaxation_ : relaxation_.emplace(*set_);
}

double SupportFunction::compute_dual_bound(LinearForm form, std::span<const double> multipliers,
                                           int max_bisections) const {
  Interval dual_offset;
  for (std::size_t b = 0; b < std::min(multipliers.size(), set_->get_constraints().size()); ++b) {
    if (!std::isfinite(multipliers[b])) return infinity;
    if (multipliers[b] == 0) continue;
    add_scaled_form(form, -multipliers[b], set_->get_constraints()[b].form);
    dual_offset += multipliers[b] * set_->get_constraints()[b].outer;
  }
  return (dual_offset + compute_upper_bound(set_->evaluate_form(form), max_bisections)).get_upper();
}

Interval SupportFunction::enclose_linear_form(const LinearForm& form, int max_bisections,
                                              const std::optional<Interval>& target) {
  const bool is_row = form.size() == 1 && form.front().coefficient == Interval(1);
  const std::optional<TaylorModel> sum =
      is_row ? std::nullopt : std::optional(set_->evaluate_form(form));
  const TaylorModel& model = sum ? *sum : set_->get_rows()[form.front().axis];
  Interval range = enclose_range(model);
  if (!range.is_finite() || !is_range_refinement_suggested(range)) return range;
  const int bisections = std::max(max_bisections, suggest_min_bisections(model, range));
  for (const double side : {1.0, -1.0}) {
    const auto is_within_target = [&] {
      return target && (side * range).get_upper() <= (side * *target).get_upper();
    };
    const auto apply_bound = [&](double limit) {
      range = intersect_enclosures(range, side * Interval(-infinity, limit));
    };
    if (bisections > 0 && model.get_degree() > 1 && !is_within_target())
      apply_bound(compute_upper_bound(side > 0 ? model : model.make_negation(), bisections));
    if (set_->get_constraints().empty() || is_within_target()) continue;
    LinearForm objective;
    add_scaled_form(objective, side, form);
    const std::vector<double> multipliers = get_relaxation().suggest_greedy_multipliers(objective);
    if (compute_l1_norm(multipliers) == 0) continue;
    apply_bound(compute_dual_bound(objective, multipliers, max_bisections));
    if (max_bisections > 0 && multipliers.size() > 1 && !is_within_target())
      apply_bound(compute_dual_bound(
          objective, get_relaxation().suggest_optimal_multipliers(objective), max_bisections));
  }
  return range;
}

bool SupportFunction::is_proved_empty() {
  if (set_->get_constraints().size() < 2) return false;
  const std::vector<double> multipliers = get_relaxation().suggest_farkas_multipliers();
  return !multipliers.empty() && compute_dual_bound({}, multipliers, 0) < 0;
}

}  // namespace reachflow
