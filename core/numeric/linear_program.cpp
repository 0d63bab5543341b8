#include "core/numeric/linear_program.h"

#include <cmath>
#include <utility>

#include "core/support/precondition.h"

namespace reachflow {

LinearProgram::LinearProgram(Box box, std::vector<IntervalConstraint> rows)
    : box_(std::move(box)), rows_(std::move(rows)) {
  for (const IntervalConstraint& row : rows_)
    REACHFLOW_EXPECTS(row.coefficients.size() == box_.size());
}

std::vector<double> LinearProgram::sanitize_multipliers(std::vector<double> hint) const {
  hint.resize(rows_.size());
  for (double& y : hint) {
    if (!std::isfinite(y)) y = 0;
  }
  return hint;
}

std::vector<double> LinearProgram::estimate_multipliers(std::span<const double> objective) {
  REACHFLOW_EXPECTS(objective.size() == box_.size());
  return sanitize_multipliers(solver_.suggest_multipliers(*this, objective));
}

std::vector<double> LinearProgram::estimate_multipliers_greedily(
    std::span<const double> objective) const {
  REACHFLOW_EXPECTS(objective.size() == box_.size());
  return sanitize_multipliers(suggest_multipliers_greedily(*this, objective));
}

std::vector<double> LinearProgram::estimate_farkas_multipliers() const {
  std::vector<double> hint = suggest_farkas_multipliers(*this);
  return hint.empty() ? hint : sanitize_multipliers(std::move(hint));
}

double LinearProgram::compute_upper_bound(std::span<const double> objective) {
  const std::vector<double> multipliers = estimate_multipliers(objective);
  Box residual(objective.begin(), objective.end());
  Interval bound;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    const Interval y = multipliers[i];
    bound += y * rows_[i].bounds;
    for (std::size_t j = 0; j < box_.size(); ++j) residual[j] += -y * rows_[i].coefficients[j];
  }
  for (std::size_t j = 0; j < box_.size(); ++j) bound += residual[j] * box_[j];
  return bound.get_upper();
}

}  // namespace reachflow
