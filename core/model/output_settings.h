#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace reachflow {

struct PlotSettings {
  enum class Format : std::uint8_t { Gnuplot, Matlab };
  enum class Shape : std::uint8_t { Interval, Octagon, Grid };

  Format format = Format::Gnuplot;
  Shape shape = Shape::Octagon;
  int grid_size = 1;
  std::array<int, 2> axes{};  ///< Variable indices, or `System::get_time_axis()`.
};

/// The files and console lines that an analysis writes.
struct OutputSettings {
  std::string name;  ///< The stem of the output files.
  PlotSettings plot;
  bool writes_plot = true;
  bool writes_flowpipes = true;
  bool writes_flow_maps = false;  ///< True if flowpipes are saved in Flow*'s linear format.
  bool prints_steps = false;
};

}  // namespace reachflow
