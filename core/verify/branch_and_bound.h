#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "core/verify/analysis_attempt.h"
#include "core/verify/checkers/initial_partition.h"
#include "core/verify/segment_work.h"
#include "core/verify/strategy.h"

namespace reachflow {

/// A part of the initial sets, with the settings of its next analysis.
struct Subproblem {
  InitialPartition::SubsetId part{};
  int depth = 0;  ///< The number of bisections that produced `part`.
  RefinementLevel refinement = {};
  std::size_t max_segments = SIZE_MAX;

  bool is_root() const { return depth == 0 && refinement.level == 0; }
};

/// An analysis that measures the effect of a candidate branching.
struct BranchingTrial {
  Subproblem subproblem;
  InitialSet initial_set;  ///< The part of `subproblem`, or one half of it.
};

struct TrialResult {
  double gap = infinity;  ///< See `GapEstimator`.
  std::size_t segment_count = 0;
  std::optional<SafetyProof> proof = {};
};

/// Returns one result for each trial.
using TrialRunner = std::function<std::vector<TrialResult>(std::span<const BranchingTrial>)>;

/// The queue and the branching rule of a breadth-first branch-and-bound over the initial sets. The
/// caller bounds each subproblem, and then either discharges its part or calls `record_failure`.
/// When the queue is empty, `branch_generation` refills it.
///
/// The rule is strong branching: it tries the candidate branchings on the hardest subproblem of a
/// generation, and applies to all of them the one that reduces the gap most for its cost.
class BranchAndBound {
 public:
  /// `model` must outlive this object. `max_root_segments` limits the first analysis of each set.
  BranchAndBound(const Model& model, const Deadline& deadline, std::size_t max_root_segments);

  InitialPartition& get_partition() { return partition_; }
  const InitialPartition& get_partition() const { return partition_; }

  const SegmentWorkEstimator& get_work_estimator() const { return work_estimator_; }

  /// False if every remaining part is at the highest refinement level and cannot be bisected.
  bool has_open_subproblems() const { return !queue_.empty() || !generations_.empty(); }
  bool has_queued_subproblems() const { return !queue_.empty(); }
  /// Removes subproblems from the queue. Their number does not depend on the thread count.
  std::vector<Subproblem> take_batch();
  /// `attempt` is an inconclusive analysis of `subproblem`.
  void record_failure(Subproblem subproblem, const AnalysisAttempt& attempt);
  /// Enqueues the halves of all failed subproblems, or enqueues them at a higher refinement level.
  /// Discharges a part if a trial proves it.
  void branch_generation(const TrialRunner& run_trials, const SharedHints& hints);

 private:
  /// The failed subproblems of one initial set, which all have the same depth and level.
  struct SubproblemGeneration {
    std::vector<Subproblem> subproblems;
    /// The subproblem whose analysis ended earliest, and the time and the segment count of that.
    Subproblem hardest;
    double end_time = infinity;
    std::size_t segment_count = 0;
    bool has_numerical_failure = false;  ///< In the analysis of `hardest`.

    RefinementLevel raise_level(RefinementLevel refinement) const;
  };

  /// The state of the branching rule for one initial set.
  struct BranchingHistory {
    /// The effect of each coordinate of the domain on the distance to the unsafe set.
    /// Empty until it is needed.
    std::vector<double> sensitivities;
    /// The work that other analyses must do before a higher level is tried again.
    WorkUnits level_trial_delay = 0;
    int stalled_bisection_count = 0;  ///< Consecutive bisections with a gain below the minimum.
  };

  struct Bisection {
    std::size_t axis;
    double gap;
    bool has_proved_half;
  };

  /// Returns the axis to bisect, or nullopt for a higher refinement level.
  std::optional<std::size_t> select_branching(const SubproblemGeneration& generation,
                                              const TrialRunner& run_trials,
                                              const SharedHints& hints);
  /// Returns the result of the hardest subproblem at the next level, and discharges it if proved.
  TrialResult try_higher_level(const SubproblemGeneration& generation,
                               const TrialRunner& run_trials);
  /// Returns the axes that may be bisected, by descending sensitivity times relative width.
  std::vector<std::size_t> list_candidate_axes(const Subproblem& subproblem,
                                               const SharedHints& hints);
  /// Returns the bisection along one of `axes` that leaves the least gap.
  Bisection find_best_bisection(const Subproblem& subproblem, std::span<const std::size_t> axes,
                                const TrialRunner& run_trials) const;
  void enqueue_halves(Subproblem subproblem, std::size_t axis);
  std::size_t get_initial_set_index(const Subproblem& subproblem) const;

  const Model& model_;
  Deadline deadline_;
  InitialPartition partition_;
  SegmentWorkEstimator work_estimator_;
  std::deque<Subproblem> queue_;
  // By initial set.
  std::map<std::size_t, SubproblemGeneration> generations_;
  std::vector<BranchingHistory> histories_;
};

}  // namespace reachflow
