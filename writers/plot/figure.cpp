#include "writers/plot/figure.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/support/precondition.h"
#include "writers/plot/gnuplot.h"

namespace reachflow {
namespace {

constexpr double slices_per_horizon = 400;
constexpr int max_slice_count = 8;
constexpr int max_sliced_dimension = 16;
/// A set smaller than this fraction of the viewport, about two pixels, is drawn as a point.
constexpr double min_visible_fraction = 1.0 / 400;

/// Distinguishable with color vision deficiencies, and distinct from the red of the unsafe set. The
/// last color is shared by all remaining modes.
constexpr std::array<std::string_view, 8> palette{"#0072b2", "#e69f00", "#009e73", "#aa4499",
                                                  "#56b4e9", "#999933", "#332288", "#999999"};

/// Blends `color` with 50% white. The result is opaque, so overlapping segments show no borders.
std::string lighten_color(std::string_view color) {
  const unsigned long value = std::stoul(std::string(color.substr(1)), nullptr, 16);
  return fmt::format("#{:06x}", (value >> 1U & 0x7F7F7FU) + 0x808080U);
}

/// Collects data blocks and the `plot` command that draws them. Titles are names from a model,
/// which contain no quotes.
class PanelScript {
 public:
  explicit PanelScript(Spool& script) : script_(script) {}

  /// Draws `points` once per style. Only the first style gets `title`.
  void add_data_block(Spool points, std::string_view title,
                      std::initializer_list<std::string> styles) {
    if (points.is_empty()) return;
    const std::string name = fmt::format("$data{}", plots_.size());
    script_.get_buffer() += name + " << END\n";
    script_.append_spool(std::move(points));
    script_.get_buffer() += "END\n";
    for (const std::string& style : styles)
      plots_.push_back(fmt::format("{} title '{}' with {}", name, std::exchange(title, ""), style));
  }

  void write_plot_command() {
    script_.get_buffer() += fmt::format(
        "plot {}\n", plots_.empty() ? "NaN notitle" : fmt::format("{}", fmt::join(plots_, ", ")));
  }

 private:
  Spool& script_;
  std::vector<std::string> plots_;
};

std::string format_fill_style(std::string_view color) {
  return fmt::format("filledcurves closed fillstyle solid border fillcolor rgb '{}'", color);
}
std::string format_line_style(std::string_view color, double width) {
  return fmt::format("lines linewidth {} linecolor rgb '{}'", width, color);
}
std::string format_point_style(std::string_view color, double size) {
  return fmt::format("points pointtype 7 pointsize {} linecolor rgb '{}'", size, color);
}

/// True if `extent` spans less than `fraction` of `viewport` along both axes.
bool is_smaller_than_fraction(const PlotExtent& extent, const Viewport& viewport, double fraction) {
  return std::ranges::equal(extent.ranges, viewport,
                            [&](const auto& range, const Interval& limits) {
                              return range && range->get_width() < fraction * limits.get_width();
                            });
}

/// Returns the bounding box of `polygon`. A NaN coordinate makes the range of its axis unbounded.
Viewport enclose_polygon(const Polygon& polygon) {
  const auto enclose_range = [&](int i) {
    double lo = infinity;
    double hi = -infinity;
    for (const auto& point : polygon) {
      if (std::isnan(point.at(i))) return Interval::make_entire_line();
      lo = std::min(lo, point.at(i));
      hi = std::max(hi, point.at(i));
    }
    return Interval(lo, hi);
  };
  return {enclose_range(0), enclose_range(1)};
}

}  // namespace

void Figure::PlotLayer::add_polygon(const Polygon& polygon) {
  if (polygon.empty()) return;
  PlotExtent polygon_extent;
  polygon_extent.extend_ranges(polygon);
  extent.extend_ranges(polygon_extent);
  if (polygon_extent.has_unplottable_coordinate) {
    unbounded_boxes.push_back(enclose_polygon(polygon));
  } else {
    append_gnuplot_polygon(points.get_buffer(), polygon);
  }
}

void Figure::PlotLayer::append_layer(PlotLayer&& part) {
  points.append_spool(std::move(part.points));
  extent.extend_ranges(part.extent);
  unbounded_boxes.append_range(part.unbounded_boxes);
  part_extents.push_back(part.extent);
}

class Figure::ProjectionSink final : public NodeSink {
 public:
  ProjectionSink(Figure& figure, ModeId mode) : figure_(figure), mode_(mode) {
    while (layers_.size() < figure.panels_.size()) layers_.push_back(figure.make_layer());
  }

