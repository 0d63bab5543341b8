#pragma once

#include "core/numeric/polyhedron.h"

namespace reachflow {

/// Returns a superset of `previous` ∪ `added`, as the next set of a chain that has grown
/// `growth_count` times. The first steps are convex hulls; the next ones keep the directions of
/// `previous` and the axes; the last ones drop unstable constraints. So every chain is finite.
Polyhedron widen_polyhedron(const Polyhedron& previous, const Polyhedron& added, int growth_count);

}  // namespace reachflow
