#include "tests/support/recording_sink.h"

namespace reachflow::testing {
namespace {

class NodeRecorder final : public NodeSink {
 public:
  NodeRecorder(const System& system, std::vector<SegmentRecord>& all_segments)
      : system_(system), all_segments_(all_segments) {}

  void add_segment(const FlowpipeSegment& segment) override {
    const Interval time = intersect_enclosures(
        segment.get_elapsed_time(),
        segment.states.enclose_linear_form(make_axis_form(system_.get_time_axis())));
    SegmentRecord& record =
        segments_.emplace_back(SegmentRecord{segment.node.mode, segment.node.jump_count, time, {}});
    for (int i = 0; i < system_.declared_count; ++i)
      record.box.push_back(segment.states.enclose_linear_form(make_axis_form(i)));
  }
  void close_node(const NodeSummary& /*summary*/) override {
    all_segments_.insert(all_segments_.end(), segments_.begin(), segments_.end());
  }

 private:
  const System& system_;
  std::vector<SegmentRecord>& all_segments_;
  std::vector<SegmentRecord> segments_;
};

}  // namespace

std::unique_ptr<NodeSink> RecordingSink::open_node(const ReachTreeNodePtr& /*node*/) {
  return std::make_unique<NodeRecorder>(system_, segments_);
}

}  // namespace reachflow::testing
