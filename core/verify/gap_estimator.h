#pragma once

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "core/hybrid/exploration_result.h"
#include "core/hybrid/exploration_sink.h"
#include "core/model/model.h"
#include "core/sets/constraint_set.h"

namespace reachflow {

/// Estimates the *gap* of a flowpipe: how far it is from a proof of safety. No proof depends on it.
///
/// The gap is the mean over time of the relative depth of the segments in the unsafe set, plus
/// ln(horizon / t) if the exploration ends at time t. So it compares flowpipes that diverge as well
/// as those that only intersect the unsafe set. The estimator aborts the exploration at depth 1.
class GapEstimator final : public ExplorationSink {
 public:
  /// The unit of depth in a constraint is the largest distance of its function on `reference_box`
  /// from its bound. The exploration is aborted at about `max_segments`, even within a batch of
  /// nodes. `model` must outlive this object.
  GapEstimator(const Model& model, Box reference_box, std::size_t max_segments);

  std::unique_ptr<NodeSink> open_node(const ReachTreeNodePtr& node) override;
  bool is_safety_status_required() const override { return true; }

  /// `exploration` must be the one that emitted the segments. If it was aborted for their number,
  /// the gap is infinite.
  double estimate_gap(const ExplorationResult& exploration) const;

 private:
  class NodeGapEstimator;
  /// The maximum depth in each of equally long intervals of time.
  using DepthProfile = std::array<double, 256>;

  const Model& model_;
  Box reference_box_;
  double horizon_;
  std::map<ModeId, std::vector<ConstraintSet>> unsafe_sets_;
  DepthProfile depths_{};
  // These change only between batches of nodes, so all threads may read them.
  double remaining_segment_count_;
  int batch_size_ = 0;
  bool has_exceeded_segment_limit_ = false;
};

}  // namespace reachflow
