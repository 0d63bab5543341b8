#include "core/falsify/start_constraints.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace reachflow {
namespace {

constexpr int max_dykstra_sweep_count = 200;
constexpr int max_feasibility_sweep_count = 200;
/// A projection ends this far inside an inequality, so that rounding does not leave it outside.
constexpr double projection_margin = 1e-9;

bool is_equality(const Constraint& constraint) {
  return constraint.lower && constraint.lower == constraint.upper;
}

/// Returns the value of `expression` at `point`, or nullopt if it is not a rational number.
std::optional<Rational> evaluate_rational_value(const Expression& expression,
                                                std::span<const Rational> point) {
  std::vector<Expression> constants;
  for (const Rational& coordinate : point)
    constants.push_back(Expression::make_constant(coordinate));
  const Expression value = expression.substitute_variables(constants);
  return value.is_number() ? std::optional(value.get_value().lo) : std::nullopt;
}

/// The equation `coefficients`·correction = `residual`.
struct CorrectionEquation {
  std::vector<Rational> coefficients;
  Rational residual;
  std::size_t pivot = 0;

  /// Eliminates the pivot of `other`.
  void eliminate_pivot(const CorrectionEquation& other) {
    const Rational factor = coefficients[other.pivot] / other.coefficients[other.pivot];
    for (std::size_t l = 0; l < coefficients.size(); ++l)
      coefficients[l] -= factor * other.coefficients[l];
    residual -= factor * other.residual;
  }
};

/// Returns the equation for the correction of `point` under the affine `equality`.
std::optional<CorrectionEquation> make_correction_equation(const Constraint& equality,
                                                           std::vector<Rational> point) {
  const std::optional<Rational> value = evaluate_rational_value(equality.value, point);
  if (!value) return std::nullopt;
  CorrectionEquation equation{{}, *equality.lower - *value};
  for (Rational& coordinate : point) {
    coordinate += 1;
    equation.coefficients.emplace_back(
        evaluate_rational_value(equality.value, point).value_or(*value) - *value);
    coordinate -= 1;
  }
  return equation;
}

}  // namespace

StartConstraints::StartConstraints(const System& system, std::size_t initial_set_index) {
  const InitialSet& set = system.automaton->get_initial_sets()[initial_set_index];
  domain_ = set.domain;
  Conjunction constraints = set.constraints;
  append_constraints(constraints, system.automaton->get_mode(set.mode).invariant);
  if (constraints.empty()) return;
  const auto dimension = static_cast<int>(domain_.size());
  std::vector<Expression> coordinates;
  for (int l = 0; l < dimension; ++l) {
    coordinates.push_back(Expression::make_constant(domain_[l].get_midpoint()));
    if (!domain_[l].is_point()) {
      coordinates.back() = coordinates.back() + Expression::make_constant(domain_[l].get_radius()) *
                                                    Expression::make_variable(l);
    }
  }
  const Box cube(domain_.size(), Interval(-1, 1));
  for (const Constraint& constraint : substitute_variables(std::move(constraints), set.image)) {
    const Expression value = constraint.value.substitute_variables(coordinates);
    if (value.has_ranges() || !value.has_variables()) continue;
    const Tape tape = compile_tape({&value, 1}, dimension);
    const Interval range = TapeEnclosure(tape, cube).get_output(0);
    if ((!constraint.lower || constraint.lower->get_d() <= range.get_lower()) &&
        (!constraint.upper || range.get_upper() <= constraint.upper->get_d()))
      continue;
    constraints_.push_back(constraint);
    evaluators_.emplace_back(std::span(&value, 1), dimension);
  }
}

void StartConstraints::project_point_on_constraint(std::size_t index, const StateVector& reference,
                                                   StateVector& point) {
  const Constraint& constraint = constraints_[index];
  double value = evaluators_[index](reference).front();
  const auto& gradient = evaluators_[index].evaluate_jacobian(reference, {});
  double norm = 0;
  for (const auto& [row, column, derivative] : gradient) {
    norm = std::hypot(norm, derivative);
    value += derivative * (point[column] - reference[column]);
  }
  const double margin = is_equality(constraint) ? 0 : projection_margin * norm;
  double target = value;
  if (constraint.lower) target = std::max(target, constraint.lower->get_d() + margin);
  if (constraint.upper) target = std::min(target, constraint.upper->get_d() - margin);
  const double step = (target - value) / norm / norm;
  if (!std::isfinite(step)) return;
  for (const auto& [row, column, derivative] : gradient) point[column] += step * derivative;
}

/// Dykstra's algorithm approaches the nearest point. Alternating projections then reach the set.
void StartConstraints::project_decisions(DecisionVariables& decisions) {
  StateVector point(domain_.size());
  for (std::size_t l = 0; l < point.size(); ++l) {
    if (!domain_[l].is_point()) point[l] = decisions(DecisionVariables::Kind::DomainPoint, 0, l);
  }
  // The last set is the domain.
  std::vector<StateVector> corrections(constraints_.size() + 1, StateVector(point.size()));
  for (int sweep = 0; sweep < max_dykstra_sweep_count + max_feasibility_sweep_count; ++sweep) {
    double max_change = 0;
    for (std::size_t index = 0; index < corrections.size(); ++index) {
      const StateVector reference = point;
      StateVector& correction = corrections[index];
      if (sweep < max_dykstra_sweep_count)
        std::ranges::transform(point, correction, point.begin(), std::plus());
      correction = point;
      if (index < constraints_.size()) {
        project_point_on_constraint(index, reference, point);
      } else {
        for (double& coordinate : point) coordinate = std::clamp(coordinate, -1.0, 1.0);
      }
      for (std::size_t l = 0; l < point.size(); ++l) {
        correction[l] -= point[l];
        max_change = std::max(max_change, std::abs(point[l] - reference[l]));
      }
    }
    if (max_change < 1e-14) break;
  }
  for (std::size_t l = 0; l < point.size(); ++l) {
    if (!domain_[l].is_point())
      decisions.get_values()[{DecisionVariables::Kind::DomainPoint, 0, l}] = point[l];
  }
}

/// Gauss-Jordan elimination. Each pivot is the coordinate that can change its equation most without
/// leaving the domain.
void StartConstraints::solve_equalities(std::vector<Rational>& domain_point) const {
  std::vector<CorrectionEquation> equations;
  for (const Constraint& constraint : constraints_) {
    std::optional<CorrectionEquation> equation =
        is_equality(constraint) ? make_correction_equation(constraint, domain_point) : std::nullopt;
    if (!equation) continue;
    for (const CorrectionEquation& earlier : equations) equation->eliminate_pivot(earlier);
    Rational max_effect = 0;
    for (std::size_t l = 0; l < domain_.size(); ++l) {
      const Rational& coefficient = equation->coefficients[l];
      const Rational& bound =
          sgn(coefficient) == sgn(equation->residual) ? domain_[l].hi : domain_[l].lo;
      const Rational effect = abs(coefficient * (bound - domain_point[l]));
      if (effect <= max_effect) continue;
      max_effect = effect;
      equation->pivot = l;
    }
    if (max_effect == 0) continue;
    for (CorrectionEquation& earlier : equations) earlier.eliminate_pivot(*equation);
    equations.push_back(std::move(*equation));
  }
  for (const auto& [coefficients, residual, pivot] : equations)
    domain_point[pivot] += residual / coefficients[pivot];
}

}  // namespace reachflow
