#include "core/hybrid/guard_intersection.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/hybrid/heuristics/hints.h"
#include "core/hybrid/poincare_map.h"
#include "core/sets/image.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

/// The Poincaré map starts less than this many time quanta before the first jump time.
constexpr double max_start_quanta = 64;

}  // namespace

GuardIntersection::GuardIntersection(const CompiledMode& mode, const CompiledJump& jump,
                                     std::optional<TimePointSet> start,
                                     std::optional<TimePointSet> earlier_set,
                                     RefinementLevel refinement, double horizon)
    : mode_(mode),
      jump_constraints_(*jump.constraints),
      refinement_(refinement),
      horizon_(horizon),
      aggregator_(jump.jump->aggregation,
                  jump_constraints_.reset ? &*jump_constraints_.reset : nullptr),
      start_(std::move(start)),
      earlier_set_(std::move(earlier_set)),
      current_subdomain_(start_ ? start_->set.get_basis()->get_variable_count() : 0),
      lie_derivatives_(jump_constraints_.surfaces.size()) {}

void GuardIntersection::add_segment(GuardSegment guard_segment) {
  const FlowpipeSegment& segment = guard_segment.segment;
  const bool is_first = !jump_times_;
  const Interval time = enclose_subdomain_time(guard_segment.subdomain, segment.local_time);
  jump_times_ = compute_hull(time, jump_times_.value_or(time));
  aggregator_.add_set(std::move(guard_segment.enabled_set));
  if (!start_) return;

  const Subdomain enabled_subdomain =
      current_subdomain_.compose_subdomain(guard_segment.step_subdomain)
          .compose_subdomain(guard_segment.subdomain);
  Box sides;
  for (int axis = 0; axis < enabled_subdomain.get_axis_count(); ++axis)
    sides.push_back(enabled_subdomain.get_interval(axis));
  extend_hull(enabled_parameters_, sides);

  // The Lie derivatives need not cover the times before the start of the Poincaré map.
  std::optional<ImageSetEnclosure> trimmed_segment;
  if (is_first && guard_segment.subdomain.get_interval(0).get_lower() > 0) {
    Subdomain subdomain(enabled_subdomain.get_axis_count() - 1);
    subdomain.set_interval(
        0, {guard_segment.subdomain.get_interval(0).get_lower() -
                max_start_quanta * get_time_quantum(horizon_) / segment.local_time.get_width(),
            1});
    trimmed_segment.emplace(segment.states.get_image_set().restrict_to_subdomain(subdomain),
                            WitnessGuarantee::None);
  }
  for (std::size_t s = 0; s < lie_derivatives_.size(); ++s) {
    if (lie_derivatives_[s] && lie_derivatives_[s]->contains(0)) continue;
    const Interval rate = enclose_lie_derivative(
        jump_constraints_.surfaces[s], trimmed_segment ? *trimmed_segment : segment.states);
    lie_derivatives_[s] = compute_hull(rate, lie_derivatives_[s].value_or(rate));
  }
}

void GuardIntersection::restrict_domain(const Subdomain& subdomain) {
  if (!start_) return;
  current_subdomain_ = current_subdomain_.compose_subdomain(subdomain);
  ++restriction_count_;
}

bool GuardIntersection::is_window_too_long() const {
  if (!start_ || !is_window_split_suggested(jump_times_->get_width(), horizon_, refinement_))
    return false;
  for (std::size_t s = 0; s < lie_derivatives_.size(); ++s) {
    if (is_thin_section_suggested(jump_constraints_.surfaces[s].constraint.outer) &&
        !lie_derivatives_[s]->contains(0))
      return false;
  }
  return true;
}

