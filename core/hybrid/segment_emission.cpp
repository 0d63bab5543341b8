#include "core/hybrid/segment_emission.h"

#include <utility>

namespace reachflow {
namespace {

/// Emits the part of the current step up to the horizon. Returns false if that is empty.
bool emit_bounded_step(const ImageSetFlowpipe& flowpipe, const ReachTreeNode& node,
                       const ConstraintSet& time_constraint, NodeSink& sink) {
  const Enclosure& states = flowpipe.get_time_interval_set();
  const Interval step = flowpipe.get_local_time();
  if (time_constraint.get_constraints().front().is_satisfied_by(node.entry_time + step)) {
    sink.add_segment({node, states, step, flowpipe.get_order()});
    return true;
  }
  ConstrainedImageSet clipped = states.get_image_set();
  const std::optional<Subdomain> subdomain = clipped.intersect_constraints(time_constraint);
  if (!subdomain) return false;
  sink.add_segment({node, ImageSetEnclosure(std::move(clipped), states.get_witness_guarantee()),
                    enclose_subdomain_time(*subdomain, step), flowpipe.get_order()});
  return true;
}

}  // namespace

std::optional<EarlyTermination> check_step_limits(const SupportFlowpipe& flowpipe,
                                                  const ReachTreeNode& node,
                                                  const ExplorationLimits& limits,
                                                  const NodeSink& sink, std::size_t segment_count) {
  const double time = node.entry_time.get_lower() + flowpipe.get_local_time().get_upper();
  limits.deadline.report_progress(&ProgressCounters::time, time);
  if (limits.deadline.has_expired())
    return EarlyTermination{EarlyTermination::Cause::Timeout, node.mode, time, {}};
  if (sink.is_abort_requested() || segment_count > limits.max_segments)
    return EarlyTermination{EarlyTermination::Cause::Aborted, node.mode, time, {}};
  return std::nullopt;
}

std::optional<EarlyTermination> check_integration_failure(const SupportFlowpipe& flowpipe,
                                                          const ReachTreeNode& node,
                                                          const Deadline& deadline) {
  const std::optional<IntegrationFailure> failure = flowpipe.get_failure();
  if (!failure) return std::nullopt;
  return EarlyTermination{deadline.has_expired() ? EarlyTermination::Cause::Timeout
                                                 : EarlyTermination::Cause::IntegrationFailed,
                          node.mode, node.entry_time.get_lower() + failure->time, *failure};
}

FlowpipeTaskResult emit_segments(ImageSetFlowpipe& flowpipe, const ReachTreeNode& node,
                                 const ExplorationBounds& bounds, NodeSink& sink) {
  FlowpipeTaskResult result;
  result.summary.is_at_jump_bound = node.jump_count >= bounds.max_jumps;
  // No run is lost by ending at a step that lies entirely after the horizon.
  while (!result.termination && flowpipe.advance_step(true) &&
         emit_bounded_step(flowpipe, node, bounds.time_constraint, sink))
    result.termination = check_step_limits(flowpipe, node, bounds, sink, ++result.segment_count);
  if (!result.termination)
    result.termination = check_integration_failure(flowpipe, node, bounds.deadline);
  result.diagnostics = flowpipe.get_diagnostics();
  return result;
}

}  // namespace reachflow
