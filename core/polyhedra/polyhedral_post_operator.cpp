#include "core/polyhedra/polyhedral_post_operator.h"

#include <algorithm>
#include <cmath>
#include "core/polyhedra/heuristics/hints.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

/// Returns a positive power of two, so that the domain bounds have few significant bits. The margin
/// defines the cut points of a saved certificate, so it is part of the file format and not tuning.
double compute_domain_margin(const Interval& side) {
  const double size = std::max({side.get_width() / 16, side.get_mignitude() * 0x1p-20, 1e-100});
  return size < infinity ? std::exp2(std::floor(std::log2(size))) : 1;
}

}  // namespace

bool is_subsumed_by(std::span<const TimeElapseSet> elapse_sets, const Polyhedron& states,
                    const Box& bounding_box) {
  return std::ranges::any_of(elapse_sets, [&](const TimeElapseSet& elapse_set) {
    return std::ranges::equal(elapse_set.box, bounding_box, &Interval::contains) &&
           elapse_set.reach.contains(states);
  });
}

std::optional<PolyhedralState> PolyhedralPostOperator::compute_initial_state(
    const InitialSet& set) {
  return enter_mode(set.mode, nullptr, automaton_.make_initial_polyhedron(set));
}

const std::vector<int>& PolyhedralPostOperator::get_dead_variables(ModeId mode) {
  return dead_variables_.get_or_compute(mode, [&] { return liveness_.find_dead_variables(mode); });
}

HybridizationDomain PolyhedralPostOperator::make_domain(ModeId mode, const Box& box) {
  REACHFLOW_EXPECTS(std::ssize(box) == automaton_.get_layout().variable_count);
  const PolyhedralMode& polyhedral_mode = automaton_.get_mode(mode);
  const int dimension = automaton_.get_layout().dimension;
  Box domain_bounds;
  for (const Interval& side : box)
    domain_bounds.push_back(side + make_symmetric_interval(compute_domain_margin(side)));
  Polyhedron polyhedron(dimension, to_linear_constraints(domain_bounds));
  polyhedral_mode.invariant.restrict_polyhedron(polyhedron);
  HybridizationDomain domain{mode, std::move(domain_bounds), std::move(polyhedron), {}};
  if (is_precise_ || !template_ || polyhedral_mode.axes.empty() ||
      polyhedral_mode.time_can_progress ||
      !automaton_.get_system().automaton->get_mode(mode).flow_relation.empty())
    domain.rates = enclose_rates(mode, domain.polyhedron);
  return domain;
}

Polyhedron PolyhedralPostOperator::enclose_rates(ModeId mode, Polyhedron polyhedron) {
  const PolyhedralMode& polyhedral_mode = automaton_.get_mode(mode);
  const int dimension = automaton_.get_layout().dimension;
  Polyhedron rates = polyhedral_mode.axes.empty() ? Polyhedron(dimension) : std::move(polyhedron);
  if (!polyhedral_mode.axes.empty()) {
    for (int axis = 0; axis < dimension; ++axis) {
      if (!std::ranges::binary_search(polyhedral_mode.axes, axis)) rates.unconstrain_variable(axis);
    }
    rates.add_dimensions(dimension);
  }
  polyhedral_mode.flow.restrict_polyhedron(rates);
  rates.remove_leading_dimensions(rates.get_dimension() - dimension);
  for (const int variable :
       abstraction_ == StateAbstraction::Safety ? get_dead_variables(mode) : std::vector<int>())
    rates.unconstrain_variable(variable);
  return rates;
}

void PolyhedralPostOperator::set_accuracy(
    std::span<const TemplateDirections::DirectionVector> directions, bool is_precise) {
  template_ =
      directions.empty()
          ? std::nullopt
          : std::optional(TemplateDirections(directions, automaton_.get_layout().dimension));
  template_rates_.clear();
  is_precise_ = is_precise;
}

const TemplateDirections* PolyhedralPostOperator::get_template(ModeId mode) {
  return template_ && !automaton_.get_mode(mode).is_exact ? &*template_ : nullptr;
}

