#include "core/verify/vacuity/emptiness.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

#include "core/polyhedra/linearized_constraints.h"
#include "core/sets/constraint_set.h"

namespace reachflow {
namespace {

constexpr double max_emptiness_work = 2e4;
constexpr int max_emptiness_boxes = 2000;

/// Renumbers the variables that occur in `constraints` from 0, and returns their count.
int compact_variables(Conjunction& constraints) {
  std::map<int, int> indices;
  for (Constraint& constraint : constraints) {
    constraint.value = constraint.value.replace_leaves([&](const Expression& leaf) {
      if (leaf.get_kind() != Expression::NodeKind::Variable) return leaf;
      const auto next_index = static_cast<int>(indices.size());
      return Expression::make_variable(
          indices.try_emplace(leaf.get_index(), next_index).first->second);
    });
  }
  return static_cast<int>(indices.size());
}

/// The midpoint of `range`, or a point at some distance from its finite endpoint if it is
/// unbounded.
double choose_interior_point(const Interval& range) {
  if (range.is_finite() || range == Interval::make_entire_line()) return range.get_midpoint();
  const double end = range.get_lower() > -infinity ? range.get_lower() : range.get_upper();
  const double distance = 1 + std::abs(end);
  return std::clamp(range.get_lower() > -infinity ? end + distance : end - distance,
                    -overflow_threshold, overflow_threshold);
}

/// A shortcut for the common satisfiable case. A wrong answer can only lose a proof of emptiness.
bool is_likely_satisfiable(const Conjunction& constraints, const ConstraintSet& constraint_set,
                           Box box) {
  if (constraint_set.get_constraints().size() == 1 &&
      !constraint_set.get_constraints().front().form.empty() &&
      constraint_set.get_constraints().front().inner_lo <
          constraint_set.get_constraints().front().inner_hi)
    return true;
  for (Interval& range : box) range = choose_interior_point(range);
  const std::optional<ConstraintSet> undecided = constraint_set.simplify_within(box);
  return undecided && (undecided->get_constraints().empty() ||
                       std::ranges::none_of(constraints, &Constraint::is_strict));
}

/// Replaces `constraints` by affine constraints that they imply over `box`, with one variable for
/// each node of their tape, so that equal nonlinear terms share a variable. Returns the variable
/// count.
int make_affine_relaxation(Conjunction& constraints, const Box& box) {
  const auto values =
      constraints | std::views::transform(&Constraint::value) | std::ranges::to<std::vector>();
  const Tape tape = compile_tape(values, static_cast<int>(box.size()));
  for (auto&& [constraint, terms] : std::views::zip(constraints, tape.outputs)) {
    std::vector<Expression> summands;
    for (const Tape::Term& term : terms) {
      const Expression coefficient = Expression::make_constant(term.coefficient);
      summands.push_back(term.node == tape.get_constant_node()
                             ? coefficient
                             : coefficient * Expression::make_variable(term.node));
    }
    constraint.value = Expression::make_sum(std::move(summands));
  }
  const TapeEnclosure ranges(tape, box);
  for (int node = tape.get_constant_node() + 1; node < tape.value_node_count; ++node) {
    const Expression variable = Expression::make_variable(node);
    const Interval range = ranges.get_node_range(node);
    if (range.get_lower() > -infinity)
      constraints.push_back({variable, Rational(range.get_lower()), {}});
    if (range.get_upper() < infinity)
      constraints.push_back({variable, {}, Rational(range.get_upper())});
    if (tape.nodes[node].kind == Tape::NodeKind::Call &&
        get_function_definition(tape.nodes[node].function).is_positive)
      constraints.push_back({variable, 0, {}, true});
  }
  return tape.value_node_count;
}

/// Exact for affine constraints, including strict ones, unless the work limit is exceeded.
bool is_empty_by_polyhedra(Conjunction constraints, const Box& box) {
  const int dimension = make_affine_relaxation(constraints, box);
  const ScopedTimeout work_limit([](double work) { return work > max_emptiness_work; });
  try {
    Polyhedron points(dimension);
    LinearizedConstraints(constraints, dimension).restrict_polyhedron(points);
    return points.is_empty();
  } catch (const ScopedTimeout::TimeoutError&) {
    return false;
  }
}

bool is_empty_by_bisection(const ConstraintSet& constraint_set, const Box& initial_box) {
  std::vector<Box> pending{initial_box};
  for (int box_count = 0; !pending.empty(); ++box_count) {
    Box box = std::move(pending.back());
    pending.pop_back();
    const std::optional<ConstraintSet> undecided = constraint_set.simplify_within(box);
    if (!undecided) continue;
    if (undecided->get_constraints().empty() || box.empty() || box_count >= max_emptiness_boxes)
      return false;
    const auto axis = std::ranges::max_element(box, {}, &Interval::get_width) - box.begin();
    const Interval range = box[axis];
    const double split_point = choose_interior_point(range);
    pending.emplace_back(box)[axis] = {range.get_lower(), split_point};
    pending.emplace_back(std::move(box))[axis] = {split_point, range.get_upper()};
  }
  return true;
}

}  // namespace

bool is_provably_empty(const Conjunction& constraints) {
  Conjunction compact = constraints;
  const int variable_count = compact_variables(compact);
  const ConstraintSet constraint_set(compact, variable_count);
  Box box(variable_count, Interval::make_entire_line());
  constraint_set.contract_box(box);
  if (!constraint_set.simplify_within(box)) return true;
  if (is_likely_satisfiable(compact, constraint_set, box)) return false;
  return is_empty_by_polyhedra(compact, box) ||
         (!constraint_set.is_affine() && is_empty_by_bisection(constraint_set, box));
}

}  // namespace reachflow
