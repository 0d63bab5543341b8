// Derivatives of the distance of a simulated run from the unsafe set, through its jumps.
#pragma once

#include <cstddef>
#include <vector>

#include "core/model/model.h"
#include "core/simulate/simulator.h"

namespace reachflow {

struct TracedRun {
  SimulatedRun run;
  /// The maximal trace of each segment, which may extend past its jump.
  std::vector<SimulationTrace> traces;
};

/// A state of a run, and the region of the unsafe set from which its distance is measured.
struct RunPoint {
  std::size_t segment = 0;
  double time = 0;         ///< Since the start of the segment.
  std::size_t region = 0;  ///< An index into the unsafe set of the segment's mode.
};

/// A run with the model and the simulator that produced it.
struct AdjointProblem {
  const Model& model;
  Simulator& simulator;
  const TracedRun& traced_run;
};

/// Returns the derivative of the distance at `point` with respect to each variable of `decisions`
/// that affects it, for the same sequence of jumps. `decisions` must select the run of `problem`.
/// A derivative that is not finite is omitted, and so are all if the run is stiff or the simulator
/// reaches its work limit. docs/verify.md has the equations.
DecisionVariables::Values compute_distance_gradient(const AdjointProblem& problem,
                                                    const DecisionVariables& decisions,
                                                    const RunPoint& point);

}  // namespace reachflow
