#pragma once

#include <optional>
#include <vector>

#include "core/flow/refinement_level.h"
#include "core/flow/step_clock.h"
#include "core/model/tape.h"
#include "core/support/deadline.h"

namespace reachflow {

struct LinearSystem;

/// The inputs of a flowpipe other than its initial set. Referenced objects must outlive the
/// flowpipe.
struct FlowProblem {
  /// The derivatives of the leading rows of the set. If they do not include the elapsed time, its
  /// derivative is 1.
  const Tape& dynamics;
  const AccuracySettings& accuracy;
  RefinementLevel refinement;
  double horizon;   ///< Of the whole analysis.
  double duration;  ///< Of this flowpipe; at most `horizon`.
  bool may_split = true;
  /// The result of `select_linear_system` for the same dynamics. Null selects the Taylor engine.
  const LinearSystem* linear_system = nullptr;
  /// If not null, the piecewise constant values of the last state variables. These variables must
  /// have derivative zero and no error.
  const InputSignal* signal = nullptr;
  /// By state variable: the exact initial value, if it is a single rational that a double would
  /// round.
  std::vector<std::optional<Rational>> exact_start = {};
  /// Integration fails once this has expired, even within a step.
  Deadline deadline = {};

  StepClock make_step_clock() const;
};

}  // namespace reachflow
