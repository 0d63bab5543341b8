// A time-triggered safety problem, compiled for back-substitution.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "core/backward/clock_schedule.h"
#include "core/backward/relaxation_graph.h"

namespace reachflow {

struct UnsafeConstraintGraph {
  RelaxationGraph value;
  Interval bounds;  ///< Contains the values that satisfy the constraint.
};

struct BackwardMode {
  RelaxationGraph flow;
  /// Contains the states that satisfy the invariant and have no negative `root_variables`.
  Box bounds;
  /// Variables under a function whose domain is [0, ∞), and that the invariant does not keep there.
  std::vector<int> root_variables;
  std::vector<std::vector<UnsafeConstraintGraph>> unsafe_set;  ///< A union of conjunctions.
};

struct BackwardProblem {
  ClockSchedule schedule;
  std::map<ModeId, BackwardMode> modes;
  /// By `ModeVisit::mode` and `ModeVisit::jump_indices`.
  std::map<std::pair<ModeId, std::vector<std::size_t>>, RelaxationGraph> jumps;
  int variable_count = 0;
  /// The variables, and then the forms of all graphs.
  std::vector<LinearForm> forms;
  /// By form: false for a variable that depends on no other one, such as a clock or a parameter.
  /// Interval arithmetic is exact for those.
  std::vector<bool> is_substituted;
  /// The indices of the substituted forms. Those that change in the same graphs are adjacent.
  std::vector<std::size_t> substituted_forms;
};

/// False if no step with `graph` changes `form`.
bool may_change_form(const RelaxationGraph& graph, bool is_jump, const LinearForm& form);

/// Compiles the runs from `initial_set`. Returns nullopt if `find_clock_schedule` does, or if the
/// problem is too large.
std::optional<BackwardProblem> make_backward_problem(const Model& model,
                                                     const InitialSet& initial_set);

}  // namespace reachflow
