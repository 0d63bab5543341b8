#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/flow/flowpipe.h"
#include "core/flow/refinement_level.h"
#include "core/hybrid/compiled_mode.h"
#include "core/hybrid/exploration_result.h"
#include "core/hybrid/exploration_sink.h"
#include "core/hybrid/symbolic_state.h"
#include "core/support/deadline.h"

namespace reachflow {

/// The refinement level and the resource limits of an exploration.
struct ExplorationLimits {
  RefinementLevel refinement;
  Deadline deadline;
  std::size_t max_segments = SIZE_MAX;
};

/// The limits and bounds that all tasks of one exploration share.
struct ExplorationBounds : ExplorationLimits {
  std::int64_t max_jumps;
  double horizon;         ///< Rounded up.
  double max_dwell_time;  ///< For one visit; scales step sizes and tolerances.
  ConstraintSet time_constraint;

  ExplorationBounds(const System& system, const RunBounds& bounds, const ExplorationLimits& limits)
      : ExplorationLimits(limits),
        max_jumps(bounds.max_jumps),
        horizon(enclose_rational(bounds.get_horizon()).get_upper()),
        max_dwell_time(enclose_rational(bounds.get_max_dwell_time()).get_upper()),
        time_constraint(make_time_constraint(system, std::nullopt, bounds.get_horizon())) {}
};

/// A flowpipe in one mode, with the context needed to compute its segments and successors.
struct FlowpipeTask {
  ReachTreeNodePtr node;
  const CompiledMode* mode;
  EntryConstraints entry;
  std::unique_ptr<Flowpipe> flowpipe;
};

/// The result of `compute_successors`.
struct FlowpipeTaskResult {
  std::size_t segment_count = 0;
  NodeSummary summary;
  std::vector<SymbolicState> successors;
  std::vector<FlowpipeTask> split_tasks;  ///< Still to be processed; `node` is null.
  std::optional<EarlyTermination> termination;
  bool has_reached_jump_bound = false;  ///< See `ExplorationResult`.
  IntegrationDiagnostics diagnostics;
};

/// Starts a flowpipe from the runs of `state` that satisfy the invariant of `mode`. nullopt proves
/// that there are none.
std::optional<FlowpipeTask> start_flowpipe(SymbolicState state, const CompiledMode& mode,
                                           const ExplorationBounds& bounds,
                                           IntegrationDiagnostics& diagnostics);

/// Passes the segments of `task` to `sink` and computes its jump successors. Different tasks may be
/// processed concurrently.
FlowpipeTaskResult compute_successors(FlowpipeTask& task, const ExplorationBounds& bounds,
                                      NodeSink& sink);

}  // namespace reachflow
