#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "core/invariant/paving.h"
#include "core/polyhedra/polyhedral_post_operator.h"

namespace reachflow {

/// Computes a post-fixpoint of time elapse and jumps from the initial sets, breadth first.
///
/// A tile stores a bounded number of disjuncts. Further sets are merged with widening, so the
/// iteration terminates.
class FixpointIteration {
 public:
  /// One step of an abstract path from an initial set.
  struct PathStep {
    std::optional<std::size_t> predecessor;
    const Jump* jump = nullptr;  ///< Null for an initial set or a domain boundary.
    std::size_t initial_set = 0;
    Paving::TileId tile = 0;
  };

  /// The reason why the iteration yields no certificate.
  struct FixpointFailure {
    std::optional<std::size_t> step;
    /// A variable that leaves the root box of the paving; absent for an unsafe intersection.
    std::optional<int> escaping_variable;
  };

  /// `post_operator` and `paving` must outlive this object. The tiles are degenerate along the axes
  /// on which the derivatives of their mode do not depend.
  FixpointIteration(PolyhedralPostOperator& post_operator, Paving& paving,
                    std::size_t max_disjunct_count, bool checks_safety);

  bool is_done() const { return queue_.empty() || failure_; }
  void process_next_set();

  const std::optional<FixpointFailure>& get_failure() const { return failure_; }
  bool has_merged() const { return has_merged_; }
  std::size_t get_set_count() const { return sets_.size(); }
  const std::vector<PathStep>& get_steps() const { return steps_; }
  /// Returns the entry sets that are not subsumed. They are candidates: nothing follows from them
  /// until the checker has shown that they are inductive.
  std::vector<StateCell> get_cells() const;

 private:
  struct ReachSet {
    Paving::TileId tile;
    Polyhedron entry;
    std::size_t step;  ///< The last PathStep that enlarged it.
    Box first_box;     ///< Bounding box of its first states.
    /// Of `entry`, if the mode uses a template.
    TemplateDirections::SupportValues support_values = {};
    std::vector<TimeElapseSet> elapse_sets = {};  ///< From its last expansion; empty once subsumed.
    int growth_count = 0;
    bool is_queued = true;
    bool is_subsumed = false;
  };
  struct TileRecord {
    HybridizationDomain domain;
    Polyhedron tile_polyhedron;
    std::vector<std::size_t> sets;
  };

  /// Returns the cell of `tile`, unbounded along each axis on which no derivative depends.
  StateCell get_tile_cell(Paving::TileId tile) const;
  TileRecord& get_tile_sets(Paving::TileId id);
  void add_state(const PolyhedralState& state, const PathStep& step);
  void add_tile_states(Polyhedron states, const Box& box, const PathStep& step);
  /// Returns the set into which states with the bounding box `box` must be merged, if any.
  std::optional<std::size_t> find_merge_target(const TileRecord& tile, const Box& box,
                                               std::size_t max_disjunct_count) const;
  /// Returns false if `set` already contains `states`.
  bool merge_states_into_set(ReachSet& set, const Polyhedron& states,
                             const TemplateDirections* directions);
  void remove_subsumed_sets(std::size_t index, TileRecord& tile);

  PolyhedralPostOperator& post_operator_;
  Paving& paving_;
  std::size_t max_disjunct_count_;
  bool checks_safety_;
  std::vector<int> discrete_variables_;  ///< Sets that differ in one of these are not merged.
  std::map<Paving::TileId, TileRecord> tiles_;
  std::deque<ReachSet> sets_;
  std::vector<PathStep> steps_;
  std::deque<std::size_t> queue_;
  std::optional<FixpointFailure> failure_;
  bool has_merged_ = false;
};

}  // namespace reachflow
