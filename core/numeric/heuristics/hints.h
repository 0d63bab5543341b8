// The heuristics of linear programming. A hint affects only tightness and speed: by weak duality,
// any multipliers give a valid bound. LinearProgram describes the dual objective.
#pragma once

#include <memory>
#include <span>
#include <vector>

struct glp_prob;

namespace reachflow {

class LinearProgram;

/// Returns one multiplier per row that reduces the dual objective, by coordinate descent.
std::vector<double> suggest_multipliers_greedily(const LinearProgram& program,
                                                 std::span<const double> objective);

/// If `program` appears to be infeasible, returns multipliers that make the dual objective negative
/// for a zero objective. Otherwise returns an empty vector.
std::vector<double> suggest_farkas_multipliers(const LinearProgram& program);

using GlpkProblemPtr = std::unique_ptr<glp_prob, void (*)(glp_prob*)>;

/// GLPK's simplex method, warm-started from the previous objective.
class SimplexSolver {
 public:
  /// Returns one multiplier per row that approximately minimizes the dual objective. Every call
  /// must pass the same `program`.
  std::vector<double> suggest_multipliers(const LinearProgram& program,
                                          std::span<const double> objective);

 private:
  std::vector<double> row_scales_;
  GlpkProblemPtr problem_{nullptr, nullptr};
};

}  // namespace reachflow
