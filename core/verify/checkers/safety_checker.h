#pragma once

#include <expected>
#include <map>
#include <optional>
#include <vector>

#include "core/hybrid/exploration_sink.h"
#include "core/model/model.h"
#include "core/sets/constraint_set.h"
#include "core/verify/checkers/flowpipe_analysis.h"

namespace reachflow {

/// Checks each segment against the unsafe set, encloses the states at the horizon, and forwards the
/// segment with its safety status.
class SafetyChecker final : public ExplorationSink {
 public:
  struct Options {
    bool computes_final_box = false;
    /// If true, the exploration is aborted at the first segment that is not proved safe.
    bool stops_if_inconclusive = false;
  };

  /// `model` must outlive this object. `output` may be null.
  SafetyChecker(const Model& model, ExplorationSink* output, Options options);

  std::unique_ptr<NodeSink> open_node(const ReachTreeNodePtr& node) override;

  /// `coverage` states which runs the received segments contain, or why some may be missing.
  FlowpipeAnalysis conclude_analysis(const std::expected<Coverage, Diagnosis>& coverage,
                                     bool has_reached_jump_bound) const;

  /// Returns the margin of `ProofClaims` for the received segments, or nullopt unless there is an
  /// unsafe set and each of them is proved disjoint from it.
  std::optional<double> get_safety_margin() const;
  /// Returns an upper bound on the time of the received segments, if it is below the horizon.
  std::optional<double> get_end_time() const;

 private:
  class NodeChecker;

  /// One conjunction of the unsafe set of a mode.
  struct UnsafeConjunction {
    ConstraintSet region;
    std::vector<RangeConstraint> constraints;  ///< Not merged, so that each keeps its own scale.
  };

  struct CheckResults {
    std::size_t segment_count = 0;
    Box final_box;  ///< Empty until a segment reaches the horizon.
    std::optional<Counterexample> counterexample;
    std::optional<UnsafeIntersection> first_inconclusive_segment;
    double margin = infinity;  ///< May be negative unless `is_safe()`.
    double latest_time = 0;    ///< Bounds the time of all segments, until it reaches the horizon.
    std::optional<double> first_intersection_time;
    std::vector<int> intersection_path;
    std::pair<double, double> deepest_intersection{-infinity, 0};  ///< Its depth and its time.
    double output_seconds = 0;                                     ///< Summed over all threads.

    bool is_safe() const { return !counterexample && !first_inconclusive_segment; }
    void append_results(CheckResults later);
  };

  FalsificationHints make_falsification_hints() const;

  const Model& model_;
  ExplorationSink* output_;
  Options options_;
  double horizon_;  ///< Rounded down.
  ConstraintSet at_horizon_;
  std::map<ModeId, std::vector<UnsafeConjunction>> unsafe_sets_;
  CheckResults results_;
};

}  // namespace reachflow
