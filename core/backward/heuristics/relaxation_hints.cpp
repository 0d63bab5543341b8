// The choice of planes, and their optimization for each direction.
#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/backward/heuristics/hints.h"

namespace reachflow {
namespace {

constexpr std::size_t max_slope_count = 8;

struct HullPoint {
  double x = 0;
  double y = 0;
};

/// The upper hull of the vertices of `polygon` with their values multiplied by `sign`.
std::vector<HullPoint> compute_upper_hull(const FunctionPolygon& polygon, double sign) {
  std::vector<HullPoint> points;
  for (const auto& [argument, value] : polygon.vertices)
    points.emplace_back(argument, (sign * value).get_upper());
  std::ranges::sort(points, {}, [](const HullPoint& point) { return std::pair(point.x, point.y); });
  std::vector<HullPoint> hull;
  for (const HullPoint& c : points) {
    while (hull.size() >= 2) {
      const HullPoint& a = hull[hull.size() - 2];
      const HullPoint& b = hull.back();
      if ((b.x - a.x) * (c.y - a.y) < (b.y - a.y) * (c.x - a.x)) break;
      hull.pop_back();
    }
    hull.push_back(c);
  }
  return hull;
}

/// True if differences within `range` are mostly rounding error.
bool is_nearly_point(const Interval& range) {
  return range.get_width() <= 1e-11 * range.get_magnitude() + 1e-80;
}

/// Evaluates the nodes of `step` with the planes and the offsets that attain the bounds of a block.
/// `values` starts with the variables.
void evaluate_extreme_nodes(const RelaxedStep& step, const SelectedPlanes* planes,
                            LaneArray* values) {
  for (std::size_t i = step.variables.size(); i < step.graph->nodes.size(); ++i) {
    const RelaxationGraph::Node& node = step.graph->nodes[i];
    const SelectedPlanes& plane = planes[i];
    LaneArray value = plane.offset + plane.radius * plane.weight / (plane.weight.abs() + 1e-100);
    if (node.kind == RelaxationGraph::NodeKind::Sum) {
      for (const RelaxationGraph::Term& term : node.terms)
        value += term.coefficient * values[term.node];
    } else {
      value +=
          plane.slopes[0] * values[node.operands[0]] + plane.slopes[1] * values[node.operands[1]];
    }
    values[i] = value;
  }
}

/// Moves the position of each lane towards the plane of node `index` that is tighter at `values`.
void update_node_positions(const RelaxedStep& step, std::size_t index, const SelectedPlanes& used,
                           const LaneArray* values, double learning_rate,
                           PlanePositions& positions) {
  const auto [left, right] = step.graph->nodes[index].operands;
  const auto get_width = [&](int node) {
    const Interval& range = step.relaxation.node_ranges[node];
    return range.get_upper() - range.get_lower();
  };
  for (int lane = 0; lane < lane_count; ++lane) {
    const std::size_t side = used.sides[lane];
    const std::span<const RelaxationPlane> planes = step.relaxation.get_planes(index, side);
    const int last = static_cast<int>(planes.size()) - 1;
    if (last == 0 || used.weight[lane] == 0) continue;
    float& position = positions[side][lane];
    const int first = std::min(static_cast<int>(position * static_cast<float>(last)), last - 1);
    const RelaxationPlane& a = planes[first];
    const RelaxationPlane& b = planes[first + 1];
    const double left_change = b.slopes[0] - a.slopes[0];
    const double right_change = b.slopes[1] - a.slopes[1];
    const double value_change =
        left_change * values[left][lane] + right_change * values[right][lane] + b.offset - a.offset;
    const double gradient = ((side == 1 ? value_change : -value_change) + b.radius - a.radius) /
                            std::max(std::abs(left_change) * get_width(left),
                                     std::abs(right_change) * get_width(right));
    if (!std::isfinite(gradient)) continue;
    position = static_cast<float>(
        std::clamp(position - learning_rate * std::clamp(gradient, -1.0, 1.0), 0.0, 1.0));
  }
}

}  // namespace

bool is_input_coefficient_suggested(const Interval& coefficient) {
  return !is_nearly_point(coefficient);
}

int suggest_polygon_depth(bool is_for_planes) { return is_for_planes ? 3 : 1; }

bool is_cell_bisection_suggested(double remainder, const Interval& range) {
  return !range.is_finite() || !(remainder <= 1e-3 * range.get_width() || is_nearly_point(range));
}

bool is_polygon_refinement_suggested(int depth, std::size_t cell_count) {
  return depth < 16 && cell_count <= 16;
}

std::vector<double> suggest_slopes(const FunctionPolygon& polygon, bool is_upper) {
  const double sign = is_upper ? 1 : -1;
  const std::vector<HullPoint> hull = compute_upper_hull(polygon, sign);
  const Interval domain(hull.front().x, hull.back().x);
  if (is_nearly_point(domain) || is_nearly_point(polygon.range)) return {0};
  // A very short edge belongs to a discontinuity or a singularity, and may be arbitrarily steep.
  const double min_length =
      domain.get_width() / (hull.size() <= max_slope_count ? 256 : 2 * max_slope_count);
  std::vector<double> slopes;
  const HullPoint* start = hull.data();
  for (const HullPoint& end : hull | std::views::drop(1)) {
    const double length = end.x - start->x;
    if (length >= min_length) slopes.push_back(sign * (end.y - start->y) / length);
    if (length >= min_length || length < domain.get_width() / 256) start = &end;
  }
  if (slopes.empty()) slopes.push_back(0);
  return slopes;
}

double suggest_truncation_tolerance(const Interval& range) { return 4e-3 * range.get_radius(); }

bool is_cut_suggested(const Interval& range, const Interval& bounds) {
  return !is_nearly_point(range) && bounds != Interval::make_entire_line();
}

bool is_further_round_suggested(int round, const RelaxedStep& used, const RelaxedStep& tightened,
                                bool is_proved_safe) {
  if (!is_proved_safe) return round < 12;
  if (round >= 2) return false;
  // By node: the reduction of the error that it passes on to the derivatives.
  const RelaxationGraph& graph = *used.graph;
  std::vector<double> gains(graph.nodes.size());
  for (std::size_t i = used.variables.size(); i < gains.size(); ++i) {
    const RelaxationGraph::Node& node = graph.nodes[i];
    const RelaxationPlane& plane = tightened.relaxation.get_planes(i, 0).front();
    gains[i] = used.relaxation.get_planes(i, 0).front().radius - plane.radius +
               std::abs(plane.slopes[0]) * gains[node.operands[0]] +
               std::abs(plane.slopes[1]) * gains[node.operands[1]];
    for (const RelaxationGraph::Term& term : node.terms)
      gains[i] += std::abs(term.coefficient) * gains[term.node];
  }
  return std::ranges::any_of(graph.outputs, [&](const RelaxationGraph::Output& output) {
    return used.duration * gains[output.node] >
           0.04 * tightened.relaxation.node_ranges[output.index].get_radius();
  });
}

double suggest_learning_rate(int round) { return 0.4 / (1 + 0.25 * round); }

PlanePositions suggest_initial_positions() {
  PlanePositions positions;
  for (auto& side : positions) side.fill(0.5F);
  return positions;
}

// The run of the relaxed system that attains a bound gives the gradient of that bound with respect
// to every position. The midpoint rule approximates it.
void suggest_positions(std::span<const RelaxedStep> steps, const SubstitutionTrace& trace,
                       double learning_rate, std::span<PlanePositions> positions) {
  std::vector<LaneArray> state;
  for (const auto& [adjoint, bounds] :
       std::views::zip(trace.adjoint, steps[trace.first_step].variables))
    state.emplace_back(bounds.start.get_midpoint() + bounds.start.get_radius() * adjoint.sign());
  std::vector<LaneArray> values;
  std::size_t first_plane = trace.first_plane;
  for (const RelaxedStep& step : steps.subspan(trace.first_step)) {
    const RelaxationGraph& graph = *step.graph;
    const SelectedPlanes* const planes = trace.planes.data() + first_plane;
    values.resize(std::max(values.size(), graph.nodes.size()));
    for (const auto& [i, bounds] : step.cuts)
      state[i] = state[i].max(bounds.get_lower()).min(bounds.get_upper());
    std::ranges::copy(state, values.begin());
    evaluate_extreme_nodes(step, planes, values.data());
    if (step.is_jump()) {
      for (const auto& [index, node] : graph.outputs) state[index] = values[node];
    } else {
      for (const auto& [index, node] : graph.outputs)
        values[index] += step.duration / 2 * values[node];
      evaluate_extreme_nodes(step, planes, values.data());
      for (const auto& [index, node] : graph.outputs) state[index] += step.duration * values[node];
    }
    for (std::size_t i = state.size(); i < graph.nodes.size(); ++i) {
      if (graph.nodes[i].kind != RelaxationGraph::NodeKind::Sum) {
        update_node_positions(step, i, planes[i], values.data(), learning_rate,
                              positions[first_plane + i]);
      }
    }
    first_plane += graph.nodes.size();
  }
}

}  // namespace reachflow
