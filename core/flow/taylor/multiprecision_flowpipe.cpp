// A separate translation unit, so that it compiles in parallel with the instantiation for doubles.
#include "core/flow/taylor/taylor_engine.h"
#include "core/flow/taylor/taylor_flowpipe.h"
#include "core/support/precondition.h"

namespace reachflow {

std::unique_ptr<Flowpipe> make_multiprecision_flowpipe(const FlowProblem& problem,
                                                       const ConstrainedImageSet& start,
                                                       WitnessGuarantee witness_guarantee) {
  static_assert(supported_precisions.size() == 3);
  if (problem.refinement.bits == supported_precisions[0])
    return std::make_unique<TaylorFlowpipe<MpfrNumber<supported_precisions[0]>>>(problem, start,
                                                                                 witness_guarantee);
  if (problem.refinement.bits == supported_precisions[1])
    return std::make_unique<TaylorFlowpipe<MpfrNumber<supported_precisions[1]>>>(problem, start,
                                                                                 witness_guarantee);
  REACHFLOW_EXPECTS(problem.refinement.bits == supported_precisions[2]);
  return std::make_unique<TaylorFlowpipe<MpfrNumber<supported_precisions[2]>>>(problem, start,
                                                                               witness_guarantee);
}

}  // namespace reachflow
