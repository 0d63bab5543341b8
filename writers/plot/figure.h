#pragma once

#include <deque>
#include <map>
#include <span>
#include <vector>

#include "core/falsify/trajectory_sampler.h"
#include "core/hybrid/exploration_sink.h"
#include "writers/file_transaction.h"
#include "writers/plot/coverage_warnings.h"
#include "writers/plot/outlines.h"
#include "writers/plot/plot_extent.h"

namespace reachflow {

/// Collects sets and trajectories in one or more 2D projections, and renders them with gnuplot
/// together with the initial and unsafe sets of the model.
class Figure final : public ExplorationSink {
 public:
  /// `projected_model` has the variables of the segments, which may be a subset of those of
  /// `model`. Large data is spooled on the file system of `destination`.
  Figure(Model model, const Model& projected_model, std::span<const AxisPair> projections,
         const std::filesystem::path& destination);

  std::unique_ptr<NodeSink> open_node(const ReachTreeNodePtr& node) override;
  void add_cells(std::vector<StateCell> cells);
  /// Adds a warning to every panel if the sets of the analysis that `report` describes may omit
  /// runs.
  void add_coverage_warnings(const Report& report) {
    warnings_.merge(list_coverage_warnings(report));
  }
  void add_trajectory(const Trajectory& trajectory);
  void add_counterexample(const Trajectory& trajectory);

  /// Renders `panel_count` projections, starting at `first_panel`, as a grid in `image`. Throws
  /// WriteError.
  void render_image(std::size_t first_panel, std::size_t panel_count, StagedFile& image);

 private:
  class ProjectionSink;
  /// The gnuplot data sets that share a style.
  struct PlotLayer {
    Spool points;
    PlotExtent extent = {};
    /// The bounding boxes of the polygons with an unplottable coordinate, which are not in
    /// `points`.
    std::vector<Viewport> unbounded_boxes = {};
    /// The extent of each flowpipe or cell, used to detect those that are too small to be visible.
    std::vector<PlotExtent> part_extents = {};

    void add_polygon(const Polygon& polygon);
    void append_layer(PlotLayer&& part);
  };
  struct PlotPanel {
    AxisPair axes;
    PlotSettings plot;                      ///< Axes index the segments' variables.
    std::map<std::size_t, PlotLayer> sets;  ///< By color index.
    PlotLayer trajectories;
    PlotLayer counterexample;
    PlotLayer violation;
    PlotLayer termination_points;
  };

  PlotLayer make_layer() const { return {Spool(destination_)}; }
  PlotLayer& get_set_layer(PlotPanel& panel, ModeId mode);
  Polygon project_trajectory(const Trajectory& trajectory, AxisPair axes) const;
  Viewport compute_viewport(const PlotPanel& panel, const PlotLayer& initial,
                            std::array<bool, 2>& is_unbounded) const;
  void write_axes(const PlotPanel& panel, const Viewport& viewport,
                  std::array<bool, 2> is_unbounded, Spool& script) const;
  void write_panel(PlotPanel& panel, Spool& script);

  Model model_;
  std::filesystem::path destination_;
  std::deque<PlotPanel> panels_;
  std::vector<ModeId> modes_;  ///< The modes that have a dedicated color.
  std::vector<StateCell> cells_;
  CoverageWarnings warnings_;
};

}  // namespace reachflow
