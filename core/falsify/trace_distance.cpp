#include "core/falsify/trace_distance.h"

#include <algorithm>

namespace reachflow {
namespace {

/// A state within this multiple of a region's tolerance may satisfy an equality constraint.
constexpr double equality_tolerance_factor = 100;
/// `equality_tolerance_factor` applies only below this distance.
constexpr double max_equality_distance = 1e-9;

/// Golden-section search around the sample at `minimum_index`. Returns the minimum violation and
/// its time.
std::pair<double, double> refine_local_minimum(SimulatedMode& mode, const SimulationTrace& trace,
                                               EventFunctions& region, std::size_t minimum_index) {
  std::pair<double, double> middle{region.compute_violation(trace.states[minimum_index]),
                                   trace.times[minimum_index]};
  double lower_time = trace.times[minimum_index == 0 ? 0 : minimum_index - 1];
  double upper_time = trace.times[std::min(minimum_index + 1, trace.times.size() - 1)];
  for (int iteration = 0; iteration < 18 && lower_time < upper_time; ++iteration) {
    const bool probes_upper_part = upper_time - middle.second > middle.second - lower_time;
    const double time =
        middle.second + 0.382 * ((probes_upper_part ? upper_time : lower_time) - middle.second);
    const double value = region.compute_violation(mode.compute_state(trace, time));
    if (value < middle.first) {
      (probes_upper_part ? lower_time : upper_time) = std::exchange(middle, {value, time}).second;
    } else {
      (probes_upper_part ? upper_time : lower_time) = time;
    }
  }
  return middle;
}

}  // namespace

std::pair<double, double> find_min_violation(SimulatedMode& mode, const SimulationTrace& trace,
                                             EventFunctions& region) {
  if (region.size() == 0) return {-1, 0};
  std::vector<double> values;
  for (const StateVector& state : trace.states) values.push_back(region.compute_violation(state));
  std::vector<std::size_t> local_minima;
  const std::size_t last = values.size() - 1;
  for (std::size_t i = 0; i <= last; ++i) {
    if ((i == 0 || values[i] < values[i - 1]) && (i == last || values[i] <= values[i + 1]))
      local_minima.push_back(i);
  }
  std::ranges::sort(local_minima, {}, [&](std::size_t i) { return values[i]; });
  local_minima.resize(std::min<std::size_t>(local_minima.size(), 3));
  std::pair<double, double> best{infinity, 0};
  for (const std::size_t minimum_index : local_minima) {
    best = std::min(best, refine_local_minimum(mode, trace, region, minimum_index));
  }
  if (best.first <= 0 || region.size() < 2) return best;
  // A run may cross a thin region between two evaluation times.
  const std::vector<Interval> windows = mode.find_time_windows(trace, region);
  return windows.empty() ? best : std::pair(0.0, windows.front().get_midpoint());
}

bool may_be_in_region(SimulatedMode& mode, const SimulationTrace& trace, EventFunctions& region,
                      double distance, double time) {
  return distance <= 0 ||
         (distance <= max_equality_distance &&
          region.is_satisfied(mode.compute_state(trace, time), trace.compute_scale(time),
                              equality_tolerance_factor));
}

}  // namespace reachflow
