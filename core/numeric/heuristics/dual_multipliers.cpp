// Estimates the dual multipliers of a linear program in floating point.
#include <glpk.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/numeric/heuristics/hints.h"
#include "core/numeric/linear_program.h"

namespace reachflow {
namespace {

// Tuning constants.
/// Scaled coefficients below this value are dropped, because they make GLPK ill-conditioned.
constexpr double min_relative_coefficient = 1e-12;
constexpr int base_simplex_iterations = 100;
constexpr int simplex_iterations_per_dimension = 10;
constexpr int max_projection_sweeps = 12;
constexpr double projection_tolerance = 1e-4;  ///< Relative to the scale of a row.
constexpr double projection_overrelaxation = 1.5;

/// Returns the GLPK bound type of `bounds`.
int get_bound_type(const Interval& bounds) {
  if (bounds.is_finite()) return bounds.get_lower() == bounds.get_upper() ? GLP_FX : GLP_DB;
  if (bounds.get_lower() > -infinity) return GLP_LO;
  return bounds.get_upper() < infinity ? GLP_UP : GLP_FR;
}

/// Returns the maximum of |coefficients[j]|·|box[j]|, or 1 if it is near underflow or overflow.
template <class Coefficients>
double compute_row_scale(const Coefficients& coefficients, const Box& box) {
  double scale = 0;
  for (std::size_t j = 0; j < box.size(); ++j) {
    scale = std::max(scale,
                     std::abs(Interval(coefficients[j]).get_midpoint()) * box[j].get_magnitude());
  }
  return scale > underflow_bound && scale < overflow_threshold ? scale : 1;
}

/// Scales `coefficient` for GLPK, so that every row and variable has a magnitude of about 1.
double scale_coefficient(double coefficient, const Interval& variable, double scale) {
  const double value = coefficient * variable.get_magnitude() / scale;
  return std::abs(value) > min_relative_coefficient && std::abs(value) <= 2 ? value : 0;
}

std::vector<double> compute_row_scales(const LinearProgram& program) {
  std::vector<double> scales;
  for (const LinearProgram::IntervalConstraint& row : program.get_rows())
    scales.push_back(compute_row_scale(row.coefficients, program.get_box()));
  return scales;
}

/// If `is_elastic`, each row gets penalized slack variables, so that the problem is always
/// feasible.
GlpkProblemPtr build_problem(const LinearProgram& program, std::span<const double> row_scales,
                             bool is_elastic) {
  const Box& box = program.get_box();
  const auto& rows = program.get_rows();
  GlpkProblemPtr problem(glp_create_prob(), glp_delete_prob);
  glp_prob* const lp = problem.get();
  const int column_count = static_cast<int>(box.size());
  const int row_count = static_cast<int>(rows.size());
  glp_set_obj_dir(lp, GLP_MAX);
  glp_add_rows(lp, row_count);
  glp_add_cols(lp, column_count + (is_elastic ? 2 * row_count : 0));
  for (int j = 0; j < column_count; ++j) {
    const Interval unit =
        box[j].get_magnitude() > underflow_bound ? box[j] / box[j].get_magnitude() : Interval();
    glp_set_col_bnds(lp, j + 1, get_bound_type(unit), unit.get_lower(), unit.get_upper());
  }
  for (int i = 0; i < row_count; ++i) {
    std::vector<int> indices{0};  // GLPK indices start at 1.
    std::vector<double> values{0};
    for (int j = 0; j < column_count; ++j) {
      const double value =
          scale_coefficient(rows[i].coefficients[j].get_midpoint(), box[j], row_scales[i]);
      if (value == 0) continue;
      indices.push_back(j + 1);
      values.push_back(value);
    }
    for (int side = 0; is_elastic && side < 2; ++side) {
      indices.push_back(column_count + 2 * i + side + 1);
      values.push_back(side == 0 ? 1 : -1);
      glp_set_col_bnds(lp, indices.back(), GLP_LO, 0, 0);
      glp_set_obj_coef(lp, indices.back(), -1);
    }
    glp_set_mat_row(lp, i + 1, static_cast<int>(indices.size()) - 1, indices.data(), values.data());
    const Interval bounds = rows[i].bounds / row_scales[i];
    glp_set_row_bnds(lp, i + 1, get_bound_type(bounds), bounds.get_lower(), bounds.get_upper());
  }
  return problem;
}

std::vector<double> solve_dual_program(const LinearProgram& program,
                                       std::span<const double> row_scales, glp_prob* problem) {
  const Box& box = program.get_box();
  const auto& rows = program.get_rows();
  glp_smcp options;
  glp_init_smcp(&options);
  options.msg_lev = GLP_MSG_OFF;
  options.it_lim = base_simplex_iterations +
                   simplex_iterations_per_dimension * static_cast<int>(box.size() + rows.size());
  std::vector<double> multipliers(rows.size());
  if (glp_simplex(problem, &options) != 0) {
    glp_std_basis(problem);
    return multipliers;
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double y = glp_get_row_dual(problem, static_cast<int>(i) + 1) / row_scales[i];
    if ((Interval(y) * rows[i].bounds).get_upper() < infinity) multipliers[i] = y;
  }
  return multipliers;
}

/// For one row the dual objective is convex and piecewise linear in y, so its minimum is at a
/// breakpoint. A line search from y = 0 is much cheaper than the simplex method.
double compute_optimal_multiplier(const Box& box, const LinearProgram::IntervalConstraint& row,
                                  std::span<const double> objective) {
  for (const double side : {1.0, -1.0}) {
    double slope = side > 0 ? row.bounds.get_upper() : -row.bounds.get_lower();
    std::vector<std::pair<double, double>> breakpoints;  // (|y|, slope increase)
    for (std::size_t j = 0; j < box.size(); ++j) {
      const double a = side * row.coefficients[j].get_midpoint();
      const bool is_at_upper_bound = objective[j] != 0 ? objective[j] > 0 : a < 0;
      slope -= a * (is_at_upper_bound ? box[j].get_upper() : box[j].get_lower());
      if (objective[j] * a > 0)
        breakpoints.emplace_back(objective[j] / a, std::abs(a) * box[j].get_width());
    }
    if (!(slope < 0)) continue;
    std::ranges::sort(breakpoints);
    double y = 0;
    for (std::size_t k = 0; k < breakpoints.size() && slope < 0; ++k) {
      y = breakpoints[k].first;
      slope += breakpoints[k].second;
    }
    return y < overflow_threshold ? side * y : 0;
  }
  return 0;
}

/// Cyclic projection onto the rows, which finds a point in most non-empty sets. Not validated.
bool has_approximate_solution(const LinearProgram& program, std::span<const double> row_scales) {
  const Box& box = program.get_box();
  const auto& rows = program.get_rows();
  std::vector<double> point;
  for (const Interval& side : box) point.push_back(side.get_midpoint());
  for (int sweep = 0; sweep < max_projection_sweeps; ++sweep) {
    bool is_feasible = true;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const LinearProgram::IntervalConstraint& row = rows[i];
      double value = 0;
      double squared_norm = underflow_bound;
      for (std::size_t j = 0; j < point.size(); ++j) {
        value += row.coefficients[j].get_lower() * point[j];
        squared_norm += row.coefficients[j].get_lower() * row.coefficients[j].get_lower();
      }
      const double violation =
          std::clamp(value, row.bounds.get_lower(), row.bounds.get_upper()) - value;
      if (std::abs(violation) <= projection_tolerance * row_scales[i]) continue;
      is_feasible = false;
      const double step =
          violation / squared_norm *
          (row.bounds.get_width() > std::abs(violation) ? projection_overrelaxation : 1);
      for (std::size_t j = 0; j < point.size(); ++j) {
        point[j] = std::clamp(point[j] + step * row.coefficients[j].get_lower(), box[j].get_lower(),
                              box[j].get_upper());
      }
    }
    if (is_feasible) return true;
  }
  return false;
}

}  // namespace

