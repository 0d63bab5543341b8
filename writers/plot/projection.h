#pragma once

#include <array>
#include <vector>

#include "core/model/output_settings.h"
#include "core/sets/enclosure.h"

namespace reachflow {

/// A closed convex polygon: the last vertex equals the first. It still encloses its set when the
/// coordinates are printed in their shortest decimal form.
using Polygon = std::vector<std::array<double, 2>>;

/// Returns `x` × `y`, counter-clockwise from the lower left.
Polygon make_rectangle(const Interval& x, const Interval& y);

/// Returns polygons whose union contains the projection of `states` onto `plot.axes`.
std::vector<Polygon> project_set_to_polygons(const Enclosure& states, const PlotSettings& plot);

}  // namespace reachflow
