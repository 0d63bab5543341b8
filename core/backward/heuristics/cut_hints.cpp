// The multipliers of the bounds on a variable that integrates an input.
#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>
#include <utility>

#include "core/backward/heuristics/hints.h"

namespace reachflow {
namespace {

/// A concave piecewise linear function on an interval, up to a constant.
class ConcaveFunction {
 public:
  /// The constant function on `domain`.
  explicit ConcaveFunction(const Interval& domain)
      : lower_(domain.get_lower()), upper_(domain.get_upper()), segments_{{upper_ - lower_, 0}} {}

  void add_slope(double slope) { common_slope_ += slope; }

  double find_maximizer() const {
    double x = lower_;
    for (const Segment& segment : std::ranges::subrange(segments_.begin(), find_peak()))
      x += segment.length;
    return x;
  }

  /// Replaces f(x) by the maximum of f(x + d) over d in `increment`.
  void maximize_over_increment(const Interval& increment) {
    const double length = increment.get_upper() - increment.get_lower();
    if (length > 0) segments_.emplace(find_peak(), length, -common_slope_);
    lower_ -= increment.get_upper();
    upper_ -= increment.get_lower();
  }

  void restrict_domain(const Interval& domain) {
    const auto trim_segments = [](auto segments, double excess) {
      for (auto iterator = segments.begin(); excess > 0 && iterator != segments.end(); ++iterator) {
        excess -= std::exchange(iterator->length, std::max(0.0, iterator->length - excess));
      }
    };
    trim_segments(std::views::all(segments_), domain.get_lower() - lower_);
    trim_segments(std::views::reverse(segments_), upper_ - domain.get_upper());
    std::erase_if(segments_, [](const Segment& segment) { return segment.length == 0; });
    lower_ = std::max(lower_, domain.get_lower());
    upper_ = std::min(upper_, domain.get_upper());
  }

 private:
  struct Segment {
    double length = 0;
    double slope = 0;  ///< Without `common_slope_`.
  };

  std::vector<Segment>::const_iterator find_peak() const {
    return std::ranges::find_if(
        segments_, [&](const Segment& segment) { return segment.slope + common_slope_ <= 0; });
  }

