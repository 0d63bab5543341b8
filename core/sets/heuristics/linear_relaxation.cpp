#include <algorithm>
#include <cmath>
#include <utility>

#include "core/numeric/matrix.h"
#include "core/sets/heuristics/hints.h"
#include "core/sets/heuristics/tuning.h"

namespace reachflow {

LinearRelaxation::LinearRelaxation(const ConstrainedImageSet& set)
    : set_(&set), rows_(set.get_rows().size()), program_(make_program()) {}

std::vector<double> LinearRelaxation::suggest_greedy_multipliers(const LinearForm& objective) {
  return program_.estimate_multipliers_greedily(linearize_form(objective));
}

std::vector<double> LinearRelaxation::suggest_optimal_multipliers(const LinearForm& objective) {
  return program_.estimate_multipliers(linearize_form(objective));
}

std::vector<double> LinearRelaxation::suggest_farkas_multipliers() {
  return program_.estimate_farkas_multipliers();
}

const AffineApproximation& LinearRelaxation::linearize_row(int axis) {
  std::optional<AffineApproximation>& row = rows_[axis];
  if (row) return *row;
  const TaylorModel& model = set_->get_rows()[axis];
  row.emplace(model);
  for (const std::size_t j : generators_) {
    row->slopes.push_back(j < model.get_generators().size() ? model.get_generators()[j] : 0);
    row->residual = std::max(0.0, row->residual - std::abs(row->slopes.back()));
  }
  return *row;
}

std::vector<double> LinearRelaxation::linearize_form(const LinearForm& form) {
  const std::size_t axis_count = set_->get_basis()->get_variable_count() + 1 + generators_.size();
  std::vector<double> coefficients(axis_count + constrained_axes_.size());
  for (const auto& [axis, coefficient] : form) {
    const AffineApproximation& row = linearize_row(axis);
    for (std::size_t j = 0; j < axis_count; ++j)
      coefficients[j] += coefficient.get_midpoint() * row.slopes[j];
    const auto iterator = std::ranges::find(constrained_axes_, axis);
    if (iterator == constrained_axes_.end()) continue;
    coefficients[axis_count + (iterator - constrained_axes_.begin())] =
        coefficient.get_midpoint() * row.residual;
  }
  return coefficients;
}

/// Selects the generators that are a significant fraction of some constrained row.
void LinearRelaxation::select_generators() {
  for (const int axis : constrained_axes_) {
    const TaylorModel& row = set_->get_rows()[axis];
    const double threshold = set_tuning::min_relaxed_generator_fraction *
                             (row.estimate_radius() + row.get_total_error());
    for (std::size_t j = 0; j < row.get_generators().size() && row.get_total_error() > threshold;
         ++j) {
      if (std::abs(row.get_generators()[j]) > threshold) generators_.push_back(j);
    }
  }
  std::ranges::sort(generators_);
  generators_.erase(std::unique(generators_.begin(), generators_.end()), generators_.end());
}

LinearProgram LinearRelaxation::make_program() {
  for (const RangeConstraint& constraint : set_->get_constraints()) {
    for (const LinearTerm& term : constraint.form) {
      if (std::ranges::count(constrained_axes_, term.axis) == 0)
        constrained_axes_.push_back(term.axis);
    }
  }
  select_generators();
  std::vector<LinearProgram::IntervalConstraint> rows;
  for (const RangeConstraint& constraint : set_->get_constraints()) {
    double center = 0;
    for (const auto& [axis, coefficient] : constraint.form) {
      center += coefficient.get_midpoint() * linearize_row(axis).center;
    }
    const std::vector<double> coefficients = linearize_form(constraint.form);
    const bool is_bounded = compute_l1_norm(coefficients) < overflow_threshold;
    rows.push_back({Box(coefficients.begin(), coefficients.end()),
                    is_bounded ? constraint.outer - center : Interval::make_entire_line()});
  }
  const std::size_t column_count =
      set_->get_basis()->get_variable_count() + 1 + generators_.size() + constrained_axes_.size();
  return {Box(column_count, Interval(-1, 1)), std::move(rows)};
}

}  // namespace reachflow
