#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/verify/analysis_attempt.h"

namespace reachflow {

/// Returns the limit on the segments of an analysis that follows one with `segment_count` segments.
inline std::size_t compute_retry_segment_limit(std::size_t segment_count) {
  return 200'000 + 30 * segment_count;
}

/// Keeps the best analysis of the whole model so far, and chooses the settings of the next attempt.
class RefinementSchedule {
 public:
  /// `model` must outlive this object.
  RefinementSchedule(const Model& model, std::size_t max_first_segments)
      : model_(model), max_segments_(max_first_segments) {}

  /// The settings of the next attempt, or nullopt if no further attempt is likely to help.
  const std::optional<RefinementLevel>& get_next_refinement() const { return next_refinement_; }
  /// True once the flowpipe is acceptable as output, and further attempts serve only the verdict.
  bool is_refining_for_verdict() const { return is_refining_for_verdict_; }
  /// The limit for the next attempt, so that a set that splits without end does not delay the
  /// result.
  std::size_t get_max_segments() const { return max_segments_; }

  /// Records an attempt at `get_next_refinement()`. Returns true if it is the new best one.
  bool record_attempt(AnalysisAttempt attempt);

  FlowpipeAnalysis& get_best_analysis() { return best_analysis_; }
  const FlowpipeAnalysis& get_best_analysis() const { return best_analysis_; }
  /// Describes how the best attempt departed from the settings of the model.
  const std::vector<std::string>& get_notes() const { return notes_; }

 private:
  /// `has_progressed` states whether `analysis` reaches a later time than the earlier attempts.
  bool is_improved_analysis(const FlowpipeAnalysis& analysis, bool has_progressed) const;
  /// Returns the settings that may repair a numerical failure or a loose enclosure in `last`.
  std::optional<RefinementLevel> choose_repair(const RefinementLevel& refinement,
                                               const ExplorationResult& last) const;
  bool may_refine_for_verdict(const RefinementLevel& refinement,
                              const ExplorationResult& last) const;

  const Model& model_;
  std::optional<RefinementLevel> next_refinement_ = RefinementLevel();
  bool is_refining_for_verdict_ = false;
  std::size_t max_segments_;
  FlowpipeAnalysis best_analysis_;
  std::vector<std::string> notes_;
  /// The latest time that an attempt has reached: infinite if it completed, and negative at first.
  double reached_time_ = -1;
  int failed_retry_count_ = 0;
};

}  // namespace reachflow
