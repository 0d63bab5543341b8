// The runs that take any number of jumps within one time step.
#pragma once

#include <optional>
#include <vector>

#include "core/regrid/flow_step.h"
#include "core/regrid/grid.h"

namespace reachflow::regrid {

/// One time step of the runs from `start`.
struct JumpProblem {
  const GridSystem& system;
  const PolytopeTemplate& shape;
  const TilePolytope& start;
  CenteredBox velocity;  ///< Contains the derivatives of the runs before their first jump.
  Interval time;         ///< Contains the times of the step.
  double duration;
};

/// The states in one mode of the runs that have taken at least one jump in the step.
struct ModeVisit {
  std::size_t mode;
  FlowStep flow;                         ///< From the states in which they enter the mode.
  Polytope tube;                         ///< Their states at all times of the step.
  std::optional<Polytope> final_states;  ///< Their states at the end of the step, if any.
};

/// Returns a visit for each mode that a run may enter in the step, or nullopt if no fixpoint is
/// found. Adds the number of polytopes that it computes to `polytope_count`.
std::optional<std::vector<ModeVisit>> enclose_jumps(const JumpProblem& problem,
                                                    TapeRelaxer& relaxer,
                                                    std::size_t& polytope_count);

}  // namespace reachflow::regrid
