#include "cli/output_sink.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cli/images.h"
#include "writers/counterexample_writer.h"
#include "writers/flow_map_writer.h"
#include "writers/flow_writer.h"
#include "writers/node_sinks.h"
#include "writers/plot/plot_writer.h"

namespace reachflow {

class OutputSink::LimitedNodeSink final : public NodeSink {
 public:
  LimitedNodeSink(const LimitedSink& owner, const ReachTreeNodePtr& node)
      : owner_(owner), sink_(owner.sink->open_node(node)) {}

  void add_segment(const FlowpipeSegment& segment) override {
    if (!owner_.limit->is_exceeded()) return sink_->add_segment(segment);
    if (owner_.on_exceeded) owner_.on_exceeded();
  }
  void close_node(const NodeSummary& end) override {
    if (!owner_.limit->is_exceeded()) sink_->close_node(end);
  }

 private:
  const LimitedSink& owner_;
  std::unique_ptr<NodeSink> sink_;
};

OutputSink::OutputSink(const Model& model, Model projected_model, const CommandLineOptions& options,
                       const CommandContext& context, const Configuration& configuration)
    : model_(model),
      projected_model_(std::move(projected_model)),
      options_(options),
      figure_(make_figure(model, projected_model_, options)) {
  const OutputSettings& output = model.output;
  // After a timeout the last files may be abandoned, so those named by options are added first.
  for (const auto& [format, path] : options.exports)
    add_writer(format->make_writer(projected_model_, path));
  if (output.writes_plot) {
    const std::filesystem::path path = get_default_file(FileKind::Plot, model.output, options).path;
    SizeLimit& limit = add_size_limit();
    add_writer(make_plot_writer(projected_model_, path, limit), &limit, path.string());
  }
  if (output.writes_flowpipes && !configuration.is_recheck)
    add_flow_writer(configuration, context.supervisor.get_output_deadline());
  if (output.writes_flowpipes &&
      (!configuration.is_recheck || model.specification.has_unsafe_set()))
    add_counterexample_writer(configuration);
  if (figure_) sinks_.push_back({figure_.get()});
  if (output.prints_steps && !options.json && !configuration.is_recheck) {
    SizeLimit& limit = add_size_limit();
    log_ = std::make_unique<StepLog>(projected_model_, context.is_terminal, limit);
    sinks_.push_back({log_.get(), &limit, "the end of the `print on` lines"});
  }
}

SizeLimit& OutputSink::add_size_limit() {
  return limits_.emplace_back(static_cast<std::uint64_t>(options_.max_file_megabytes * 1e6));
}

void OutputSink::add_writer(std::unique_ptr<SegmentWriter> writer, const SizeLimit* limit,
                            std::string description) {
  sinks_.push_back({writer.get(), limit, std::move(description)});
  writers_.push_back(std::move(writer));
}

void OutputSink::add_flow_writer(const Configuration& configuration, const Deadline& deadline) {
  const std::filesystem::path path = get_default_file(FileKind::Flow, model_.output, options_).path;
  SizeLimit& limit = add_size_limit();
  if (configuration.is_flow_file_too_large) limit.mark_limit_exceeded();
  add_writer(model_.output.writes_flow_maps ? make_flow_map_writer(model_, path, limit, deadline)
                                            : make_flow_writer(model_, path, limit),
             &limit, path.string());
  sinks_.back().on_exceeded = configuration.on_flow_file_too_large;
}

void OutputSink::add_counterexample_writer(const Configuration& configuration) {
  const std::filesystem::path path =
      get_default_file(FileKind::Counterexample, model_.output, options_).path;
  SizeLimit& limit = add_size_limit();
  if (configuration.is_flow_file_too_large) {
    // The projected analysis does not compute the full-dimensional sets of this file.
    limit.mark_limit_exceeded();
    skipped_segments_limit_ = &limit;
  }
  // A `.flow` file has no dynamics, so a recheck cannot validate the run again.
  std::string earlier_run =
      configuration.is_recheck ? read_after_signature(path, recorded_run_signature) : "";
  if (!earlier_run.empty())
    notes_.push_back(fmt::format("{} keeps the counterexample that an earlier analysis validated",
                                 path.string()));
  add_writer(make_counterexample_writer(model_, path, limit, std::move(earlier_run)), &limit,
             "the segments of " + path.string());
}

std::unique_ptr<NodeSink> OutputSink::open_node(const ReachTreeNodePtr& node) {
  auto node_sinks = std::make_unique<BroadcastSink>();
  for (const LimitedSink& entry : sinks_) {
    node_sinks->attach_sink(entry.limit != nullptr ? std::make_unique<LimitedNodeSink>(entry, node)
                                                   : entry.sink->open_node(node));
  }
  return node_sinks;
}

bool OutputSink::is_safety_status_required() const {
  return std::ranges::any_of(sinks_, &ExplorationSink::is_safety_status_required,
                             &LimitedSink::sink);
}

void OutputSink::print_steps() const {
  if (log_) log_->print_lines();
}

std::unique_ptr<Figure> OutputSink::take_figure(const Report& report) {
  if (figure_) figure_->add_coverage_warnings(report);
  return std::move(figure_);
}

void OutputSink::stage_files(FileTransaction& transaction, Report& report) {
  // Flow*'s clients expect these even when they stay empty, but no result depends on them.
  for (const char* const directory : {"outputs", "images"}) {
    std::error_code ignored_error;
    std::filesystem::create_directories(options_.output_directory / directory, ignored_error);
  }
  // If the verdict is SAFE, no segment is unsafe or undecided, so none was skipped.
  if (skipped_segments_limit_ != nullptr && (!report.verdict || report.verdict == Verdict::Safe))
    skipped_segments_limit_->reset_count();
  for (const auto& writer : writers_) {
    writer->stage_file(report, transaction);
    if (auto note = writer->explain_missing_file(report)) report.notes.push_back(std::move(*note));
  }
  report.notes.append_range(notes_);
  std::vector<std::string_view> omitted;
  for (const LimitedSink& entry : sinks_) {
    if (entry.limit != nullptr && entry.limit->is_exceeded()) omitted.push_back(entry.description);
  }
  if (!omitted.empty())
    report.notes.push_back(
        fmt::format("output above the limit of {:g} MB per file was not written: {}; to get it, "
                    "raise the limit "
                    "with --max-file-size MB",
                    options_.max_file_megabytes, fmt::join(omitted, ", ")));
}

}  // namespace reachflow