  /// A long step is split into time slices, because one convex polygon encloses a curved set
  /// poorly.
  void add_segment(const FlowpipeSegment& segment) override {
    const Model& model = figure_.model_;
    const double horizon_fraction =
        segment.local_time.get_width() / model.specification.bounds.get_horizon().get_d();
    const bool may_slice = model.system.get_dimension() <= max_sliced_dimension &&
                           !model.system.is_discrete() &&
                           model.output.plot.shape != PlotSettings::Shape::Grid;
    const int slice_count =
        may_slice && horizon_fraction <= 1
            ? std::min(max_slice_count, static_cast<int>(horizon_fraction * slices_per_horizon))
            : 1;
    if (slice_count <= 1) return add_polygons(segment.states);
    const ConstrainedImageSet& set = segment.states.get_image_set();
    for (int i = 0; i < slice_count; ++i) {
      ConstrainedImageSet slice = set.restrict_to_subdomain(
          Subdomain(set.get_basis()->get_variable_count()).make_slice(0, i, slice_count));
      if (slice.intersect_constraints({}))
        add_polygons(ImageSetEnclosure(std::move(slice), WitnessGuarantee::None));
    }
  }

  void close_node(const NodeSummary& /*summary*/) override {
    for (std::size_t p = 0; p < layers_.size(); ++p)
      figure_.get_set_layer(figure_.panels_[p], mode_).append_layer(std::move(layers_[p]));
  }

 private:
  void add_polygons(const Enclosure& states) {
    for (std::size_t p = 0; p < layers_.size(); ++p) {
      for (const Polygon& polygon : project_set_to_polygons(states, figure_.panels_[p].plot))
        layers_[p].add_polygon(polygon);
    }
  }

