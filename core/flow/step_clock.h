#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "core/model/accuracy_settings.h"
#include "core/model/run.h"
#include "core/numeric/rounding.h"

namespace reachflow {

/// Every step ends at a multiple of the time quantum, so that sums of step sizes are exact.
inline double get_time_quantum(double horizon) { return get_next_double(horizon) - horizon; }

/// The local time of a flowpipe, and the step sizes that are admissible at that time.
class StepClock {
 public:
  /// If `accuracy` gives no step size, the maximum is `horizon` / `default_step_count`. `duration`
  /// is rounded up to a multiple of the time quantum. The breakpoints of `signal`, which may be
  /// null, must be such multiples.
  StepClock(const AccuracySettings& accuracy, double horizon, int default_step_count,
            double duration, const InputSignal* signal)
      : signal_(signal != nullptr ? std::span(*signal) : std::span<const InputBreakpoint>()),
        quantum_(get_time_quantum(horizon)),
        duration_(quantize_time(duration)),
        min_step_(accuracy.steps ? accuracy.steps->min_step : 0),
        max_step_(quantize_time(std::min(
            horizon, accuracy.steps ? accuracy.steps->max_step : horizon / default_step_count))),
        grid_(accuracy.steps && accuracy.steps->min_step == accuracy.steps->max_step ? max_step_
                                                                                     : 0) {}

  double get_time() const { return time_; }
  bool is_finished() const { return time_ >= duration_; }
  /// Returns the current values of the input signal.
  std::span<const double> get_inputs() const {
    return signal_.empty() ? std::span<const double>() : signal_.front().values;
  }
  /// The range of step sizes in the settings.
  double get_min_step() const { return min_step_; }
  double get_max_step() const { return max_step_; }
  /// Integration fails if it needs a smaller step than this.
  double get_step_floor() const { return quantize_time(0x1p-24 * max_step_); }
  double get_quantum() const { return quantum_; }
  double quantize_time(double time) const { return std::ceil(time / quantum_) * quantum_; }

  bool has_fixed_step() const { return grid_ > 0; }

  /// Returns the time until the end of the duration, the next input breakpoint or the next multiple
  /// of a fixed step size, whichever comes first.
  double get_time_to_breakpoint() const {
    double end = has_fixed_step() ? std::min(duration_, grid_time_ + grid_) : duration_;
    if (signal_.size() > 1) end = std::min(end, signal_[1].time);
    return std::max(0.0, end - time_);
  }

  /// Returns an admissible step size for any value of `requested`: a multiple of the time quantum
  /// that is at most `get_time_to_breakpoint`.
  double clamp_step(double requested) const {
    return std::min(get_time_to_breakpoint(),
                    requested > quantum_ ? quantize_time(requested) : quantum_);
  }

  /// `step_size` must be a result of `clamp_step` at the current time.
  void advance_time(double step_size) {
    time_ += step_size;
    if (time_ == grid_time_ + grid_) grid_time_ = time_;
    if (signal_.size() > 1 && time_ == signal_[1].time) signal_ = signal_.subspan(1);
  }
  void limit_duration(double time) { duration_ = std::min(duration_, quantize_time(time)); }

 private:
  std::span<const InputBreakpoint> signal_;  ///< Starts at the current breakpoint.
  double quantum_;
  double duration_;
  double min_step_;
  double max_step_;
  double grid_;
  double time_ = 0;
  double grid_time_ = 0;  ///< The last multiple of `grid_` that was reached.
};

}  // namespace reachflow
