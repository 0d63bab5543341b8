#pragma once

#include <vector>

#include "core/invariant/scale_estimate.h"
#include "core/polyhedra/polyhedral_automaton.h"
#include "core/polyhedra/template_directions.h"

namespace reachflow {

/// Selects template directions: the axes, the normals of the model's constraints, and the left
/// eigenvectors of its Jacobians. They are scaled so that each extent spans about `resolution`
/// integers. Any choice is sound.
std::vector<TemplateDirections::DirectionVector> select_directions(
    const PolyhedralAutomaton& polyhedral_automaton, const ScaleEstimate& scale_estimate,
    double resolution);

}  // namespace reachflow