  Figure& figure_;
  ModeId mode_;
  std::vector<PlotLayer> layers_;  ///< By panel.
};

Figure::Figure(Model model, const Model& projected_model, std::span<const AxisPair> projections,
               const std::filesystem::path& destination)
    : model_(std::move(model)), destination_(destination) {
  for (const AxisPair& axes : projections) {
    PlotSettings plot = model_.output.plot;
    if (plot.shape == PlotSettings::Shape::Interval) plot.shape = PlotSettings::Shape::Octagon;
    for (const int i : {0, 1}) {
      plot.axes.at(i) =
          axes.at(i) == model_.system.get_time_axis()
              ? projected_model.system.get_time_axis()
              : static_cast<int>(std::ranges::find(projected_model.system.variables,
                                                   model_.system.variables[axes.at(i)]) -
                                 projected_model.system.variables.begin());
    }
    panels_.push_back({axes, plot, {}, make_layer(), make_layer(), make_layer(), make_layer()});
  }
}

std::unique_ptr<NodeSink> Figure::open_node(const ReachTreeNodePtr& node) {
  return std::make_unique<ProjectionSink>(*this, node->mode);
}

void Figure::add_cells(std::vector<StateCell> cells) { cells_ = std::move(cells); }

Figure::PlotLayer& Figure::get_set_layer(PlotPanel& panel, ModeId mode) {
  const auto color = static_cast<std::size_t>(std::ranges::find(modes_, mode) - modes_.begin());
  if (color == modes_.size() && color + 1 < palette.size()) modes_.push_back(mode);
  return panel.sets.try_emplace(color, make_layer()).first->second;
}

Polygon Figure::project_trajectory(const Trajectory& trajectory, AxisPair axes) const {
  Polygon points;
  for (const TrajectorySample& sample : trajectory.samples) {
    const auto get_coordinate = [&](int axis) {
      return axis == model_.system.get_time_axis() ? sample.time : sample.state[axis];
    };
    points.push_back({get_coordinate(axes[0]), get_coordinate(axes[1])});
  }
  return points;
}

void Figure::add_trajectory(const Trajectory& trajectory) {
  for (PlotPanel& panel : panels_) {
    const Polygon points = project_trajectory(trajectory, panel.axes);
    panel.trajectories.add_polygon(points);
    if (trajectory.termination != TerminationReason::Completed)
      panel.termination_points.add_polygon({points.back()});
  }
}

void Figure::add_counterexample(const Trajectory& trajectory) {
  for (PlotPanel& panel : panels_) {
    const Polygon points = project_trajectory(trajectory, panel.axes);
    panel.counterexample.add_polygon(points);
    if (!points.empty()) panel.violation.add_polygon({points.back()});
  }
}

/// Sets `is_unbounded` for an axis along which no cell has a finite bound and no trajectory
/// determines a scale.
Viewport Figure::compute_viewport(const PlotPanel& panel, const PlotLayer& initial,
                                  std::array<bool, 2>& is_unbounded) const {
  Viewport viewport;
  for (const int i : {0, 1}) {
    std::optional<Interval> range;
    const auto extend_range = [&](const std::optional<Interval>& other) {
      if (other && is_plottable(other->get_magnitude()))
        range = compute_hull(range.value_or(*other), *other);
    };
    for (const auto& [color, sets] : panel.sets) extend_range(sets.extent.ranges.at(i));
    extend_range(panel.trajectories.extent.ranges.at(i));
    extend_range(panel.counterexample.extent.ranges.at(i));
    for (const StateCell& cell : cells_) {
      if (panel.axes.at(i) == model_.system.get_time_axis()) break;
      extend_range(cell.box[panel.axes.at(i)].get_lower());
      extend_range(cell.box[panel.axes.at(i)].get_upper());
    }
    is_unbounded.at(i) = !range && !cells_.empty();
    extend_range(initial.extent.ranges.at(i));
    viewport.at(i) = range.value_or(0);
    if (viewport.at(i).get_width() <= 1e-9 * viewport.at(i).get_magnitude() + 1e-100)
      viewport.at(i) += make_symmetric_interval(viewport.at(i).get_magnitude() / 10 + 0.5);
  }
  viewport = extend_to_unsafe_boundary(model_, panel.axes, viewport);
  for (Interval& range : viewport) range += make_symmetric_interval(range.get_width() / 20);
  return viewport;
}

void Figure::write_axes(const PlotPanel& panel, const Viewport& viewport,
                        std::array<bool, 2> is_unbounded, Spool& script) const {
  CoverageWarnings warnings = warnings_;
  for (const auto& [color, sets] : panel.sets) {
    if (sets.extent.has_unplottable_coordinate) warnings.emplace(unbounded_enclosure_warning);
  }
  script.get_buffer() += fmt::format("unset title{}\n", format_title_command(warnings));
  for (const int i : {0, 1}) {
    const char axis = i == 0 ? 'x' : 'y';
    script.get_buffer() += fmt::format(
        "set {0}range [{1}:{2}]\nset format {0} '%g'; set {0}tics norotate autojustify{3}\n"
        "set {0}label '{4}{5}'\n",
        axis, viewport.at(i).get_lower(), viewport.at(i).get_upper(),
        is_unbounded.at(i) ? fmt::format("; unset {}tics", axis)
                           : format_tick_commands(axis, viewport.at(i)),
        is_unbounded.at(i) ? "any " : "", model_.system.get_axis_name(panel.axes.at(i)));
  }
}

void Figure::write_panel(PlotPanel& panel, Spool& script) {
  PlotLayer initial = make_layer();
  for (const Polygon& outline : compute_initial_outlines(model_, panel.axes))
    initial.add_polygon(outline);
  std::array<bool, 2> is_unbounded{};
  const Viewport viewport = compute_viewport(panel, initial, is_unbounded);
  for (const StateCell& cell : cells_) {
    PlotLayer outline = make_layer();
    outline.add_polygon(compute_cell_outline(cell, panel.axes, viewport));
    get_set_layer(panel, cell.mode).append_layer(std::move(outline));
  }
  PlotLayer unsafe = make_layer();
  for (const Polygon& outline : compute_unsafe_outlines(model_, panel.axes, viewport))
    unsafe.add_polygon(outline);
  write_axes(panel, viewport, is_unbounded, script);

  PanelScript plots(script);
  plots.add_data_block(
      std::move(unsafe.points),
      is_unsafe_set_projected(model_, panel.axes) ? "unsafe (projected)" : "unsafe",
      {format_fill_style("#f8d3d0")});
  for (auto& [color, sets] : panel.sets) {
    const bool has_modes = model_.system.is_hybrid();
    const std::string title = !has_modes ? "reachable"
                              : color < modes_.size()
                                  ? model_.system.automaton->get_mode(modes_[color]).name
                                  : "other modes";
    for (const Viewport& box : sets.unbounded_boxes)
      append_gnuplot_polygon(sets.points.get_buffer(), clamp_box_to_viewport(box, viewport));
    plots.add_data_block(std::move(sets.points), title,
                         {format_fill_style(lighten_color(palette.at(color))),
                          format_line_style(palette.at(color), 0.4)});
    PlotLayer centers = make_layer();
    for (const PlotExtent& part : sets.part_extents) {
      if (is_smaller_than_fraction(part, viewport, min_visible_fraction))
        centers.add_polygon({{part.ranges[0]->get_midpoint(), part.ranges[1]->get_midpoint()}});
    }
    plots.add_data_block(std::move(centers.points), "",
                         {format_point_style(palette.at(color), 0.35)});
  }
  const auto format_trajectory_style = [&](std::string_view color, double width) {
    return model_.system.is_discrete() ? format_point_style(color, width / 3)
                                       : format_line_style(color, width);
  };
  plots.add_data_block(std::move(panel.trajectories.points), "simulated",
                       {format_trajectory_style("#404040", 0.8)});
  plots.add_data_block(std::move(panel.termination_points.points), "ended early",
                       {"points pointtype 2 pointsize 1.2 linewidth 2 linecolor rgb '#404040'"});
  plots.add_data_block(
      std::move(initial.points), "initial",
      {is_smaller_than_fraction(initial.extent, viewport, 0.01) ? format_point_style("black", 1)
                                                                : format_line_style("black", 2.5)});
  plots.add_data_block(std::move(panel.counterexample.points), "counterexample",
                       {format_trajectory_style("#cc0000", 2.2)});
  plots.add_data_block(std::move(panel.violation.points), "", {format_point_style("#cc0000", 1.2)});
  plots.write_plot_command();
}

void Figure::render_image(std::size_t first_panel, std::size_t panel_count, StagedFile& image) {
  REACHFLOW_EXPECTS(panel_count > 0 && first_panel + panel_count <= panels_.size());
  const auto column_count = static_cast<int>(std::ceil(std::sqrt(panel_count)));
  const int row_count = (static_cast<int>(panel_count) + column_count - 1) / column_count;
  Spool script(destination_);
  script.get_buffer() = format_terminal_command(image.get_path(), column_count, row_count) +
                        fmt::format(
                            "set grid front linecolor rgb '#c0000000'\nset key above Left reverse "
                            "samplen 1.5\nset multiplot layout {},{}\n",
                            row_count, column_count);
  for (std::size_t p = first_panel; p < first_panel + panel_count; ++p)
    write_panel(panels_[p], script);
  script.get_buffer() += "unset multiplot\n";
  run_gnuplot(script, image);
}

}  // namespace reachflow
