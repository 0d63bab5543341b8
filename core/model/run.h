// A single run of a model, represented by its nondeterministic choices.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/model/automaton.h"

namespace reachflow {

/// Expressions in which each range is replaced by a new variable, so that a run can select its
/// value.
struct ParameterizedExpressions {
  std::vector<Expression> expressions;
  /// For each new variable, in order of first occurrence, the doubles that its range contains.
  Box value_ranges;

  /// The new variables are numbered from `first_index`. A range that contains no double is not
  /// replaced.
  ParameterizedExpressions(std::span<const Expression> originals, int first_index);

  /// Returns `expressions` with `variables` substituted for the original variables, and `values`,
  /// clamped to `value_ranges`, for the new ones.
  std::vector<Expression> bind_values(std::span<const Expression> variables,
                                      std::span<const double> values) const;
};

/// From local time `time` on, the inputs of an ODE have the values `values`.
struct InputBreakpoint {
  double time = 0;
  std::vector<double> values;
};
/// A piecewise constant signal, sorted by local time from 0. Empty if the ODE has no inputs.
using InputSignal = std::vector<InputBreakpoint>;

/// The part of a run between two jumps.
struct TrajectorySegment {
  ModeId mode{};
  double duration = 0;
  InputSignal inputs;
  int jump_number = 0;  ///< The jump that ends it; 0 for the last segment.
  std::vector<double> reset_values;
};

struct Run {
  std::size_t initial_set_index = 0;
  std::vector<Rational> domain_point;           ///< In the domain of that initial set.
  std::vector<double> nondeterministic_values;  ///< For the ranges in its image.
  std::vector<TrajectorySegment> segments;
};

/// A straight-line segment of a run, in rational numbers.
struct ExactTrajectorySegment {
  ModeId mode{};
  std::vector<Rational> start;
  std::vector<Rational> end;
  Rational duration;
  int jump_number = 0;  ///< The jump that ends it, or 0.
};
using ExactRun = std::vector<ExactTrajectorySegment>;

struct RecordedRun {
  std::vector<double> initial_state;
  std::vector<TrajectorySegment> segments;
  ExactRun exact_run = {};  ///< Replaces `segments` if not empty.
};

/// Returns the jump from `source` with the number `number`, or null.
const Jump* find_jump(const Automaton& automaton, ModeId source, int number);

/// Returns the initial value of each variable in `run`, as a constant expression.
std::vector<Expression> make_initial_state(const Automaton& automaton, const Run& run);

}  // namespace reachflow
