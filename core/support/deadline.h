#pragma once

#include <atomic>
#include <chrono>
#include <optional>

namespace reachflow {

/// Progress counters of a computation, which another thread may read.
struct ProgressCounters {
  std::atomic<double> time = 0;             ///< Model time of the latest step.
  std::atomic<double> proved_fraction = 0;  ///< Fraction of the initial sets proved safe.
};

/// The timeout and the interrupt flag of a long computation, and its progress counters.
class Deadline {
 public:
  using Clock = std::chrono::steady_clock;

  Deadline() = default;
  Deadline(std::optional<Clock::time_point> end, const std::atomic<bool>* interrupted)
      : end_(end), interrupted_(interrupted) {}

  bool is_interrupted() const { return interrupted_ != nullptr && *interrupted_; }
  bool has_expired() const {
    return is_interrupted() || (cancelled_ != nullptr && *cancelled_) ||
           (end_ && Clock::now() >= *end_);
  }

  /// Returns a copy that also expires once `*cancelled` is true, in place of any earlier such flag.
  Deadline attach_cancellation(const std::atomic<bool>* cancelled) const {
    Deadline copy = *this;
    copy.cancelled_ = cancelled;
    return copy;
  }

  /// Returns a deadline that expires after `fraction` of the remaining time.
  Deadline scale_remaining_time(double fraction) const {
    Deadline earlier = *this;
    if (end_)
      *earlier.end_ -=
          std::chrono::duration_cast<Clock::duration>((*end_ - Clock::now()) * (1 - fraction));
    return earlier;
  }

  /// Returns a copy whose `report_progress` writes to `progress`.
  Deadline attach_progress(ProgressCounters* progress) const {
    Deadline copy = *this;
    copy.progress_ = progress;
    return copy;
  }
  void report_progress(std::atomic<double> ProgressCounters::* field, double value) const {
    if (progress_ != nullptr) (progress_->*field).store(value, std::memory_order_relaxed);
  }

 private:
  std::optional<Clock::time_point> end_;
  const std::atomic<bool>* interrupted_ = nullptr;
  const std::atomic<bool>* cancelled_ = nullptr;
  ProgressCounters* progress_ = nullptr;
};

class Stopwatch {
 public:
  double get_elapsed_seconds() const {
    return std::chrono::duration<double>(Deadline::Clock::now() - start_).count();
  }

 private:
  Deadline::Clock::time_point start_ = Deadline::Clock::now();
};

}  // namespace reachflow
