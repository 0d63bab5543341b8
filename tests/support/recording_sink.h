#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/hybrid/exploration_sink.h"
#include "core/model/system.h"

namespace reachflow::testing {

/// The bounding box of a flowpipe segment, over the declared variables.
struct SegmentRecord {
  ModeId mode{};
  std::int64_t jump_count = 0;
  Interval time;
  Box box;

  bool operator==(const SegmentRecord&) const = default;
};

/// Appends a record of each segment to `segments`. Both arguments must outlive this object.
class RecordingSink final : public ExplorationSink {
 public:
  RecordingSink(const System& system, std::vector<SegmentRecord>& segments)
      : system_(system), segments_(segments) {}

  std::unique_ptr<NodeSink> open_node(const ReachTreeNodePtr& node) override;

 private:
  const System& system_;
  std::vector<SegmentRecord>& segments_;
};

}  // namespace reachflow::testing
