// The engine for general dynamics. docs/step.md has the proof.
#pragma once

#include <memory>

#include "core/flow/flow_problem.h"
#include "core/flow/flowpipe.h"

namespace reachflow {

/// Propagates the whole set with Taylor models whose coefficients are doubles.
std::unique_ptr<Flowpipe> make_taylor_flowpipe(const FlowProblem& problem,
                                               const ConstrainedImageSet& start,
                                               WitnessGuarantee witness_guarantee);

/// The same with MPFR coefficients. `problem.refinement.bits` must be in `supported_precisions`.
std::unique_ptr<Flowpipe> make_multiprecision_flowpipe(const FlowProblem& problem,
                                                       const ConstrainedImageSet& start,
                                                       WitnessGuarantee witness_guarantee);

}  // namespace reachflow
