#include "writers/counterexample_writer.h"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "core/numeric/decimal.h"
#include "writers/flowstar_format.h"
#include "writers/json_writer.h"
#include "writers/node_sinks.h"

namespace reachflow {
namespace {

/// Each flowpipe prints its computation path, so unlimited paths would grow quadratically with the
/// number of jumps.
constexpr std::size_t max_path_jump_count = 200;

/// Formats the segments of one flowpipe whose safety classification equals `safety`.
class CounterexampleSectionSink final : public NodeSink {
 public:
  CounterexampleSectionSink(const Model& model, ReachTreeNodePtr node, SafetyStatus safety,
                            Spool& section)
      : model_(model),
        node_(std::move(node)),
        safety_(safety),
        section_(section),
        text_(section.make_fragment()) {}

  void add_segment(const FlowpipeSegment& segment) override {
    if (segment.safety != safety_) return;
    std::string& text = text_.get_buffer();
    if (!printer_) {
      printer_.emplace(model_);
      text += model_.system.has_modes()
                  ? model_.system.automaton->get_mode(node_->mode).name + "\n{\n"
                  : "{\n";
    }
    text += "starting time ";
    append_decimal(text, segment.local_time.get_lower());
    text += '\n';
    printer_->append_block(text, segment);
    text += "}\n\n";
  }

  void close_node(const NodeSummary& /*summary*/) override {
    if (!printer_) return;
    if (model_.system.has_modes())
      text_.get_buffer() +=
          fmt::format("computation path: {}\n",
                      format_computation_path(model_.system, *node_, max_path_jump_count));
    text_.get_buffer() += "}\n\n";
    section_.append_spool(std::move(text_));
  }

 private:
  const Model& model_;
  ReachTreeNodePtr node_;
  SafetyStatus safety_;
  Spool& section_;
  Spool text_;
  std::optional<TaylorModelPrinter> printer_;
};

class CounterexampleWriter final : public SegmentWriter {
 public:
  CounterexampleWriter(const Model& model, const std::filesystem::path& path, SizeLimit& limit,
                       std::string previous_run_json)
      : model_(model),
        limit_(limit),
        previous_run_json_(std::move(previous_run_json)),
        unsafe_section_(path, &limit),
        unknown_section_(path, &limit) {}

  std::unique_ptr<NodeSink> open_node(const ReachTreeNodePtr& node) override {
    auto sections = std::make_unique<BroadcastSink>();
    sections->attach_sink(std::make_unique<CounterexampleSectionSink>(
        model_, node, SafetyStatus::Unsafe, unsafe_section_));
    sections->attach_sink(std::make_unique<CounterexampleSectionSink>(
        model_, node, SafetyStatus::Unknown, unknown_section_));
    return sections;
  }

  bool is_safety_status_required() const override { return true; }

  void stage_file(const Report& report, FileTransaction& transaction) override {
    if (!limit_.is_exceeded()) {
      StagedFile& file = transaction.add_file(unsafe_section_.get_destination());
      file << "Unsafe flowpipes:\n\n"
           << unsafe_section_ << "Unknown flowpipes:\n\n"
           << unknown_section_;
      append_run(report, file);
      if (!file.is_abandoned()) return;
    }
    const std::string_view omission_notice =
        limit_.is_exceeded() ? "Omitted: the file would exceed its size limit.\n\n"
                             : "Omitted: a timeout or a signal interrupted the output.\n\n";
    StagedFile& file = transaction.add_file(unsafe_section_.get_destination());
    file << "Unsafe flowpipes:\n\n"
         << omission_notice << "Unknown flowpipes:\n\n"
         << omission_notice;
    append_run(report, file);
  }

 private:
  void append_run(const Report& report, StagedFile& file) const {
    if (report.counterexample && !report.counterexample->segments.empty()) {
      file << recorded_run_signature.marker << "\n\n"
           << format_counterexample_json(model_.system, *report.counterexample);
    } else if (!previous_run_json_.empty()) {
      file << recorded_run_signature.marker << "\n\n" << previous_run_json_;
    } else if (report.counterexample || !unknown_section_.is_empty() || limit_.is_exceeded()) {
      file << missing_run_signature.marker << "\n";
    }
  }

  const Model& model_;
  const SizeLimit& limit_;
  std::string previous_run_json_;
  Spool unsafe_section_;
  Spool unknown_section_;
};

}  // namespace

std::unique_ptr<SegmentWriter> make_counterexample_writer(const Model& model,
                                                          const std::filesystem::path& path,
                                                          SizeLimit& limit,
                                                          std::string previous_run_json) {
  return std::make_unique<CounterexampleWriter>(model, path, limit, std::move(previous_run_json));
}

}  // namespace reachflow
