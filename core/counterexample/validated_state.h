#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/model/run.h"
#include "core/sets/constrained_image_set.h"

namespace reachflow {

/// A validated enclosure of the state of one run at one time point. Interval arithmetic cannot
/// prove that a state is exactly on the boundary of a guard or an invariant, so exact values are
/// stored as well.
struct ValidatedState {
  std::vector<TaylorModel> rows;  ///< The variables, then the elapsed time.
  std::vector<std::optional<Rational>> exact;
  /// Functions whose value is known exactly, each as a range constraint with equal bounds.
  std::vector<RangeConstraint> exact_functions;

  /// For each variable that is a clock with a known start: its value minus the elapsed time.
  std::vector<std::optional<Rational>> clock_offsets;

  /// The state at time 0 whose variables have the constant expressions `values`.
  explicit ValidatedState(std::span<const Expression> values);

  int get_variable_count() const { return static_cast<int>(rows.size()) - 1; }
  void set_exact_value(std::size_t row, const Rational& value);
  /// If the exact value of a clock with an offset is known, derives the elapsed time from it, and
  /// from that the other such clocks.
  void synchronize_clocks();
  /// The value of the function of `range_constraint`, or nullopt if it is not known exactly.
  std::optional<Rational> get_exact_value(const RangeConstraint& range_constraint) const;

  bool is_constraint_satisfied(const Constraint& constraint) const;
  bool is_constraint_satisfied(const Conjunction& constraints) const;

  void apply_reset(std::span<const Expression> values);

 private:
  std::optional<Rational> get_exact_value(const Expression& expression) const;
};

}  // namespace reachflow
