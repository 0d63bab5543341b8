#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/model/system.h"
#include "core/simulate/decision_variables.h"
#include "core/simulate/float_evaluator.h"

namespace reachflow {

/// The constraints of an initial set and the invariant of its mode, over the domain of that set.
/// Those that hold on the whole domain, or that depend on a range, are omitted.
class StartConstraints {
 public:
  /// `system` must outlive this object.
  StartConstraints(const System& system, std::size_t initial_set_index);

  bool empty() const { return constraints_.empty(); }

  /// Moves the domain point of `decisions`, which may be outside the domain, to approximately the
  /// nearest one that satisfies the constraints.
  void project_decisions(DecisionVariables& decisions);
  /// Corrects `domain_point` so that it satisfies the affine equalities exactly.
  void solve_equalities(std::vector<Rational>& domain_point) const;

 private:
  /// Moves `point` onto the constraint with index `index`, linearized at `reference`. Both are in
  /// the coordinates of decisions.
  void project_point_on_constraint(std::size_t index, const StateVector& reference,
                                   StateVector& point);

  std::span<const RationalRange> domain_;
  Conjunction constraints_;
  std::vector<FloatEvaluator> evaluators_;  ///< One for each constraint, over the decisions.
};

}  // namespace reachflow