  double lower_;
  double upper_;
  double common_slope_ = 0;
  std::vector<Segment> segments_;  ///< From left to right.
};

/// One step of a cut variable.
struct CutStep {
  std::size_t plane_index = 0;
  Interval start;
  Interval bounds;
  Interval increment;
};

/// Returns the latest consecutive steps of `trace` that cut `variable`, from the last to the first.
std::vector<CutStep> list_cut_steps(std::span<const RelaxedStep> steps,
                                    const SubstitutionTrace& trace, std::size_t variable) {
  std::vector<CutStep> cut_steps;
  std::size_t first_plane = trace.planes.size();
  for (const RelaxedStep& step : steps.subspan(trace.first_step) | std::views::reverse) {
    const auto cut = std::ranges::find(step.cuts, variable, &RelaxedStep::Cut::variable);
    if (cut == step.cuts.end()) break;
    first_plane -= step.graph->nodes.size();
    Interval increment;
    for (const auto& [index, node] : step.graph->outputs) {
      if (std::cmp_equal(index, variable))
        increment = step.duration * step.relaxation.node_ranges[node];
    }
    cut_steps.emplace_back(first_plane + variable, step.variables[variable].start, cut->bounds,
                           increment);
  }
  return cut_steps;
}

/// Returns, by step, the part of the adjoint of `lane` that does not come from the variable itself.
std::vector<double> list_adjoint_sources(std::span<const CutStep> cut_steps,
                                         const SubstitutionTrace& trace, int lane,
                                         std::span<const PlanePositions> positions) {
  std::vector<double> sources;
  double passed = 0;
  for (const CutStep& step : cut_steps) {
    const SelectedPlanes& used = trace.planes[step.plane_index];
    sources.push_back(used.weight[lane] - passed);
    passed = used.weight[lane] * (1 - positions[step.plane_index][used.sides[lane]][lane]);
  }
  return sources;
}

/// Returns the trajectory that maximizes Σ `sources[k]`·x[k], by dynamic programming.
std::vector<double> find_worst_trajectory(std::span<const CutStep> cut_steps,
                                          std::span<const double> sources) {
  ConcaveFunction value(cut_steps.front().start + cut_steps.front().increment);
  std::vector<double> trajectory;
  for (const auto& [step, source] : std::views::zip(cut_steps, sources)) {
    value.maximize_over_increment(step.increment);
    value.restrict_domain(step.start);
    value.add_slope(source);
    trajectory.push_back(value.find_maximizer());
  }
  Interval reachable = cut_steps.back().start;
  for (std::size_t k = cut_steps.size(); k-- > 0;) {
    trajectory[k] = std::clamp(trajectory[k], reachable.get_lower(), reachable.get_upper());
    reachable = trajectory[k] + cut_steps[k].increment;
  }
  return trajectory;
}

/// Returns, by step, the optimal adjoint just before it. That adjoint is 0 wherever the input of
/// `trajectory` switches or is not extreme, and `sources` determine it from there on.
std::vector<double> list_optimal_adjoints(std::span<const CutStep> cut_steps,
                                          std::span<const double> sources,
                                          std::span<const double> trajectory) {
  std::vector<double> adjoints(cut_steps.size());
  bool has_switched = false;
  std::optional<bool> was_rising;
  for (std::size_t k = cut_steps.size(); --k > 0;) {
    if (has_switched) adjoints[k - 1] = adjoints[k] - sources[k];
    const Interval& increment = cut_steps[k].increment;
    if (increment.get_width() == 0) continue;
    const double input =
        (trajectory[k - 1] - trajectory[k] - increment.get_midpoint()) / increment.get_radius();
    if (std::abs(input) < 1 - 1e-6 || was_rising == (input < 0)) {
      adjoints[k - 1] = 0;
      has_switched = true;
    }
    was_rising = input > 0;
  }
  return adjoints;
}

/// The optimal multipliers are 0 where the worst trajectory is off the bounds. At a contact with a
/// bound, they take all that exceeds the optimal adjoint.
void optimize_cut_lane(std::span<const CutStep> cut_steps, const SubstitutionTrace& trace, int lane,
                       std::span<PlanePositions> positions) {
  const std::vector<double> sources = list_adjoint_sources(cut_steps, trace, lane, positions);
  const std::vector<double> trajectory = find_worst_trajectory(cut_steps, sources);
  const auto is_contact = [&](std::size_t k, std::size_t side) {
    const Interval& bounds = cut_steps[k].bounds;
    return std::abs(trajectory[k] - (side == 1 ? bounds.get_upper() : bounds.get_lower())) <=
           1e-6 * cut_steps[k].start.get_width();
  };
  const std::vector<double> targets = list_optimal_adjoints(cut_steps, sources, trajectory);
  double adjoint = 0;
  for (std::size_t k = 0; k < cut_steps.size(); ++k) {
    adjoint += sources[k];
    PlanePositions& position = positions[cut_steps[k].plane_index];
    const double fraction = adjoint == 0 ? 1 : std::clamp(1 - targets[k] / adjoint, 0.0, 1.0);
    for (const std::size_t side : {0, 1})
      position[side][lane] = is_contact(k, side) ? static_cast<float>(fraction) : 0;
    adjoint *= 1 - position[adjoint > 0 ? 1 : 0][lane];
  }
}

}  // namespace

void suggest_cut_positions(std::span<const RelaxedStep> steps, const SubstitutionTrace& trace,
                           std::span<PlanePositions> positions) {
  for (const RelaxedStep::Cut& cut : steps.back().cuts) {
    const std::vector<CutStep> cut_steps = list_cut_steps(steps, trace, cut.variable);
    for (int lane = 0; lane < lane_count; ++lane)
      optimize_cut_lane(cut_steps, trace, lane, positions);
  }
}

}  // namespace reachflow
