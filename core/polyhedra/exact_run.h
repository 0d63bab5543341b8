#pragma once

#include <optional>
#include <span>

#include "core/model/run.h"
#include "core/model/specification.h"
#include "core/model/system.h"
#include "core/support/random_generator.h"

namespace reachflow {

/// Returns a run in rational numbers that starts in `initial_set`, takes `jumps` and ends in the
/// unsafe set. Returns nullopt if there is none, or if the model is not linear along that path.
std::optional<ExactRun> find_exact_run(const System& system, const Specification& specification,
                                       std::size_t initial_set, std::span<const Jump* const> jumps);

/// Returns a run of a linear model along randomly chosen jumps, or nullopt if none is found.
std::optional<ExactRun> sample_exact_run(const System& system, const Specification& specification,
                                         RandomGenerator& random);

}  // namespace reachflow
