// Reusable sinks for the segments of one node of the reach tree.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "core/hybrid/exploration_sink.h"
#include "writers/spool.h"

namespace reachflow {

/// Returns a sink that calls `format(spool, segment)` for each segment of one flowpipe, and appends
/// the text to `output` when it is closed.
template <class Formatter>
std::unique_ptr<NodeSink> make_spool_sink(Spool& output, Formatter format) {
  class SpoolSink final : public NodeSink {
   public:
    SpoolSink(Spool& target, Formatter formatter)
        : output_(target), fragment_(target.make_fragment()), format_(std::move(formatter)) {}
    void add_segment(const FlowpipeSegment& segment) override { format_(fragment_, segment); }
    void close_node(const NodeSummary& /*summary*/) override {
      output_.append_spool(std::move(fragment_));
    }

   private:
    Spool& output_;
    Spool fragment_;
    Formatter format_;
  };
  return std::make_unique<SpoolSink>(output, std::move(format));
}

/// Forwards the segments of one flowpipe to several sinks.
class BroadcastSink final : public NodeSink {
 public:
  void attach_sink(std::unique_ptr<NodeSink> sink) { sinks_.push_back(std::move(sink)); }
  void add_segment(const FlowpipeSegment& segment) override {
    for (const auto& sink : sinks_) sink->add_segment(segment);
  }
  void close_node(const NodeSummary& summary) override {
    for (const auto& sink : sinks_) sink->close_node(summary);
  }

 private:
  std::vector<std::unique_ptr<NodeSink>> sinks_;
};

}  // namespace reachflow