std::vector<double> suggest_multipliers_greedily(const LinearProgram& program,
                                                 std::span<const double> objective) {
  const Box& box = program.get_box();
  const auto& rows = program.get_rows();
  std::vector<double> multipliers(rows.size());
  std::vector<double> residual(objective.begin(), objective.end());
  // In reverse order, because the most recent constraint is usually the tightest.
  for (std::size_t i = rows.size(); i-- > 0;) {
    const double y = multipliers[i] = compute_optimal_multiplier(box, rows[i], residual);
    for (std::size_t j = 0; y != 0 && j < residual.size(); ++j)
      residual[j] -= y * rows[i].coefficients[j].get_midpoint();
  }
  return multipliers;
}

std::vector<double> SimplexSolver::suggest_multipliers(const LinearProgram& program,
                                                       std::span<const double> objective) {
  const Box& box = program.get_box();
  if (program.get_rows().size() < 2 || box.empty())
    return suggest_multipliers_greedily(program, objective);
  if (!problem_) {
    row_scales_ = compute_row_scales(program);
    problem_ = build_problem(program, row_scales_, false);
  }
  const double scale = compute_row_scale(objective, box);
  for (std::size_t j = 0; j < box.size(); ++j) {
    glp_set_obj_coef(problem_.get(), static_cast<int>(j) + 1,
                     scale_coefficient(objective[j], box[j], scale));
  }
  std::vector<double> multipliers = solve_dual_program(program, row_scales_, problem_.get());
  for (double& y : multipliers) y *= scale;
  return multipliers;
}

std::vector<double> suggest_farkas_multipliers(const LinearProgram& program) {
  const std::vector<double> row_scales = compute_row_scales(program);
  if (has_approximate_solution(program, row_scales)) return {};
  const GlpkProblemPtr problem = build_problem(program, row_scales, true);
  std::vector<double> multipliers = solve_dual_program(program, row_scales, problem.get());
  if (!(glp_get_obj_val(problem.get()) < 0)) multipliers.clear();
  return multipliers;
}

}  // namespace reachflow
