#pragma once

#include <optional>

#include "core/counterexample/counterexample.h"

namespace reachflow {

/// Solves the constraints of a linear model exactly, for a run that takes the jumps of `candidate`
/// and ends in the unsafe set. The states and durations of `candidate` are not used. Returns
/// nullopt if there is no such run or `deadline` expires.
std::optional<Counterexample> validate_path(const Model& model, const ExactRun& candidate,
                                            const Deadline& deadline);

}  // namespace reachflow
