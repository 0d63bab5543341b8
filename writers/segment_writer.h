#pragma once

#include <optional>
#include <string>

#include "core/hybrid/exploration_sink.h"
#include "core/verify/report.h"
#include "writers/file_transaction.h"

namespace reachflow {

/// Converts a stream of segments into one file. Its model must outlive it.
///
/// A writer that is given a `SizeLimit` counts its bytes there. Once the limit is exceeded it gets
/// no more segments, and it must not stage an incomplete file unless the file states that.
class SegmentWriter : public ExplorationSink {
 public:
  /// Adds the file to `transaction`. Called once, after the last segment.
  virtual void stage_file(const Report& report, FileTransaction& transaction) = 0;
  /// Returns a note for the user if `stage_file` stages no file for `report`.
  virtual std::optional<std::string> explain_missing_file(const Report& /*report*/) const {
    return std::nullopt;
  }
};

}  // namespace reachflow
