#include "core/backward/backward_problem.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/backward/heuristics/hints.h"

namespace reachflow {
namespace {

/// Returns the variables of which a positive multiple must be in the closed domain [0, ∞).
std::set<int> list_root_variables(const Tape& tape) {
  std::set<int> variables;
  for (const int call : tape.restricted_calls | std::views::join) {
    const FunctionDomain& domain = get_function_definition(tape.nodes[call].function).domain;
    int operand = tape.nodes[call].operands[0];
    const Tape::LinearCombination& terms = tape.nodes[operand].terms;
    if (terms.size() == 1 && terms.front().coefficient.lo > 0) operand = terms.front().node;
    if (domain.is_closed && domain.lower == 0 && operand < tape.variable_count)
      variables.insert(operand);
  }
  return variables;
}

BackwardMode make_backward_mode(const Model& model, ModeId id, std::vector<LinearForm>& forms) {
  const Mode& source = model.system.automaton->get_mode(id);
  const int variable_count = model.system.get_dimension();
  BackwardMode mode{.flow = make_flow_graph(source.derivatives, forms),
                    .bounds = enclose_variable_bounds(source.invariant, variable_count),
                    .root_variables = {},
                    .unsafe_set = {}};
  for (const int variable : list_root_variables(mode.flow.tape)) {
    Interval& bounds = mode.bounds[variable];
    if (bounds.get_lower() >= 0 || bounds.get_upper() < 0) continue;
    bounds = {0, bounds.get_upper()};
    mode.root_variables.push_back(variable);
  }
  for (const Conjunction& conjunction : model.specification.get_unsafe_set(id)) {
    std::vector<UnsafeConstraintGraph>& graphs = mode.unsafe_set.emplace_back();
    for (const Constraint& constraint : conjunction) {
      graphs.emplace_back(make_value_graph(constraint.value, variable_count, forms),
                          enclose_constraint_bounds(constraint));
    }
  }
  return mode;
}

/// Inserts into `variables` each output of `graph` that is not a constant, or, if `is_jump`, an
/// affine function of its own variable.
void collect_coupled_variables(const RelaxationGraph& graph, bool is_jump,
                               std::set<std::size_t>& variables) {
  for (const auto& [index, node] : graph.outputs) {
    for (const RelaxationGraph::Term& term : graph.nodes[node].terms) {
      if (!is_jump || term.node != index) variables.insert(index);
    }
  }
}

/// Returns, for each graph of `problem`, whether it may change `form`.
std::vector<bool> list_form_changes(const BackwardProblem& problem, const LinearForm& form) {
  std::vector<bool> changes;
  for (const BackwardMode& mode : problem.modes | std::views::values)
    changes.push_back(may_change_form(mode.flow, false, form));
  for (const RelaxationGraph& jump : problem.jumps | std::views::values)
    changes.push_back(may_change_form(jump, true, form));
  return changes;
}

}  // namespace

bool may_change_form(const RelaxationGraph& graph, bool is_jump, const LinearForm& form) {
  return std::ranges::any_of(graph.outputs, [&](const RelaxationGraph::Output& output) {
    const RelaxationGraph::Node& sum = graph.nodes[output.node];
    const bool is_identity = is_jump && sum.constant == 0 && sum.terms.size() == 1 &&
                             sum.terms[0].node == output.index && sum.terms[0].enclosure == 1;
    return !is_identity && std::ranges::contains(form, output.index, &LinearTerm::axis);
  });
}

std::optional<BackwardProblem> make_backward_problem(const Model& model,
                                                     const InitialSet& initial_set) {
  const BackwardSizeLimits limits = suggest_size_limits();
  BackwardProblem problem;
  problem.variable_count = model.system.get_dimension();
  if (std::cmp_greater(problem.variable_count, limits.max_form_count)) return std::nullopt;
  std::optional<ClockSchedule> schedule =
      find_clock_schedule(model, initial_set, limits.max_step_count);
  if (!schedule) return std::nullopt;
  problem.schedule = std::move(*schedule);
  for (int i = 0; i < problem.variable_count; ++i) problem.forms.push_back(make_axis_form(i));
  std::set<std::size_t> substituted;
  for (const auto& [mode, duration, jump_indices] : problem.schedule.visits) {
    if (!problem.modes.contains(mode)) {
      problem.modes.emplace(mode, make_backward_mode(model, mode, problem.forms));
      collect_coupled_variables(problem.modes.at(mode).flow, false, substituted);
    }
    const std::pair key(mode, jump_indices);
    if (!jump_indices.empty() && !problem.jumps.contains(key)) {
      std::vector<const Jump*> jumps;
      for (const std::size_t index : jump_indices)
        jumps.push_back(&model.system.automaton->get_outgoing_jumps(mode)[index]);
      problem.jumps.emplace(key, make_jump_graph(jumps, problem.forms));
      collect_coupled_variables(problem.jumps.at(key), true, substituted);
    }
    if (problem.forms.size() > limits.max_form_count) return std::nullopt;
  }
  std::multimap<std::vector<bool>, std::size_t> indices;
  for (std::size_t i = 0; i < problem.forms.size(); ++i) {
    problem.is_substituted.push_back(substituted.contains(i) ||
                                     std::cmp_greater_equal(i, problem.variable_count));
    if (problem.is_substituted[i]) indices.emplace(list_form_changes(problem, problem.forms[i]), i);
  }
  problem.substituted_forms.assign_range(indices | std::views::values);
  return problem;
}

}  // namespace reachflow
