#pragma once

#include <deque>
#include <map>
#include <vector>

#include "core/flow/flowpipe.h"
#include "core/hybrid/symbolic_state.h"
#include "core/hybrid/template_polytope.h"

namespace reachflow {

/// Bounds the number of symbolic states at each depth of the reach tree, by subsumption, clustering
/// and widening.
class PassedList {
 public:
  /// The variables in `counters` are ignored in cycle detection.
  PassedList(RefinementLevel refinement, double horizon, std::vector<int> counters)
      : refinement_(refinement), horizon_(horizon), counters_(std::move(counters)) {}

  /// Call once per depth, in increasing order. Returns the states to explore. Each run of `states`
  /// is contained in the result, or in an earlier result with no greater jump count.
  std::vector<SymbolicState> subsume_and_cluster(std::vector<SymbolicState> states);
  /// True if a zero-time cycle keeps changing a counter, so that subsumption cannot terminate it.
  bool is_diverging() const;

 private:
  /// Every point of `polytope` that satisfies `constraints` is explored, at its elapsed time.
  struct ExploredSet {
    TemplatePolytope polytope;
    std::vector<RangeConstraint> constraints;
  };

  /// The sets that recently entered one mode.
  struct ExploredSetList {
    std::deque<ExploredSet> explored_sets;
    std::deque<Box> boxes;
    int revisit_count = 0;  ///< Consecutive depths at which a set was revisited.
  };

  struct StateWithBoundingBox {
    SymbolicState state;
    Box box;
  };

  void update_tolerances(const Box& box);
  void cluster_mode_states(ExploredSetList& history, std::vector<StateWithBoundingBox> candidates,
                           std::vector<SymbolicState>& selected) const;
  void merge_candidates(ExploredSetList& history, std::vector<StateWithBoundingBox> candidates,
                        int revisit_count, std::vector<SymbolicState>& selected) const;
  SymbolicState merge_cluster(ExploredSetList& history, std::vector<SymbolicState> cluster,
                              int revisit_count) const;

  RefinementLevel refinement_;
  double horizon_;
  std::vector<int> counters_;
  std::vector<double> tolerances_;  ///< Per axis: the difference attributed to rounding.
  std::map<ModeId, ExploredSetList> histories_;
};

}  // namespace reachflow
