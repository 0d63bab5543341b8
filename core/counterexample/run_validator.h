#pragma once

#include <optional>

#include "core/counterexample/counterexample.h"
#include "core/model/model.h"
#include "core/support/deadline.h"

namespace reachflow {

/// Proves by validated integration that a run close to the candidate `run` exists: it starts in the
/// initial set, satisfies every invariant and the guard of each jump, and ends in the unsafe set
/// within the horizon and the jump bound. No part of `run` is trusted. docs/verify.md has the
/// argument.
std::optional<Counterexample> validate_run(const Model& model, Run run, const Deadline& deadline);

}  // namespace reachflow
