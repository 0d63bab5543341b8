// The choice between the Taylor engine, the forward linear engine and the adjoint linear engine.
#pragma once

#include <memory>
#include <span>

#include "core/flow/flow_problem.h"
#include "core/flow/flowpipe.h"

namespace reachflow {

/// The properties of a system, other than its ODE, on which the choice of an engine depends.
struct EngineCriteria {
  int state_count = 0;        ///< Not counting the variables that only an engine needs.
  bool is_restarted = false;  ///< True if flowpipes start from each other's sets, as after jumps.
};

/// Returns the value for `FlowProblem::linear_system`: `derivatives` as a linear system for times
/// up to `horizon`, or null if the Taylor engine is preferable. `tape` is compiled from
/// `derivatives`.
std::shared_ptr<const LinearSystem> select_linear_system(std::span<const Expression> derivatives,
                                                         const Tape& tape, double horizon,
                                                         EngineCriteria criteria);

/// A cheap necessary condition for `select_adjoint_system` to return a system.
bool may_use_adjoint_engine(int state_count);

/// Returns `derivatives` as a linear system for `make_adjoint_flowpipe` with `form_count` forms and
/// times up to `horizon`, or null if it is preferable to propagate the whole set.
std::shared_ptr<const LinearSystem> select_adjoint_system(std::span<const Expression> derivatives,
                                                          int form_count, double horizon);

/// Returns the flowpipe from `start`, which must not depend on τ and whose constraints must be
/// frozen.
std::unique_ptr<Flowpipe> make_flowpipe(const FlowProblem& problem,
                                        const ConstrainedImageSet& start,
                                        WitnessGuarantee witness_guarantee);

}  // namespace reachflow
