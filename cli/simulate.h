#pragma once

#include <optional>

#include "cli/options.h"
#include "cli/supervisor.h"
#include "core/model/model.h"
#include "parser/saved/counterexample_reader.h"

namespace reachflow {

/// Prints seeded random runs as CSV, or the run of `replay` if given. With `--image` it draws them
/// instead.
void run_simulation(const Model& model, const CommandLineOptions& options,
                    const std::optional<SavedCounterexample>& replay, Supervisor& supervisor);

}  // namespace reachflow
