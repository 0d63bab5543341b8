// The sets of a model as polygons in the plane of two axes. They are for visualization only, and
// are not validated.
#pragma once

#include <array>
#include <vector>

#include "core/certificate/certificate.h"
#include "core/model/model.h"
#include "writers/plot/projection.h"

namespace reachflow {

using AxisPair = std::array<int, 2>;
/// A bounded rectangle in that plane.
using Viewport = std::array<Interval, 2>;

std::vector<Polygon> compute_initial_outlines(const Model& model, AxisPair axes);

/// Returns `viewport`, extended to the nearest part of each unsafe region that is within one
/// viewport width of it.
Viewport extend_to_unsafe_boundary(const Model& model, AxisPair axes, Viewport viewport);
/// Returns rectangles that cover the projection of the unsafe set within `viewport`, for all modes
/// and all values of the other variables. Regions with no constraint on `axes` alone are omitted.
std::vector<Polygon> compute_unsafe_outlines(const Model& model, AxisPair axes,
                                             const Viewport& viewport);
/// True if the unsafe set depends on modes or on variables other than `axes`, so that its outlines
/// over-approximate it.
bool is_unsafe_set_projected(const Model& model, AxisPair axes);

/// Returns the rectangle `box` with its bounds clamped to `viewport`.
Polygon clamp_box_to_viewport(const Viewport& box, const Viewport& viewport);

/// Returns the projection of `cell`, clipped to `viewport`. Empty if they do not intersect.
Polygon compute_cell_outline(const StateCell& cell, AxisPair axes, const Viewport& viewport);

}  // namespace reachflow