TimeElapseSet PolyhedralPostOperator::elapse_time_without_urgency(const HybridizationDomain& domain,
                                                                  Polyhedron start) {
  Polyhedron reach = domain.rates ? start : domain.polyhedron;
  if (domain.rates) {
    reach.apply_time_elapse(*domain.rates);
    reach.intersect_set_with(domain.polyhedron);
  }
  const Mode& mode = automaton_.get_system().automaton->get_mode(domain.mode);
  if (template_ && !automaton_.get_mode(domain.mode).axes.empty() && mode.flow_relation.empty()) {
    if (!template_rates_.contains(domain.mode)) {
      std::vector<Expression> derivatives = mode.derivatives;
      derivatives.resize(automaton_.get_layout().dimension);
      if (const std::optional<int> time = automaton_.get_layout().time_axis)
        derivatives[*time] = Expression::make_constant(Rational(1));
      template_rates_[domain.mode] = template_->compute_lie_derivatives(derivatives);
    }
    template_->tighten_reach_set(reach, template_->compute_support_values(start),
                                 template_rates_[domain.mode]);
  }
  Box box = reach.get_bounding_box();
  return {{}, std::move(start), std::move(reach), std::move(box)};
}

std::vector<TimeElapseSet> PolyhedralPostOperator::compute_time_elapse(
    const HybridizationDomain& domain, Polyhedron start) {
  const std::optional<std::vector<Polyhedron>>& time_can_progress =
      automaton_.get_mode(domain.mode).time_can_progress;
  start.intersect_set_with(domain.polyhedron);
  if (start.is_empty()) return {};
  std::vector<TimeElapseSet> elapse_sets;
  elapse_sets.push_back(time_can_progress
                            ? TimeElapseSet{{}, start, start, start.get_bounding_box()}
                            : elapse_time_without_urgency(domain, std::move(start)));
  // No run is lost. While time passes, a run is in some convex set of `time_can_progress`. If those
  // are open, it enters the next one before it leaves the closure of the current one; if they are
  // closed, its last state in the current one is in the next. By convexity a run with constant rate
  // joins the same two states.
  for (std::size_t i = 0; time_can_progress && i < elapse_sets.size(); ++i) {
    if (elapse_sets.size() > polyhedra_tuning::max_elapse_set_count) {
      has_ignored_urgency_ = true;
      return {elapse_time_without_urgency(domain, elapse_sets.front().start)};
    }
    for (Polyhedron progress_set : *time_can_progress) {
      Polyhedron from = elapse_sets[i].reach;
      from.intersect_set_with(progress_set);
      if (from.is_empty()) continue;
      progress_set.apply_closure();
      Polyhedron reach = from;
      reach.apply_time_elapse(*domain.rates);
      reach.intersect_set_with(progress_set);
      reach.intersect_set_with(domain.polyhedron);
      Box box = reach.get_bounding_box();
      if (!is_subsumed_by(elapse_sets, reach, box))
        elapse_sets.push_back({i, std::move(from), std::move(reach), std::move(box)});
    }
  }
  return elapse_sets;
}

std::optional<std::pair<std::size_t, Polyhedron>> PolyhedralPostOperator::find_unsafe_intersection(
    ModeId mode, const Polyhedron& states) {
  const std::vector<LinearizedConstraints>& parts = automaton_.get_unsafe_set(mode);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    Polyhedron overlap = states;
    parts[i].restrict_polyhedron(overlap);
    if (!overlap.is_empty()) return std::pair(i, std::move(overlap));
  }
  return std::nullopt;
}

std::optional<PolyhedralState> PolyhedralPostOperator::compute_jump_image(
    const PolyhedralJump& polyhedral_jump, const TimeElapseSet& elapse_set) {
  if (!polyhedral_jump.guard.may_intersect(elapse_set.box)) return std::nullopt;
  Polyhedron states = elapse_set.reach;
  is_precise_ ? polyhedral_jump.guard.restrict_polyhedron(states)
              : polyhedral_jump.guard.restrict_to_closure(states, elapse_set.box);
  if (states.is_empty()) return std::nullopt;
  if (polyhedral_jump.assignments) {
    for (const auto& [axis, form] : *polyhedral_jump.assignments)
      states.assign_variable(axis, form.terms, form.offset);
  } else {
    states.add_dimensions(automaton_.get_layout().dimension);
    automaton_.get_reset(*polyhedral_jump.jump).restrict_polyhedron(states);
    states.remove_leading_dimensions(automaton_.get_layout().dimension);
  }
  return enter_mode(polyhedral_jump.jump->target, polyhedral_jump.jump, std::move(states));
}

