// Steps one flowpipe, emits its segments and collects the jumps that its runs can take.

#include <algorithm>
#include <utility>

#include "core/hybrid/flowpipe_task.h"
#include "core/hybrid/guard_intersection.h"
#include "core/hybrid/heuristics/hints.h"
#include "core/hybrid/segment_emission.h"
#include "core/hybrid/urgency_tracker.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

/// The state of one outgoing jump during a flowpipe computation.
struct OutgoingJump {
  const CompiledJump* jump;
  std::optional<GuardIntersection> intersection;
  /// After this many more guard intersections, the remaining ones are aggregated into one set.
  int remaining_intersections = 0;
  bool is_taken = false;
  bool was_tried_at_entry = false;

  bool is_aggregating() const { return remaining_intersections < 0; }
};

class SuccessorComputation {
 public:
  SuccessorComputation(FlowpipeTask& task, const ExplorationBounds& bounds, NodeSink& sink)
      : task_(task),
        node_(*task.node),
        flowpipe_(*task.flowpipe),
        bounds_(bounds),
        sink_(sink),
        urgency_(*task.mode, task.entry.constraints) {
    const int max_intersections =
        std::max(0, suggest_branching_limits(bounds.refinement).max_intersections_per_jump);
    for (const CompiledJump& jump : task.mode->jumps)
      outgoing_jumps_.push_back({&jump, {}, max_intersections});
    result_.summary.is_at_jump_bound = node_.jump_count >= bounds.max_jumps;
  }

  FlowpipeTaskResult compute_result() {
    for (bool has_live_runs = true; has_live_runs && advance_step();) {
      has_live_runs = clip_and_emit_step();
      if (auto termination =
              check_step_limits(flowpipe_, node_, bounds_, sink_, result_.segment_count))
        result_.termination = std::move(termination);
    }
    if (auto termination = check_integration_failure(flowpipe_, node_, bounds_.deadline))
      result_.termination = std::move(termination);
    result_.diagnostics = flowpipe_.get_diagnostics();
    for (OutgoingJump& outgoing : outgoing_jumps_) {
      if (result_.summary.is_at_jump_bound || result_.termination) break;
      close_intersection(outgoing);
      result_.summary.attempts.push_back({outgoing.jump->jump->target, outgoing.is_taken});
    }
    return std::move(result_);
  }

 private:
  bool advance_step() {
    const bool has_open_intersection =
        std::ranges::any_of(outgoing_jumps_, [](const OutgoingJump& outgoing) {
          return outgoing.intersection && !outgoing.is_aggregating();
        });
    const bool has_advanced = !result_.termination && flowpipe_.advance_step(has_open_intersection);
    if (flowpipe_.is_reparameterized()) {
      for (OutgoingJump& outgoing : outgoing_jumps_) close_unless_aggregating(outgoing);
      collect_split_tasks();
      earlier_set_.reset();
    }
    if (has_advanced && !earlier_set_ && !outgoing_jumps_.empty() &&
        !task_.mode->dynamics.tape.is_affine())
      earlier_set_ = get_time_point_set();
    return has_advanced;
  }

  void collect_split_tasks() {
    for (std::unique_ptr<Flowpipe>& split_flowpipe : flowpipe_.take_split_flowpipes()) {
      result_.split_tasks.push_back({nullptr, task_.mode, task_.entry, std::move(split_flowpipe)});
      for (EntryConstraints* const entry : {&result_.split_tasks.back().entry, &task_.entry})
        entry->fork_history();
    }
  }

  TimePointSet get_time_point_set() const {
    return {flowpipe_.get_time_point_set(), flowpipe_.get_local_time().get_lower()};
  }

  void terminate_exploration(EarlyTermination::Cause cause, double local_time) {
    result_.termination = {cause, node_.mode, node_.entry_time.get_lower() + local_time, {}};
  }

  /// Intersects the current step with the invariant and the horizon, and emits it. Returns false if
  /// no run continues.
  bool clip_and_emit_step() {
    const Enclosure& states = flowpipe_.get_time_interval_set();
    const Interval step = flowpipe_.get_local_time();
    const bool may_exceed_horizon =
        !bounds_.time_constraint.get_constraints().front().is_satisfied_by(node_.entry_time + step);
    const ConstraintSet& invariant = task_.mode->invariant;
    std::optional<ConstraintSet> constraints =
        invariant.get_constraints().empty() ? ConstraintSet()
                                            : invariant.simplify_within(states.get_bounding_box());
    // No run is lost here or below: a run that violates a constraint throughout the step has ended.
    if (!constraints) return false;
    if (!constraints->get_constraints().empty()) {
      flowpipe_.clear_witness_guarantee();
      constraints->drop_marginal_constraints(states.get_bounding_box());
    }
    const bool may_continue = urgency_.add_invariants(flowpipe_, *constraints);
    if (may_exceed_horizon) constraints->add_constraints(bounds_.time_constraint);
    if (constraints->get_constraints().empty()) {
      emit_segment({node_, states, step, flowpipe_.get_order()}, std::nullopt);
      return may_continue;
    }
    ConstrainedImageSet clipped = states.get_image_set();
    const std::optional<Subdomain> subdomain = clipped.intersect_constraints(*constraints);
    if (!subdomain) return false;
    emit_segment({node_, ImageSetEnclosure(std::move(clipped), states.get_witness_guarantee()),
                  enclose_subdomain_time(*subdomain, step), flowpipe_.get_order()},
                 subdomain);
    return may_continue && subdomain->get_interval(0).get_upper() == 1 &&
           restrict_to_continuing_runs(*constraints);
  }