bool GuardIntersection::is_enabled_only_at_entry(
    std::span<const RangeConstraint> entry_constraints) const {
  if (!start_ || jump_times_->get_lower() > 0) return false;
  for (std::size_t s = 0; s < lie_derivatives_.size(); ++s) {
    const RangeConstraint& guard_constraint = jump_constraints_.surfaces[s].constraint;
    for (const RangeConstraint& entry_constraint : entry_constraints) {
      if (!entry_constraint.has_same_function(guard_constraint) || lie_derivatives_[s]->contains(0))
        continue;
      // No run is lost: the function starts at or beyond a bound of the guard constraint and moves
      // strictly away from it, so the guard can hold only at entry.
      const bool is_increasing = lie_derivatives_[s]->get_lower() > 0;
      const std::optional<Rational>& lower =
          (is_increasing ? entry_constraint : guard_constraint).exact->constraint.lower;
      const std::optional<Rational>& upper =
          (is_increasing ? guard_constraint : entry_constraint).exact->constraint.upper;
      if (lower && upper && *lower >= *upper) return true;
    }
  }
  return false;
}

/// No run is lost: `enabled_parameters_` contains the ξ of every run that satisfied the guard in
/// some step.
Subdomain GuardIntersection::enclose_enabled_subdomain() const {
  // Each composition of subdomains may have shifted the coordinates by its rounding error.
  const double slack = (restriction_count_ + 4) * 0x1p-48;
  Subdomain subdomain(current_subdomain_.get_axis_count() - 1);
  for (int axis = 1; axis < subdomain.get_axis_count(); ++axis) {
    if (is_parameter_restriction_suggested(enabled_parameters_[axis]))
      subdomain.set_interval(axis, enabled_parameters_[axis] + make_symmetric_interval(slack));
  }
  return subdomain;
}

std::optional<GuardIntersection::CrossingEnclosure> GuardIntersection::enclose_crossing(
    const Subdomain& subdomain) const {
  const double quantum = get_time_quantum(horizon_);
  const double time_offset =
      std::floor(std::max(0.0, round_sum_down(jump_times_->get_lower(), -start_->time)) / quantum) *
      quantum;
  std::optional<ConstrainedImageSet> window_start_set =
      TimeMap(mode_, refinement_, horizon_)
          .integrate_set_for_duration(start_->set.restrict_to_subdomain(subdomain), time_offset);
  if (!window_start_set) return std::nullopt;
  const double time = start_->time + time_offset;
  CrossingProblem problem{mode_,
                          refinement_,
                          horizon_,
                          {std::move(*window_start_set), time},
                          round_sum_up(jump_times_->get_upper(), -time),
                          earlier_set_};
  if (earlier_set_) problem.earlier_set->set = earlier_set_->set.restrict_to_subdomain(subdomain);
  for (const SectionKind kind : {SectionKind::Thin, SectionKind::Thick}) {
    for (std::size_t s = 0; s < lie_derivatives_.size(); ++s) {
      const GuardSurface& surface = jump_constraints_.surfaces[s];
      const Interval& range = surface.constraint.outer;
      const Interval& rate = *lie_derivatives_[s];
      // Any bounded constraint to which the flow is transversal is a valid section of either kind.
      if (rate.contains(0) || !range.is_finite() ||
          suggest_section_kind(range, rate, problem.window, jump_times_->get_lower() <= 0) != kind)
        continue;
      if (std::optional<ConstrainedImageSet> crossing =
              enclose_poincare_map(problem, surface, rate, kind == SectionKind::Thick)) {
        return CrossingEnclosure{std::move(*crossing), &surface};
      }
    }
  }
  std::optional<ConstrainedImageSet> crossing = enclose_time_window(problem);
  return crossing ? std::optional(CrossingEnclosure{std::move(*crossing), nullptr}) : std::nullopt;
}

/// Bisects `subdomain` at most `depth` times, until each piece has a small remainder. If it returns
/// true, the enclosures appended to `halves` cover all of `subdomain`.
bool GuardIntersection::enclose_crossing_by_bisection(
    const Subdomain& subdomain, const CrossingEnclosure& unsplit, int depth,
    std::vector<CrossingEnclosure>& halves) const {
  if (depth <= 0 || unsplit.surface == nullptr) return false;
  const ConstrainedImageSet start = start_->set.restrict_to_subdomain(subdomain);
  const int axis = suggest_crossing_split_axis(
      enclose_image(unsplit.surface->function, start.get_rows()).front());
  if (axis <= 0 || axis >= subdomain.get_axis_count()) return false;
  for (const int side : {0, 1}) {
    const Subdomain half = subdomain.make_slice(axis, side, 2);
    std::optional<CrossingEnclosure> crossing = enclose_crossing(half);
    if (crossing && !is_crossing_refinement_suggested(crossing->set, start)) {
      halves.push_back(std::move(*crossing));
    } else if (!crossing || !enclose_crossing_by_bisection(half, *crossing, depth - 1, halves)) {
      return false;
    }
  }
  return true;
}

