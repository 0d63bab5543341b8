#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/step_log.h"
#include "writers/plot/figure.h"
#include "writers/segment_writer.h"

namespace reachflow {

/// Forwards one stream of segments to all requested writers, the figure and the step log.
class OutputSink final : public ExplorationSink {
 public:
  struct Configuration {
    /// True if the segments are read from a `.flow` file, which is then not rewritten.
    bool is_recheck = false;
    /// True if an earlier analysis has shown that the `.flow` file exceeds its size limit.
    bool is_flow_file_too_large = false;
    /// Called from any thread once the `.flow` file exceeds its size limit. It may throw.
    std::function<void()> on_flow_file_too_large = {};
  };

  /// `projected_model` declares the variables of the segments, which may be a subset of those of
  /// `model`. All other arguments must outlive this object.
  OutputSink(const Model& model, Model projected_model, const CommandLineOptions& options,
             const CommandContext& context, const Configuration& configuration);

  bool is_empty() const { return sinks_.empty(); }

  std::unique_ptr<NodeSink> open_node(const ReachTreeNodePtr& node) override;
  bool is_safety_status_required() const override;

  /// Stages the files in `transaction`, and adds a note to `report` for each omitted output.
  void stage_files(FileTransaction& transaction, Report& report);
  void print_steps() const;
  /// Null without --image. The figure has a warning if the analysis of `report` may have omitted
  /// runs.
  std::unique_ptr<Figure> take_figure(const Report& report);

 private:
  /// A sink that receives segments until `limit` is exceeded.
  struct LimitedSink {
    ExplorationSink* sink;
    const SizeLimit* limit = nullptr;
    std::string description = {};
    std::function<void()> on_exceeded = {};
  };
  class LimitedNodeSink;

  SizeLimit& add_size_limit();
  void add_writer(std::unique_ptr<SegmentWriter> writer, const SizeLimit* limit = nullptr,
                  std::string description = {});
  void add_flow_writer(const Configuration& configuration, const Deadline& deadline);
  void add_counterexample_writer(const Configuration& configuration);

  const Model& model_;
  Model projected_model_;
  const CommandLineOptions& options_;
  std::deque<SizeLimit> limits_;
  /// The limit of a counterexample file that receives no segments.
  SizeLimit* skipped_segments_limit_ = nullptr;
  std::vector<std::unique_ptr<SegmentWriter>> writers_;
  std::unique_ptr<Figure> figure_;
  std::unique_ptr<StepLog> log_;
  std::vector<LimitedSink> sinks_;
  std::vector<std::string> notes_;
};

}  // namespace reachflow
