// The dual simplex method on a dense basis of at most `max_dimension` rows.
#include <algorithm>
#include <optional>

#include "core/regrid/heuristics/hints.h"

namespace reachflow::regrid {
namespace {

constexpr int max_pivot_count = 24;
/// In tiles.
constexpr double feasibility_tolerance = 1e-6;
constexpr double pivot_tolerance = 1e-9;

class DualSimplex {
 public:
  /// The corner of the bounding box that maximizes `objective` is a dual feasible basis.
  DualSimplex(const TemplateProgram& program, const Vector& objective) : program_(program) {
    for (int j = 0; j < program.dimension; ++j) {
      const bool is_upper = objective[j] >= 0;
      const std::size_t row = 2 * j + (is_upper ? 0 : 1);
      solution_.multipliers[j] = {row, std::abs(objective[j])};
      inverse_[j][j] = is_upper ? 1 : -1;
      vertex_[j] = inverse_[j][j] * program.offsets[row];
    }
  }

  const DualSolution& get_solution() const { return solution_; }
  const Vector& get_vertex() const { return vertex_; }

  /// Brings the most violated row into the basis. Returns false if the solution is final.
  bool apply_pivot() {
    const std::optional<std::size_t> entering = find_violated_row();
    if (!entering) return false;
    const Vector& normal = program_.normals[*entering];
    const int dimension = program_.dimension;
    auto& multipliers = solution_.multipliers;
    Vector coordinates{};  // Of `normal`, in terms of the rows of the basis.
    int leaving = -1;
    double step = infinity;
    for (int i = 0; i < dimension; ++i) {
      coordinates[i] = compute_dot_product(normal, inverse_[i]);
      const bool is_pivot = coordinates[i] * program_.row_weights[*entering] >
                            pivot_tolerance * program_.row_weights[multipliers[i].row];
      if (is_pivot && multipliers[i].value < step * coordinates[i]) {
        step = multipliers[i].value / coordinates[i];
        leaving = i;
      }
    }
    if (leaving < 0) {
      for (int i = 0; i < dimension; ++i) multipliers[i].value = -coordinates[i];
      multipliers[dimension] = {*entering, 1};
      solution_.is_ray = true;
      return false;
    }
    Vector edge{};
    add_scaled_vector(edge, 1 / coordinates[leaving], inverse_[leaving]);
    for (int i = 0; i < dimension; ++i) {
      multipliers[i].value -= step * coordinates[i];
      add_scaled_vector(inverse_[i], -coordinates[i], edge);
    }
    multipliers[leaving] = {*entering, step};
    inverse_[leaving] = edge;
    add_scaled_vector(vertex_, program_.offsets[*entering] - compute_dot_product(normal, vertex_),
                      edge);
    return true;
  }

 private:
  std::optional<std::size_t> find_violated_row() const {
    std::size_t best_pair = 0;
    double max_violation = 0;
    for (std::size_t row = 0; row < program_.normals.size(); row += 2) {
      const double value = compute_dot_product(program_.normals[row], vertex_);
      const double violation =
          std::max(value - program_.offsets[row], -value - program_.offsets[row + 1]) *
          program_.row_weights[row];
      best_pair = violation > max_violation ? row : best_pair;
      max_violation = std::max(max_violation, violation);
    }
    if (max_violation <= feasibility_tolerance) return std::nullopt;
    const double value = compute_dot_product(program_.normals[best_pair], vertex_);
    const bool is_upper =
        value - program_.offsets[best_pair] >= -value - program_.offsets[best_pair + 1];
    return best_pair + (is_upper ? 0 : 1);
  }

  const TemplateProgram& program_;
  DualSolution solution_;
  std::array<Vector, max_dimension> inverse_{};  ///< The columns of the inverse of the basis.
  Vector vertex_{};
};

}  // namespace

DualSolution suggest_dual_solution(const TemplateProgram& program, const Vector& objective,
                                   double cutoff) {
  DualSimplex simplex(program, objective);
  for (int pivot = 0; pivot < max_pivot_count; ++pivot) {
    if (compute_dot_product(objective, simplex.get_vertex()) < cutoff || !simplex.apply_pivot())
      break;
  }
  return simplex.get_solution();
}

}  // namespace reachflow::regrid