/// No run is lost by unconstraining an axis, which only adds states. A state with a later time or a
/// higher jump count has no additional successors, so the set is closed upward along those axes.
std::optional<PolyhedralState> PolyhedralPostOperator::enter_mode(ModeId mode, const Jump* jump,
                                                                  Polyhedron states) {
  const StateSpaceLayout& layout = automaton_.get_layout();
  const LinearizedConstraints& invariant = automaton_.get_mode(mode).invariant;
  if (states.is_empty()) return std::nullopt;
  is_precise_ ? invariant.restrict_polyhedron(states)
              : invariant.restrict_to_closure(states, states.get_bounding_box());
  if (states.is_empty() || (jump != nullptr && !increment_jump_count(states))) return std::nullopt;
  if (layout.jump_count_axis && abstraction_ != StateAbstraction::Runs)
    states.remove_upper_bound(*layout.jump_count_axis);
  if (abstraction_ == StateAbstraction::Safety) {
    for (const int variable : get_dead_variables(mode)) states.unconstrain_variable(variable);
    if (layout.time_axis) {
      states.remove_upper_bound(*layout.time_axis);
      states.intersect_set_with({{{*layout.time_axis, 1}},
                                 LinearConstraint::Relation::LessEqual,
                                 automaton_.get_specification().bounds.get_horizon()});
    }
  }

  return PolyhedralState{mode, jump, std::move(states)};
}

/// Returns false if the jump bound disables the jump in all of `states`.
bool PolyhedralPostOperator::increment_jump_count(Polyhedron& states) {
  const std::optional<int> axis = automaton_.get_layout().jump_count_axis;
  if (!axis) return true;
  states.assign_variable(*axis, {{*axis, 1}}, RationalRange(Rational(1)));
  const Polyhedron unrestricted = states;
  states.intersect_set_with({{{*axis, 1}},
                             LinearConstraint::Relation::LessEqual,
                             automaton_.get_specification().bounds.max_jumps});
  Polyhedron restricted = states;
  restricted.remove_upper_bound(*axis);
  is_cut_by_jump_bound_ = is_cut_by_jump_bound_ || !restricted.contains(unrestricted);
  return !states.is_empty();
}

std::vector<PolyhedralState> PolyhedralPostOperator::compute_successors(
    const HybridizationDomain& domain, const TimeElapseSet& elapse_set) {
  std::vector<PolyhedralState> successors;
  for (const PolyhedralJump& polyhedral_jump : automaton_.get_jumps(domain.mode)) {
    if (std::optional<PolyhedralState> successor = compute_jump_image(polyhedral_jump, elapse_set))
      successors.push_back(std::move(*successor));
  }
  add_boundary_successors(domain, elapse_set, successors);
  return successors;
}

void PolyhedralPostOperator::add_boundary_successors(const HybridizationDomain& domain,
                                                     const TimeElapseSet& elapse_set,
                                                     std::vector<PolyhedralState>& successors) {
  const Mode& mode = automaton_.get_system().automaton->get_mode(domain.mode);
  for (int axis = 0; axis < std::ssize(domain.domain_bounds); ++axis) {
    for (const double sign : {-1.0, 1.0}) {
      const double bound = (sign * domain.domain_bounds[axis]).get_upper();
      if (bound == infinity || (sign * elapse_set.box[axis]).get_upper() < bound) continue;
      Polyhedron overlap = elapse_set.reach;
      overlap.intersect_set_with(LinearConstraint::make_equality(axis, sign * bound));
      // No run is lost: a run cannot reach a facet at a point where the field points strictly
      // inward.
      const Expression& derivative = mode.derivatives[axis];
      if (!derivative.has_variables(automaton_.get_layout().variable_count))
        LinearizedConstraints({{Expression::make_constant(Rational(sign)) * derivative, 0, {}}},
                              overlap.get_dimension())
            .restrict_polyhedron(overlap);
      if (!overlap.is_empty()) successors.push_back({domain.mode, nullptr, std::move(overlap)});
    }
  }
}

}  // namespace reachflow
