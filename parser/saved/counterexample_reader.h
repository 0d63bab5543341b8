#pragma once

#include <vector>

#include "core/model/model.h"
#include "core/model/run.h"
#include "parser/source.h"

namespace reachflow {

inline constexpr const char* replay_hint =
    "use the same model and --par, --set and --init options as for the verification";

struct SavedCounterexample {
  RecordedRun run;
  /// The final values of the declared variables. Empty if the file is already known to match the
  /// dynamics of the model.
  Box expected_state;
};

/// Reads a `.counterexample` file or the output of `--json`. Throws InputError unless `source`
/// contains a counterexample that matches `model`.
SavedCounterexample read_counterexample(const Source& source, const Model& model);

}  // namespace reachflow
