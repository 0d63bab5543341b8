#include "core/flow/taylor/taylor_engine.h"

#include "core/flow/taylor/taylor_flowpipe.h"

namespace reachflow {

std::unique_ptr<Flowpipe> make_taylor_flowpipe(const FlowProblem& problem,
                                               const ConstrainedImageSet& start,
                                               WitnessGuarantee witness_guarantee) {
  return std::make_unique<TaylorFlowpipe<double>>(problem, start, witness_guarantee);
}

}  // namespace reachflow
