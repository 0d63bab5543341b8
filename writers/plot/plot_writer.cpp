#include "writers/plot/plot_writer.h"

#include <fmt/format.h>

#include <mutex>
#include <utility>

#include "core/numeric/decimal.h"
#include "writers/node_sinks.h"
#include "writers/plot/gnuplot.h"
#include "writers/plot/plot_extent.h"
#include "writers/plot/projection.h"

namespace reachflow {
namespace {

/// Escapes `text` for a single-quoted string, in which gnuplot performs no command substitution.
std::string escape_single_quotes(std::string_view text) {
  std::string result;
  for (const char c : text) result.append(c == '\'' ? 2 : 1, c);
  return result;
}

void append_matlab_polygon(std::string& text, const Polygon& polygon, SafetyStatus safety) {
  constexpr std::array<std::string_view, 3> colors{"0 0.4 0", "0 0 1", "1 0 0"};
  text += "plot( ";
  for (const std::size_t axis : {0, 1}) {
    for (const auto& vertex : polygon) {
      text += &vertex == &polygon.front() ? '[' : ',';
      append_decimal(text, vertex[axis]);
    }
    text += "] , ";
  }
  text +=
      fmt::format("'color' , [{}]);\nhold on;\nclear;\n", colors[static_cast<std::size_t>(safety)]);
}

class PlotWriter final : public SegmentWriter {
 public:
  PlotWriter(const Model& model, const std::filesystem::path& path, SizeLimit& limit)
      : model_(model),
        limit_(limit),
        plot_(model.output.plot),
        path_(path),
        polygons_(path_, &limit) {}

  std::unique_ptr<NodeSink> open_node(const ReachTreeNodePtr& /*node*/) override {
    return make_spool_sink(polygons_, [this](Spool& text, const FlowpipeSegment& segment) {
      PlotExtent extent;
      for (const Polygon& polygon : project_set_to_polygons(segment.states, plot_)) {
        extent.extend_ranges(polygon);
        if (plot_.format == PlotSettings::Format::Gnuplot) {
          append_gnuplot_polygon(text.get_buffer(), polygon);
        } else {
          append_matlab_polygon(text.get_buffer(), polygon, segment.safety);
        }
      }
      const std::scoped_lock lock(extent_mutex_);
      extent_.extend_ranges(extent);
    });
  }

  bool is_safety_status_required() const override {
    return plot_.format == PlotSettings::Format::Matlab;
  }

  void stage_file(const Report& report, FileTransaction& transaction) override {
    if (limit_.is_exceeded()) return;
    CoverageWarnings warnings = list_coverage_warnings(report);
    if (extent_.has_unplottable_coordinate) warnings.emplace(unbounded_enclosure_warning);
    StagedFile& file = transaction.add_file(path_);
    if (plot_.format == PlotSettings::Format::Matlab) {
      file << polygons_;
      if (!warnings.empty()) file << fmt::format("title({{'{}'}});\n", fmt::join(warnings, "', '"));
      return;
    }
    // Flow*'s clients skip exactly ten header lines, so additional commands are appended to those
    // lines. Variable names contain no character that triggers command substitution.
    file << fmt::format(
                "set terminal postscript enhanced color\n"
                "set output './images/{}.eps'\n"
                "set style line 1 linecolor rgb \"blue\"\n"
                "set autoscale\n"
                "unset label{}\n"
                "set xtic auto{}\n"
                "set ytic auto{}\n"
                "set xlabel \"{}\"\n"
                "set ylabel \"{}\"\n"
                "plot '-' notitle with lines ls 1\n",
                escape_single_quotes(model_.output.name), format_title_command(warnings),
                format_tick_commands('x', extent_.ranges[0].value_or(0)),
                format_tick_commands('y', extent_.ranges[1].value_or(0)),
                model_.system.get_axis_name(plot_.axes[0]),
                model_.system.get_axis_name(plot_.axes[1]))
         << polygons_ << "e\n";
  }

 private:
  const Model& model_;
  const SizeLimit& limit_;
  PlotSettings plot_;
  std::filesystem::path path_;
  Spool polygons_;
  std::mutex extent_mutex_;  ///< Flowpipes add segments concurrently.
  PlotExtent extent_;
};

}  // namespace

std::unique_ptr<SegmentWriter> make_plot_writer(const Model& model,
                                                const std::filesystem::path& path,
                                                SizeLimit& limit) {
  return std::make_unique<PlotWriter>(model, path, limit);
}

}  // namespace reachflow