/// Contains the states of `crossing` that enable the jump, after the reset. nullopt proves that
/// there are none.
std::optional<ConstrainedImageSet> GuardIntersection::apply_jump(CrossingEnclosure crossing) const {
  ConstraintSet enabled = jump_constraints_.enabled_in_invariant;
  enabled.add_constraints(jump_constraints_.outward_flow);
  // Dropping a constraint only adds states, and this one holds by construction.
  if (crossing.surface != nullptr) enabled.drop_constraint(crossing.surface->constraint);

  if (!crossing.set.intersect_active_constraints(enabled)) return std::nullopt;
  const int max_parameter_count =
      std::max(0, suggest_max_successor_parameters(current_subdomain_.get_axis_count() - 1));
  crossing.set.promote_constraint_errors(
      max_parameter_count, suggest_nonlinear_basis(*mode_.accuracy, refinement_).max_term_pairs);
  ConstrainedImageSet successor = jump_constraints_.reset
                                      ? crossing.set.apply_map(*jump_constraints_.reset)
                                      : std::move(crossing.set);
  if (successor.get_basis()->get_variable_count() > max_parameter_count)
    successor.demote_one_parameter();
  return successor;
}

/// Both enclosures are sound, so this only selects the tighter or cheaper one.
bool GuardIntersection::is_aggregation_preferred(const ConstrainedImageSet& successor,
                                                 bool is_on_section, bool has_large_remainder) {
  const SuccessorSelection choice =
      suggest_successor_choice({.start_constraint_count = start_->set.get_constraints().size(),
                                .constraint_count = successor.get_constraints().size(),
                                .is_on_section = is_on_section,
                                .has_large_remainder = has_large_remainder});
  if (choice != SuccessorSelection::CompareBoxes) return choice == SuccessorSelection::Aggregation;
  SupportFunction support_function(successor);
  const Box box = enclose_set_in_tight_box(successor, support_function);
  return is_aggregation_by_width_suggested(box, aggregator_.compute_polytope().get_box());
}

/// The successors as Taylor models in the parameters of `start_`, or nullopt to aggregate instead.
std::optional<std::vector<ConstrainedImageSet>> GuardIntersection::compute_crossing_successors() {
  if (!start_) return std::nullopt;
  const Subdomain subdomain = enclose_enabled_subdomain();
  std::optional<CrossingEnclosure> unsplit = enclose_crossing(subdomain);
  if (!unsplit) return std::nullopt;
  const bool is_on_section = unsplit->surface != nullptr;
  const bool needs_refinement = is_crossing_refinement_suggested(unsplit->set, start_->set);
  const int max_depth = suggest_branching_limits(refinement_).max_bisection_depth;
  std::vector<CrossingEnclosure> crossings;
  const bool is_refined =
      needs_refinement && enclose_crossing_by_bisection(subdomain, *unsplit, max_depth, crossings);
  if (!is_refined) {
    crossings.clear();
    crossings.push_back(std::move(*unsplit));
  }
  std::vector<ConstrainedImageSet> successors;
  for (CrossingEnclosure& crossing : crossings) {
    std::optional<ConstrainedImageSet> successor = apply_jump(std::move(crossing));
    if (!successor) continue;
    if (is_aggregation_preferred(*successor, is_on_section, needs_refinement && !is_refined))
      return std::nullopt;
    successors.push_back(std::move(*successor));
  }
  return successors;
}

std::vector<ConstrainedImageSet> GuardIntersection::compute_successors() {
  REACHFLOW_EXPECTS(jump_times_.has_value());
  if (auto successors = compute_crossing_successors()) return std::move(*successors);
  return {aggregator_.compute_polytope().enclose_as_image_set()};
}

}  // namespace reachflow
