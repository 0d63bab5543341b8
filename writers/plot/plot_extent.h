#pragma once

#include <array>
#include <optional>

#include "writers/plot/gnuplot.h"
#include "writers/plot/projection.h"

namespace reachflow {

/// The range of the plottable coordinates of a set of polygons, for each axis.
struct PlotExtent {
  std::array<std::optional<Interval>, 2> ranges = {};
  bool has_unplottable_coordinate = false;

  void extend_ranges(const Polygon& polygon) {
    for (const auto& point : polygon) {
      for (const int i : {0, 1}) {
        if (is_plottable(point.at(i))) {
          extend_range(i, point.at(i));
        } else {
          has_unplottable_coordinate = true;
        }
      }
    }
  }

  void extend_ranges(const PlotExtent& other) {
    for (const int i : {0, 1}) {
      if (other.ranges.at(i)) extend_range(i, *other.ranges.at(i));
    }
    has_unplottable_coordinate = has_unplottable_coordinate || other.has_unplottable_coordinate;
  }

  void extend_range(int axis, const Interval& range) {
    ranges.at(axis) = compute_hull(ranges.at(axis).value_or(range), range);
  }
};

}  // namespace reachflow
