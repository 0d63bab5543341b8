#pragma once

#include <span>
#include <vector>

#include "core/numeric/heuristics/hints.h"
#include "core/numeric/interval.h"

namespace reachflow {

/// The points x of a finite box such that `bounds` contains `coefficients`·x for every row.
///
/// GLPK only estimates the dual multipliers. Every bound is derived from them in interval
/// arithmetic (Neumaier and Shcherbina, 2004), so a solver error affects tightness, not soundness.
/// An object must be used only by the thread that created it.
class LinearProgram {
 public:
  struct IntervalConstraint {
    std::vector<Interval> coefficients;
    Interval bounds;
  };

  LinearProgram(Box box, std::vector<IntervalConstraint> rows);

  const Box& get_box() const { return box_; }
  const std::vector<IntervalConstraint>& get_rows() const { return rows_; }

  /// Returns one finite multiplier y per row that approximately minimizes the dual objective
  ///   sup (objective - Σ y·row)·x + Σ sup y·bounds.
  std::vector<double> estimate_multipliers(std::span<const double> objective);
  /// A faster and less accurate `estimate_multipliers`: coordinate descent, without GLPK.
  std::vector<double> estimate_multipliers_greedily(std::span<const double> objective) const;

  /// If the set appears to be empty, returns multipliers that make the dual objective negative for
  /// a zero `objective`. Otherwise returns an empty vector.
  std::vector<double> estimate_farkas_multipliers() const;

  /// Returns a validated upper bound on objective·x over the set.
  double compute_upper_bound(std::span<const double> objective);

 private:
  /// Returns one finite multiplier per row, whatever `hint` is.
  std::vector<double> sanitize_multipliers(std::vector<double> hint) const;

  Box box_;
  std::vector<IntervalConstraint> rows_;
  SimplexSolver solver_;
};

}  // namespace reachflow
