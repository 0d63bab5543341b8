#pragma once

#include <optional>
#include <vector>

#include "core/hybrid/exploration_sink.h"
#include "core/model/model.h"

namespace reachflow {

/// Receives the segments of an analysis, which may make several attempts and keeps one of them.
class FlowpipeOutput {
 public:
  virtual ~FlowpipeOutput() = default;

  /// Returns the only axes that the sinks will query, or nullopt if they need whole sets.
  virtual std::optional<std::vector<int>> get_required_axes() const = 0;
  /// Returns the sink for a new attempt, or null if nothing is written. The segments are over the
  /// variables of `model`, which may be only the required ones.
  virtual ExplorationSink* begin_attempt(const Model& model) = 0;
  /// Marks the latest attempt as the best so far.
  virtual void keep_attempt() = 0;
};

}  // namespace reachflow
