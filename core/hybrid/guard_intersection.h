#pragma once

#include <optional>
#include <vector>

#include "core/flow/flowpipe.h"
#include "core/hybrid/compiled_mode.h"
#include "core/hybrid/flowpipe_segment.h"
#include "core/hybrid/poincare_map.h"
#include "core/hybrid/set_aggregator.h"

namespace reachflow {

/// A flowpipe segment in which a jump may be enabled.
struct GuardSegment {
  const FlowpipeSegment& segment;
  const Subdomain& step_subdomain;  ///< The segment's subdomain of the flowpipe step.
  ConstrainedImageSet enabled_set;  ///< Contains the segment's states that enable the jump.
  Subdomain subdomain;              ///< Their subdomain of the segment.
};

/// Accumulates the intersection of a flowpipe with the guard of one jump over consecutive steps,
/// and computes the successor sets.
class GuardIntersection {
 public:
  /// `start` is the set at the start of the first step; for `earlier_set` see `CrossingProblem`. If
  /// `start` is nullopt, the enabled sets are only aggregated, and the steps need not be
  /// consecutive.
  GuardIntersection(const CompiledMode& mode, const CompiledJump& jump,
                    std::optional<TimePointSet> start, std::optional<TimePointSet> earlier_set,
                    RefinementLevel refinement, double horizon);

  void add_segment(GuardSegment guard_segment);
  /// Records that the flowpipe restricted its parameters ξ to `subdomain`.
  void restrict_domain(const Subdomain& subdomain);

  const ConstrainedImageSet& get_start_set() const { return start_->set; }
  const Interval& get_jump_times() const { return *jump_times_; }
  /// True if the time window is too long for one successor set at this refinement level.
  bool is_window_too_long() const;
  /// True only if runs that enter the mode satisfying `entry_constraints` cannot take the jump
  /// after local time 0.
  bool is_enabled_only_at_entry(std::span<const RangeConstraint> entry_constraints) const;

  /// The union of the result contains every state directly after the jump.
  std::vector<ConstrainedImageSet> compute_successors();

 private:
  struct CrossingEnclosure {
    ConstrainedImageSet set;
    const GuardSurface* surface;  ///< Null for an enclosure of the time window.
  };

  std::optional<CrossingEnclosure> enclose_crossing(const Subdomain& subdomain) const;
  bool enclose_crossing_by_bisection(const Subdomain& subdomain, const CrossingEnclosure& unsplit,
                                     int depth, std::vector<CrossingEnclosure>& halves) const;
  std::optional<ConstrainedImageSet> apply_jump(CrossingEnclosure crossing) const;
  Subdomain enclose_enabled_subdomain() const;
  bool is_aggregation_preferred(const ConstrainedImageSet& successor, bool is_on_section,
                                bool has_large_remainder);
  std::optional<std::vector<ConstrainedImageSet>> compute_crossing_successors();

  const CompiledMode& mode_;
  const JumpConstraints& jump_constraints_;
  RefinementLevel refinement_;
  double horizon_;
  SetAggregator aggregator_;
  std::optional<Interval> jump_times_;

  std::optional<TimePointSet> start_;
  std::optional<TimePointSet> earlier_set_;
  Subdomain current_subdomain_;  ///< The flowpipe's ξ domain, relative to that of `start_`.
  int restriction_count_ = 0;
  Box enabled_parameters_;  ///< Contains the ξ of `start_` of all runs that jump.
  /// For each guard surface: contains its Lie derivative along the runs, from the first jump time
  /// on.
  std::vector<std::optional<Interval>> lie_derivatives_;
};

}  // namespace reachflow
