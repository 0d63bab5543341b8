// Partitions the modes whose derivatives depend on the state into tiles. Any partition is sound.
#pragma once

#include <optional>

#include "core/invariant/paving.h"
#include "core/invariant/scale_estimate.h"
#include "core/polyhedra/polyhedral_automaton.h"
#include "core/support/lazy.h"

namespace reachflow {

/// Returns a paving for a FixpointIteration. `scale_estimate` is evaluated only if some mode needs
/// it. Both arguments must outlive the result.
Paving make_hybridization_paving(PolyhedralAutomaton& automaton,
                                 const LazyValue<ScaleEstimate>& scale_estimate);

/// Bisects `tile` along the axis that minimizes the widths of the derivatives. Returns false if no
/// axis can be bisected.
bool split_tile_by_derivative_width(PolyhedralAutomaton& automaton,
                                    const ScaleEstimate& scale_estimate, Paving& paving,
                                    Paving::TileId tile);

}  // namespace reachflow
