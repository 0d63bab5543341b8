#include "core/simulate/event_functions.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/numeric/matrix.h"

namespace reachflow {
namespace {

/// The tolerance of a constraint, relative to its bound and to the terms of its function.
constexpr double bound_tolerance = 1e-10;
constexpr double term_tolerance = 1e-11;
/// A function value that only a larger gradient could bring within the tolerance is rejected
/// without evaluating the Jacobian.
constexpr double max_gradient = 1e5;

std::vector<Expression> make_event_expressions(const Conjunction& constraints) {
  std::vector<Expression> functions;
  for (const Constraint& constraint : constraints) {
    if (constraint.lower)
      functions.push_back(Expression::make_constant(*constraint.lower) - constraint.value);
    if (constraint.upper)
      functions.push_back(constraint.value - Expression::make_constant(*constraint.upper));
  }
  return functions;
}

}  // namespace

EventFunctions::EventFunctions(const Conjunction& constraints, int variable_count)
    : evaluator_(make_event_expressions(constraints), variable_count), values_(evaluator_.size()) {
  for (const Constraint& constraint : constraints) {
    for (const std::optional<Rational>& bound : {constraint.lower, constraint.upper}) {
      if (bound) bound_magnitudes_.push_back(std::abs(bound->get_d()));
    }
  }
}

const StateVector& EventFunctions::evaluate_functions(const StateVector& x) {
  if (!values_.empty()) evaluator_.evaluate_outputs_into(x, {}, values_);
  return values_;
}

double EventFunctions::compute_violation(const StateVector& x) {
  double maximum = -infinity;
  for (const double function_value : evaluate_functions(x))
    maximum = std::isnan(function_value) ? infinity : std::max(maximum, function_value);
  return maximum;
}

bool EventFunctions::is_satisfied(const StateVector& x, const StateVector& scale,
                                  double tolerance_factor) {
  evaluate_functions(x);
  const auto is_within = [&](double term_magnitude) {
    return std::ranges::equal(values_, bound_magnitudes_, [&](double function_value, double bound) {
      return function_value <=
             tolerance_factor * (bound_tolerance * bound + term_tolerance * term_magnitude);
    });
  };
  if (is_within(0)) return true;
  if (!is_within(max_gradient * compute_l1_norm(scale))) return false;
  StateVector tolerances = bound_magnitudes_;
  for (double& tolerance : tolerances) tolerance *= tolerance_factor * bound_tolerance;
  for (const auto& [row, column, value] : evaluator_.evaluate_jacobian(x, {})) {
    if (std::isfinite(value))
      tolerances[row] += tolerance_factor * term_tolerance * std::abs(value) * scale[column];
  }
  return std::ranges::equal(values_, tolerances, std::less_equal<>());
}

StateVector EventFunctions::compute_normal(const StateVector& x) {
  const auto max_row = std::ranges::max_element(evaluate_functions(x)) - values_.begin();
  return compute_gradient(x, max_row);
}

StateVector EventFunctions::compute_gradient(const StateVector& x, std::size_t function) {
  StateVector gradient(x.size());
  for (const auto& [row, column, value] : evaluator_.evaluate_jacobian(x, {})) {
    if (std::cmp_equal(row, function)) gradient[column] = value;
  }
  return gradient;
}

StateVector EventFunctions::compute_rates(const StateVector& x, const StateVector& velocity) {
  StateVector rates(size());
  for (const auto& [row, column, value] : evaluator_.evaluate_jacobian(x, {}))
    rates[row] += value * velocity[column];
  return rates;
}

}  // namespace reachflow
