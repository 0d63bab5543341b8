// The wrapping-free engine for linear time-invariant dynamics. docs/linear.md has the proof.
#pragma once

#include <memory>
#include <span>

#include "core/flow/flow_problem.h"
#include "core/flow/flowpipe.h"
#include "core/model/automaton.h"

namespace reachflow {

/// Converts `derivatives` to a linear system for times up to `horizon`. Returns null if they are
/// not affine with constant coefficients, or if the rounding errors of the linear engine would be
/// too large.
std::shared_ptr<const LinearSystem> make_linear_system(std::span<const Expression> derivatives,
                                                       double horizon);

/// Propagates the whole set forward. `system` must represent `problem.dynamics`.
std::unique_ptr<Flowpipe> make_linear_flowpipe(const FlowProblem& problem,
                                               const LinearSystem& system,
                                               const ConstrainedImageSet& start,
                                               WitnessGuarantee witness_guarantee);

/// Propagates only the linear functions `forms` of the state, which are the variables of its
/// enclosures. The cost is one vector per form, independent of the number of parameters. `start`
/// must be an affine image of a box, without constraints.
std::unique_ptr<ImageSetFlowpipe> make_adjoint_flowpipe(const FlowProblem& problem,
                                                        const LinearSystem& system,
                                                        const InitialSet& start,
                                                        std::span<const LinearForm> forms);

}  // namespace reachflow
