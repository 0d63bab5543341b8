#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/hybrid/reach_tree_node.h"
#include "core/sets/constrained_image_set.h"

namespace reachflow {

/// The modes that a set of runs has entered at one time and in one state, through zero-time jumps
/// with identity resets. Each entry covers those of the runs that satisfy all its constraints, so
/// only a symbolic state that contains all those runs may append an entry.
using ZeroTimeJumpHistory = std::vector<std::pair<ModeId, std::vector<RangeConstraint>>>;

/// Constraints that hold exactly for the runs of a set when it enters a mode. Outward rounding
/// enlarges every enclosure, so only these constraints can prove that a cycle reaches no new state.
struct EntryConstraints {
  Box box;                                   ///< Bounds the variables and the elapsed time.
  std::vector<RangeConstraint> constraints;  ///< The state satisfies all of these.
  /// The source mode of the last jump, if its reset is the identity.
  std::optional<ModeId> source_mode;
  std::shared_ptr<ZeroTimeJumpHistory> zero_time_history = std::make_shared<ZeroTimeJumpHistory>();

  /// Copies the history for a subset of the runs. The existing entries also cover that subset, but
  /// entries that it appends cover no other subset.
  void fork_history() {
    zero_time_history = std::make_shared<ZeroTimeJumpHistory>(*zero_time_history);
  }
};

/// A set of states at the entry to a mode.
struct SymbolicState {
  ReachTreeNode node;
  ConstrainedImageSet set;
  WitnessGuarantee witness_guarantee = WitnessGuarantee::None;
  EntryConstraints entry;
  const AggregationSettings* aggregation = nullptr;       ///< Of the incoming jump.
  std::vector<std::optional<Rational>> exact_start = {};  ///< See `FlowProblem::exact_start`.
};

}  // namespace reachflow
