// Transforms that change where the runs of a model start, or how long they last.
#pragma once

#include <vector>

#include "core/model/model.h"

namespace reachflow {

/// Returns `model` with other initial sets. The result shares the modes constructed so far.
Model replace_initial_sets(Model model, std::vector<InitialSet> initial_sets);
Model replace_initial_sets(Model model, InitialSet initial_set);

/// Returns `model` with `horizon` as its bound on total time.
Model replace_horizon(Model model, double horizon);

}  // namespace reachflow
