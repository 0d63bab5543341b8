#pragma once

#include <optional>
#include <thread>

#include "core/support/deadline.h"

namespace reachflow {

/// Displays the progress of an analysis on the standard error during its lifetime. It displays
/// nothing for an analysis that is shorter than the refresh interval.
class ProgressBar {
 public:
  /// Displays the time reached if `horizon` is given, and otherwise the fraction of the initial set
  /// that is proved safe.
  ProgressBar(bool is_enabled, std::optional<double> horizon);

  /// Returns a copy of `deadline` that also reports progress to this bar.
  Deadline attach_progress_to_deadline(Deadline deadline) {
    return deadline.attach_progress(&progress_);
  }

 private:
  void run_display_loop(const std::stop_token& stop);

  std::optional<double> horizon_;
  ProgressCounters progress_;
  std::jthread thread_;
};

}  // namespace reachflow
