#include "core/flow/flow_problem.h"

#include <algorithm>

#include "core/flow/heuristics/hints.h"

namespace reachflow {

StepClock FlowProblem::make_step_clock() const {
  return {accuracy, horizon, std::max(1, suggest_step_count(dynamics, refinement)), duration,
          signal};
}

}  // namespace reachflow
