// Writes a CSV table with the bounding box of each segment.
#include <fmt/core.h>

#include "core/model/model.h"
#include "core/numeric/decimal.h"
#include "writers/export_format.h"
#include "writers/node_sinks.h"
#include "writers/segment_writer.h"

namespace reachflow {
namespace {

constexpr std::array bounds_signatures{FileSignature{"mode,jumps,start,end,"}};

void append_bound_columns(std::string& row, const Interval& range) {
  const Interval outward = widen_interval_for_printing(range);
  for (const double endpoint : {outward.get_lower(), outward.get_upper()}) {
    row += ',';
    append_decimal(row, endpoint);
  }
}

class BoundsWriter final : public SegmentWriter {
 public:
  BoundsWriter(const Model& model, const std::filesystem::path& path)
      : system_(model.system), rows_(path) {}

  std::unique_ptr<NodeSink> open_node(const ReachTreeNodePtr& node) override {
    // No name needs quoting: the language allows no comma, quote or leading sign in one.
    const std::string prefix =
        fmt::format("{},{}", system_.automaton->get_mode(node->mode).name, node->jump_count);
    return make_spool_sink(rows_, [this, prefix](Spool& text, const FlowpipeSegment& segment) {
      append_row(text.get_buffer() += prefix, segment);
    });
  }

  void stage_file(const Report& /*report*/, FileTransaction& transaction) override {
    std::string header = "mode,jumps,start,end";
    for (int i = 0; i < system_.declared_count; ++i)
      header += fmt::format(",{0}_lo,{0}_hi", system_.variables[i]);
    transaction.add_file(rows_.get_destination()) << header << "\n" << rows_;
  }

 private:
  void append_row(std::string& row, const FlowpipeSegment& segment) const {
    const auto enclose_axis = [&](int axis) {
      return segment.states.enclose_linear_form(make_axis_form(axis));
    };
    append_bound_columns(row, intersect_enclosures(segment.get_elapsed_time(),
                                                   enclose_axis(system_.get_time_axis())));
    for (int i = 0; i < system_.declared_count; ++i) append_bound_columns(row, enclose_axis(i));
    row += '\n';
  }

  const System& system_;
  Spool rows_;
};

}  // namespace

constexpr ExportFormat bounds_format{.option = "--bounds",
                                     .help = "Write each segment's bounding box as CSV",
                                     .signatures = bounds_signatures,
                                     .make_writer = make_export_writer<BoundsWriter>};

}  // namespace reachflow