  /// No run is lost: a run that continues satisfies `constraints` at the end of the step.
  bool restrict_to_continuing_runs(const ConstraintSet& constraints) {
    const ConstrainedImageSet& states = flowpipe_.get_time_interval_set().get_image_set();
    Subdomain step_end(states.get_basis()->get_variable_count());
    step_end.set_interval(0, 1);
    const std::optional<Subdomain> continuing =
        states.restrict_to_subdomain(step_end).intersect_constraints(constraints);
    if (!continuing) return false;
    if (continuing->has_full_parameter_range()) return true;
    flowpipe_.restrict_domain(*continuing);
    earlier_set_.reset();
    for (OutgoingJump& outgoing : outgoing_jumps_) {
      if (outgoing.intersection) outgoing.intersection->restrict_domain(*continuing);
    }
    return true;
  }

  /// `step_subdomain` is the segment's subdomain of the step, or nullopt for the whole step.
  void emit_segment(const FlowpipeSegment& segment,
                    const std::optional<Subdomain>& step_subdomain) {
    ++result_.segment_count;
    // The earlier states of a split flowpipe are unknown.
    if (reached_box_.empty() && flowpipe_.get_local_time().get_lower() > 0)
      reached_box_.assign(task_.entry.box.size(), Interval::make_entire_line());
    if (!outgoing_jumps_.empty())
      extend_hull(reached_box_, flowpipe_.get_time_interval_set().get_bounding_box());
    sink_.add_segment(segment);
    for (OutgoingJump& outgoing : outgoing_jumps_) {
      if (result_.has_reached_jump_bound) return;
      if (!intersect_guard(outgoing, segment, step_subdomain) ||
          (outgoing.intersection && outgoing.intersection->is_window_too_long()))
        close_unless_aggregating(outgoing);
    }
  }

  /// Returns false if no state of `segment` enables the jump.
  bool intersect_guard(OutgoingJump& outgoing, const FlowpipeSegment& segment,
                       const std::optional<Subdomain>& step_subdomain) {
    std::optional<ConstraintSet> guard =
        outgoing.jump->enabled.simplify_within(segment.states.get_bounding_box());
    if (!guard) return false;
    if (const ConstraintSet& outward = outgoing.jump->constraints->outward_flow;
        !outward.get_constraints().empty()) {
      // No run is lost: if a run reaches the invariant's boundary from inside, its flow does not
      // point inward. A run that starts on the boundary jumps at entry, for any flow direction.
      if (flowpipe_.get_local_time().get_lower() == 0) try_jump_at_entry(outgoing);
      const std::optional<ConstraintSet> outward_constraints =
          outward.simplify_within(segment.states.get_bounding_box());
      if (!outward_constraints) return false;
      guard->add_constraints(*outward_constraints);
    }
    guard->drop_marginal_constraints(segment.states.get_bounding_box());
    ConstrainedImageSet enabled_set = segment.states.get_image_set();
    const Subdomain full_domain(enabled_set.get_basis()->get_variable_count());
    std::optional<Subdomain> subdomain =
        guard->get_constraints().empty() ? full_domain : enabled_set.intersect_constraints(*guard);
    if (!subdomain) return false;
    if (result_.summary.is_at_jump_bound) return result_.has_reached_jump_bound = true;
    if (!outgoing.intersection) {
      --outgoing.remaining_intersections;
      outgoing.intersection.emplace(
          *task_.mode, *outgoing.jump,
          outgoing.is_aggregating() ? std::nullopt : std::optional(get_time_point_set()),
          earlier_set_, bounds_.refinement, bounds_.max_dwell_time);
    }
    outgoing.intersection->add_segment({segment, step_subdomain ? *step_subdomain : full_domain,
                                        std::move(enabled_set), std::move(*subdomain)});
    return true;
  }

  void close_unless_aggregating(OutgoingJump& outgoing) {
    if (!outgoing.is_aggregating()) close_intersection(outgoing);
  }

