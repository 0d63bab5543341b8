#include "core/hybrid/heuristics/hints.h"
#include "core/hybrid/heuristics/tuning.h"

namespace reachflow {

HybridWorkLimits suggest_hybrid_work_limits() { return hybrid_tuning::work_limits; }

BranchingLimits suggest_branching_limits(RefinementLevel refinement) {
  static_assert(hybrid_tuning::branching_limits.size() == RefinementLevel::max_level + 1);
  return hybrid_tuning::branching_limits.at(refinement.level);
}

}  // namespace reachflow
