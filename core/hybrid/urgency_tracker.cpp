#include "core/hybrid/urgency_tracker.h"

#include <algorithm>

namespace reachflow {
namespace {

/// Returns the closed half-space on one side of `constraint` that contains all runs, if there is
/// one. The runs are in `states` and satisfy `known_constraints` exactly, which decides the case
/// where rounding extends `states` across the boundary.
std::optional<ConstraintSet> find_containing_half_space(
    const RangeConstraint& constraint, const ConstrainedImageSet& states,
    std::span<const RangeConstraint> known_constraints) {
  const auto& [function, lower, upper, strict] = constraint.exact->constraint;
  // A constraint that may be unsatisfiable stops no run.
  if (upper && (lower > upper || (strict && lower == upper))) return std::nullopt;
  for (const Constraint& side :
       {Constraint{function, {}, lower}, Constraint{function, upper, {}}}) {
    ConstraintSet constraint_set({side}, states.get_variable_count());
    const auto implies_side = [&](const RangeConstraint& known) {
      return known.is_subset_of(constraint_set.get_constraints().front());
    };
    if ((side.lower || side.upper) &&
        (std::ranges::any_of(known_constraints, implies_side) ||
         ConstrainedImageSet(states.get_rows(), states.get_variable_count())
             .is_proved_inside(constraint_set)))
      return constraint_set;
  }
  return std::nullopt;
}

/// True only if a run in `box` must satisfy `constraint` to get from one side of it to the other.
/// The intermediate value theorem requires the function to be defined, and thus continuous, on all
/// of `box`: at a pole it changes sides without satisfying the constraint.
bool is_separating(const RangeConstraint& constraint, const Box& box) {
  return constraint.exact && constraint.enclose_value(box).is_finite();
}

}  // namespace

bool is_time_blocked(const CompiledMode& mode, const ConstrainedImageSet& states) {
  return mode.mode->is_urgent ||
         std::ranges::any_of(mode.urgent_guards, [&](const ConstraintSet& guard) {
           return !guard.is_infeasible() &&
                  ConstrainedImageSet(states.get_rows(), states.get_variable_count())
                      .is_proved_inside(guard);
         });
}

bool UrgencyTracker::add_invariants(Flowpipe& flowpipe, ConstraintSet& constraints) {
  bool may_continue = true;
  for (std::size_t g = 0; g < invariants_.size(); ++g) {
    std::optional<UrgencyInvariant>& invariant = invariants_[g];
    const Box& box = flowpipe.get_time_interval_set().get_bounding_box();
    const std::optional<ConstraintSet> undecided = mode_.urgent_guards[g].simplify_within(box);
    if (undecided) flowpipe.clear_witness_guarantee();
    // No run is lost: the guard holds from the start of the step, so time cannot elapse.
    if (undecided && undecided->get_constraints().empty()) may_continue = false;
    if (!undecided || undecided->get_constraints().size() != 1 ||
        !is_separating(undecided->get_constraints().front(), box)) {
      invariant.reset();
      continue;
    }
    const RangeConstraint& constraint = undecided->get_constraints().front();
    if (!invariant || !invariant->constraint.has_same_function(constraint)) {
      const std::optional<ConstraintSet> side = find_containing_half_space(
          constraint, flowpipe.get_time_point_set(),
          flowpipe.get_local_time().get_lower() == 0 ? entry_constraints_
                                                     : std::span<const RangeConstraint>());
      invariant = side ? std::optional(UrgencyInvariant{constraint, *side}) : std::nullopt;
    }
    if (invariant) constraints.add_constraints(invariant->half_space);
  }
  return may_continue;
}

}  // namespace reachflow
