#include "cli/progress_bar.h"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <mutex>

namespace reachflow {

ProgressBar::ProgressBar(bool is_enabled, std::optional<double> horizon) : horizon_(horizon) {
  if (is_enabled)
    thread_ = std::jthread([this](const std::stop_token& stop) { run_display_loop(stop); });
}

void ProgressBar::run_display_loop(const std::stop_token& stop) {
  constexpr int width = 30;
  constexpr std::chrono::milliseconds refresh_interval(200);
  constexpr const char* clear_line = "\r\033[K";
  const Stopwatch stopwatch;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any condition;
  bool has_drawn = false;
  for (; !condition.wait_for(lock, stop, refresh_interval, [&] { return stop.stop_requested(); });
       has_drawn = true) {
    const double fraction = std::clamp(
        horizon_ ? progress_.time / std::max(*horizon_, 1e-300) : progress_.proved_fraction.load(),
        0.0, 1.0);
    const std::string status_text =
        horizon_ ? fmt::format("t = {:.4g} of {:g}", fraction * *horizon_, *horizon_)
                 : fmt::format("{:.1f}% proved", 100 * fraction);
    const std::string line =
        fmt::format("{}[{:<{}}] {}, {:.0f} s", clear_line,
                    std::string(static_cast<std::size_t>(fraction * width), '#'), width,
                    status_text, stopwatch.get_elapsed_seconds());
    (void)std::fputs(line.c_str(), stderr);
  }
  if (has_drawn) (void)std::fputs(clear_line, stderr);
}

}  // namespace reachflow