  void close_intersection(OutgoingJump& outgoing) {
    if (!outgoing.intersection) return;
    if (outgoing.intersection->is_enabled_only_at_entry(task_.entry.constraints)) {
      if (!std::exchange(outgoing.was_tried_at_entry, true))
        take_zero_time_jump(outgoing, outgoing.intersection->get_start_set());
    } else if (!is_identity_self_loop(outgoing)) {
      for (ConstrainedImageSet& states : outgoing.intersection->compute_successors())
        add_successor(outgoing, std::move(states), outgoing.intersection->get_jump_times(), {});
    }
    outgoing.intersection.reset();
  }

  /// No run is lost by skipping such a jump: this task already covers its target state, with a
  /// lower jump count.
  bool is_identity_self_loop(const OutgoingJump& outgoing) const {
    return !outgoing.jump->constraints->reset && outgoing.jump->jump->target == node_.mode;
  }

  void try_jump_at_entry(OutgoingJump& outgoing) {
    outgoing.was_tried_at_entry = true;
    take_zero_time_jump(outgoing, flowpipe_.get_time_point_set());
  }

  /// `states` must be the set at mode entry.
  void take_zero_time_jump(OutgoingJump& outgoing, ConstrainedImageSet states) {
    const std::optional<Tape>& reset = outgoing.jump->constraints->reset;
    // No run is lost: the parent node covers the same state at the same time, with a lower jump
    // count.
    const bool returns_to_source = !reset && outgoing.jump->jump->target == task_.entry.source_mode;
    if (is_identity_self_loop(outgoing) || returns_to_source ||
        !states.intersect_active_constraints(outgoing.jump->enabled))
      return;
    if (result_.summary.is_at_jump_bound) {
      result_.has_reached_jump_bound = true;
    } else {
      reset ? add_successor(outgoing, states.apply_map(*reset), 0, {})
            : add_successor(outgoing, std::move(states), 0, task_.entry);
    }
  }

  /// Contains the states after a jump within `times`. Interval arithmetic is exact for constant
  /// variables and for one bound of monotonic variables.
  Box enclose_successor_box(const JumpConstraints& jump_constraints, const Interval& times) const {
    const Tape& dynamics = task_.mode->dynamics.tape;
    Box box = task_.entry.box;
    const TapeEnclosure global_rates(dynamics, Box(box.size(), Interval::make_entire_line()));
    const TapeEnclosure local_rates(dynamics, reached_box_);
    for (int i = 0; i < dynamics.variable_count; ++i) {
      // Only the sign of `local_rates` is used: a tight bound would prevent widening of a merged
      // set.
      const Interval sign = local_rates.get_output(i) * Interval(0, infinity);
      box[i] += times * intersect_enclosures(global_rates.get_output(i), sign);
    }
    box.back() += times;
    jump_constraints.enabled_in_invariant.contract_box(box);
    bounds_.time_constraint.contract_box(box);
    if (!jump_constraints.reset) return box;
    const TapeEnclosure values(*jump_constraints.reset, box);
    for (int i = 0; i < dynamics.variable_count; ++i) box[i] = values.get_output(i);
    return box;
  }

  /// `states` is the set after the reset. `entry` holds the constraints that remain valid across
  /// the jump.
  void add_successor(OutgoingJump& outgoing, ConstrainedImageSet states, const Interval& times,
                     EntryConstraints entry) {
    if (!std::ranges::all_of(states.get_bounding_box(), &Interval::is_finite))
      return terminate_exploration(EarlyTermination::Cause::UnboundedReset, times.get_lower());
    const Jump& edge = *outgoing.jump->jump;
    const JumpConstraints& jump_constraints = *outgoing.jump->constraints;
    entry.box = enclose_successor_box(jump_constraints, times);
    if (!jump_constraints.reset) {
      entry.source_mode = node_.mode;
      for (const RangeConstraint& constraint :
           jump_constraints.enabled_in_invariant.get_constraints())
        add_constraint(entry.constraints, constraint);
    }
    outgoing.is_taken = true;
    ReachTreeNode child;
    child.parent = task_.node;
    child.mode = edge.target;
    child.jump_count = node_.jump_count + 1;
    child.jump_number = edge.number;
    child.jump_time = times;
    result_.successors.push_back(
        {child, std::move(states), WitnessGuarantee::None, std::move(entry), &edge.aggregation});
  }

  FlowpipeTask& task_;
  const ReachTreeNode& node_;
  Flowpipe& flowpipe_;
  const ExplorationBounds& bounds_;
  NodeSink& sink_;
  UrgencyTracker urgency_;
  std::vector<OutgoingJump> outgoing_jumps_;
  Box reached_box_;                          ///< Contains all states of the task so far.
  std::optional<TimePointSet> earlier_set_;  ///< The set at the last reparameterization.
  FlowpipeTaskResult result_;
};

}  // namespace

FlowpipeTaskResult compute_successors(FlowpipeTask& task, const ExplorationBounds& bounds,
                                      NodeSink& sink) {
  REACHFLOW_EXPECTS(task.node && task.flowpipe);
  return SuccessorComputation(task, bounds, sink).compute_result();
}

}  // namespace reachflow
