#include "core/polyhedra/polyhedral_automaton.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>
#include "core/polyhedra/heuristics/hints.h"

namespace reachflow {
namespace {

Constraint make_axis_equation(int axis, const Expression& value) {
  return {Expression::make_variable(axis) - value, 0, 0};
}

std::optional<std::vector<std::pair<int, AffineForm>>> make_sequential_assignments(
    const Jump& jump) {
  if (!jump.reset_relation.empty()) return std::nullopt;
  const auto variable_count = static_cast<int>(jump.reset.size());
  std::vector<std::pair<int, AffineForm>> assignments;
  std::set<int> changed;
  for (int i = 0; i < variable_count; ++i) {
    if (jump.reset[i].is_variable(i)) continue;
    const AffineForm& form =
        assignments.emplace_back(i, AffineForm(jump.reset[i], variable_count)).second;
    if (form.nonlinear_part || std::ranges::any_of(form.terms, [&](const auto& term) {
          return changed.contains(term.first);
        }))
      return std::nullopt;
    changed.insert(i);
  }
  return assignments;
}

/// Returns possibly overlapping sets whose union is that of `sets` minus `guard`. If `kind` is
/// strict, the closure of the guard is subtracted, and otherwise its interior.
std::vector<Polyhedron> subtract_guard(std::span<const Polyhedron> sets,
                                       std::span<const LinearConstraint> guard,
                                       LinearConstraint::Relation kind,
                                       const LinearizedConstraints& invariant) {
  std::vector<LinearConstraint> outside;
  for (const LinearConstraint& constraint : guard) {
    outside.push_back({negate_terms(constraint.terms), kind, -constraint.bound});
    if (constraint.relation == LinearConstraint::Relation::Equal)
      outside.push_back({constraint.terms, kind, constraint.bound});
  }
  std::vector<Polyhedron> difference;
  for (const Polyhedron& set : sets) {
    for (const LinearConstraint& constraint : outside) {
      Polyhedron part = set;
      part.intersect_set_with(constraint);
      Polyhedron allowed = part;
      invariant.restrict_polyhedron(allowed);
      // No run is lost: `part` is disjoint from the invariant, or contained in another set.
      if (allowed.is_empty() || std::ranges::any_of(difference, [&](const Polyhedron& other) {
            return other.contains(part);
          }))
        continue;
      std::erase_if(difference, [&](const Polyhedron& other) { return part.contains(other); });
      difference.push_back(std::move(part));
    }
  }
  return difference;
}

}  // namespace

bool is_exact(const Conjunction& constraints) {
  return std::ranges::all_of(constraints, [](const Constraint& constraint) {
    return has_free_offset(constraint.value) && !constraint.value.has_ranges();
  });
}

bool is_exact(const Jump& jump) {
  return is_exact(jump.guard) && is_exact(jump.reset_relation) &&
         std::ranges::all_of(jump.reset, has_free_offset);
}

bool is_exact(const InitialSet& set) {
  // The ranges of a saved set are error bounds, not nondeterministic choices.
  return set.origin == InitialSet::Origin::Given && is_exact(set.constraints) &&
         std::ranges::all_of(set.image, has_free_offset);
}

StateSpaceLayout::StateSpaceLayout(const System& system, const RunBounds& bounds)
    : variable_count(system.get_dimension()), dimension(variable_count) {
  if (!bounds.is_unbounded()) time_axis = dimension++;
  if (system.has_modes() && bounds.has_jump_bound()) jump_count_axis = dimension++;
}

Conjunction PolyhedralAutomaton::make_update_constraints(std::span<const Expression> values,
                                                         Conjunction relation,
                                                         int first_primed_axis) const {
  for (int i = 0; i < layout_.variable_count; ++i)
    relation.push_back(make_axis_equation(layout_.variable_count + i, values[i]));
  for (Constraint& constraint : relation) {
    constraint.value = constraint.value.replace_leaves([&](const Expression& leaf) {
      const bool is_primed = leaf.get_kind() == Expression::NodeKind::Variable &&
                             leaf.get_index() >= layout_.variable_count;
      return is_primed ? Expression::make_variable(first_primed_axis + leaf.get_index() -
                                                   layout_.variable_count)
                       : leaf;
    });
  }
  return relation;
}

PolyhedralMode PolyhedralAutomaton::compile_mode(ModeId id) const {
  const Mode& mode = system_.automaton->get_mode(id);
  Conjunction invariant = mode.invariant;
  if (layout_.time_axis)
    invariant.push_back(
        {Expression::make_variable(*layout_.time_axis), {}, specification_.bounds.get_horizon()});
  std::set<int> axes;
  const auto add_axis = [&](int variable) {
    if (variable < layout_.variable_count) axes.insert(variable);
  };
  for (const Expression& derivative : mode.derivatives) derivative.for_each_variable(add_axis);
  for (const Constraint& constraint : mode.flow_relation)
    constraint.value.for_each_variable(add_axis);
  const int first_primed_axis = axes.empty() ? 0 : layout_.dimension;
  Conjunction flow =
      make_update_constraints(mode.derivatives, mode.flow_relation, first_primed_axis);
  if (layout_.time_axis)
    flow.push_back(make_axis_equation(first_primed_axis + *layout_.time_axis,
                                      Expression::make_constant(Rational(mode.is_urgent ? 0 : 1))));
  if (layout_.jump_count_axis)
    flow.push_back(make_axis_equation(first_primed_axis + *layout_.jump_count_axis, Expression()));

  PolyhedralMode polyhedral_mode{{invariant, layout_.dimension},
                                 {axes.begin(), axes.end()},
                                 {flow, first_primed_axis + layout_.dimension},
                                 {}};
  polyhedral_mode.is_exact = axes.empty() && is_exact(mode.invariant) &&
                             is_exact(mode.flow_relation) &&
                             std::ranges::all_of(mode.derivatives, has_free_offset);
  polyhedral_mode.time_can_progress =
      mode.is_urgent
          ? std::vector<Polyhedron>()
          : compute_progress_sets(id, polyhedral_mode.invariant, polyhedral_mode.is_exact);
  return polyhedral_mode;
}

/// No run is lost: ignoring an urgent guard, or its boundary, only allows more time to pass.
std::optional<std::vector<Polyhedron>> PolyhedralAutomaton::compute_progress_sets(
    ModeId id, const LinearizedConstraints& invariant, bool& exact) const {
  std::vector<std::vector<LinearConstraint>> guards;
  for (const Jump& jump : system_.automaton->get_outgoing_jumps(id)) {
    if (!jump.is_urgent) continue;
    if (!is_exact(jump.guard)) {
      exact = false;
      continue;
    }
    const Polyhedron guard = LinearizedConstraints(jump.guard, layout_.dimension).get_polyhedron();
    if (!guard.is_empty()) guards.push_back(guard.get_constraints());
  }
  // A guard has a strict constraint only through a synchronized edge. `compute_time_elapse` cannot
  // continue a run from a closed set into an open one, so in that case the interior of every guard
  // is used.
  const auto is_strict = [](const LinearConstraint& constraint) {
    return constraint.relation == LinearConstraint::Relation::Less;
  };
  const bool has_strict_constraint = std::ranges::any_of(guards | std::views::join, is_strict);
  if (has_strict_constraint && !std::ranges::all_of(guards | std::views::join, is_strict))
    exact = false;
  std::optional<std::vector<Polyhedron>> time_can_progress;
  for (const std::vector<LinearConstraint>& guard : guards) {
    if (time_can_progress && time_can_progress->size() > polyhedra_tuning::max_progress_set_count) {
      exact = false;
      break;
    }
    time_can_progress = subtract_guard(
        time_can_progress.value_or(std::vector{Polyhedron(layout_.dimension)}), guard,
        has_strict_constraint ? LinearConstraint::Relation::LessEqual
                              : LinearConstraint::Relation::Less,
        invariant);
  }
  return time_can_progress;
}

const PolyhedralMode& PolyhedralAutomaton::get_mode(ModeId id) {
  const auto found = modes_.find(id);
  return found != modes_.end() ? found->second : modes_.emplace(id, compile_mode(id)).first->second;
}

const std::vector<PolyhedralJump>& PolyhedralAutomaton::get_jumps(ModeId id) {
  if (const auto found = jumps_.find(id); found != jumps_.end()) return found->second;
  std::vector<PolyhedralJump> jumps;
  for (const Jump& jump : system_.automaton->get_outgoing_jumps(id))
    jumps.push_back({&jump, {jump.guard, layout_.dimension}, make_sequential_assignments(jump)});
  return jumps_[id] = std::move(jumps);
}

const std::vector<LinearizedConstraints>& PolyhedralAutomaton::get_unsafe_set(ModeId id) {
  if (const auto found = unsafe_.find(id); found != unsafe_.end()) return found->second;
  std::vector<LinearizedConstraints> parts;
  for (const Conjunction& part : specification_.get_unsafe_set(id))
    parts.emplace_back(part, layout_.dimension);
  return unsafe_[id] = std::move(parts);
}

const LinearizedConstraints& PolyhedralAutomaton::get_reset(const Jump& jump) {
  if (const auto found = resets_.find(&jump); found != resets_.end()) return found->second;
  Conjunction relation =
      make_update_constraints(jump.reset, jump.reset_relation, layout_.dimension);
  for (int axis = layout_.variable_count; axis < layout_.dimension; ++axis)
    relation.push_back(
        make_axis_equation(layout_.dimension + axis, Expression::make_variable(axis)));
  return resets_.try_emplace(&jump, relation, 2 * layout_.dimension).first->second;
}

Polyhedron PolyhedralAutomaton::make_initial_polyhedron(const InitialSet& set) const {
  const auto coordinate_count = static_cast<int>(set.domain.size());
  Conjunction map;
  for (int l = 0; l < coordinate_count; ++l)
    map.push_back({Expression::make_variable(l), set.domain[l].lo, set.domain[l].hi});
  for (int axis = 0; axis < layout_.dimension; ++axis) {
    if (std::ranges::count(set.unbounded_variables, axis) == 0)
      map.push_back(make_axis_equation(
          coordinate_count + axis, axis < layout_.variable_count ? set.image[axis] : Expression()));
  }
  Polyhedron states(coordinate_count + layout_.dimension);
  LinearizedConstraints(map, states.get_dimension()).restrict_polyhedron(states);
  states.remove_leading_dimensions(coordinate_count);
  LinearizedConstraints(set.constraints, layout_.dimension).restrict_polyhedron(states);
  return states;
}

}  // namespace reachflow
