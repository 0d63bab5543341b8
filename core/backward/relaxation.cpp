#include "core/backward/relaxation.h"

#include <algorithm>
#include <cmath>

#include "core/backward/function_polygon.h"
#include "core/backward/heuristics/hints.h"

namespace reachflow {
namespace {

using GraphNode = RelaxationGraph::Node;
using GraphNodeKind = RelaxationGraph::NodeKind;

/// Contains a sum minus its terms with the floating-point coefficients.
Interval enclose_sum_offset(const GraphNode& sum, const Box& ranges) {
  Interval offset = sum.constant;
  for (const auto& [node, coefficient, enclosure] : sum.terms)
    offset += (enclosure - coefficient) * ranges[node];
  return offset;
}

Interval enclose_sum_node(const GraphNode& sum, const Box& ranges, const Box& form_ranges,
                          int variable_count) {
  Interval range = sum.constant;
  for (const RelaxationGraph::Term& term : sum.terms) range += term.enclosure * ranges[term.node];
  if (!sum.form) return range;
  Interval range_by_form = form_ranges[*sum.form] + enclose_sum_offset(sum, ranges);
  for (const RelaxationGraph::Term& term : sum.terms) {
    if (term.node >= variable_count) range_by_form += term.coefficient * ranges[term.node];
  }
  return intersect_enclosures(range, range_by_form);
}

/// Implements `enclose_nodes`, and sets `polygons[i]` for each node i with one operand.
std::optional<Box> enclose_graph_with_polygons(const RelaxationGraph& graph, const Box& form_ranges,
                                               int min_depth,
                                               std::vector<FunctionPolygon>& polygons) {
  Box ranges(graph.nodes.size());
  polygons.resize(graph.nodes.size());
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const GraphNode& node = graph.nodes[i];
    const Interval operand = ranges[node.operands[0]];
    if (node.kind == GraphNodeKind::Variable) {
      ranges[i] = form_ranges[i];
    } else if (node.kind == GraphNodeKind::Sum) {
      ranges[i] = enclose_sum_node(node, ranges, form_ranges, graph.tape.variable_count);
    } else if (node.kind == GraphNodeKind::Product) {
      ranges[i] = operand * ranges[node.operands[1]];
    } else {
      std::optional<FunctionPolygon> polygon =
          node.kind == GraphNodeKind::Piecewise
              ? enclose_piecewise_function(node.pieces, operand)
              : enclose_univariate(graph.tape, node.program, operand, min_depth);
      if (!polygon) return std::nullopt;
      ranges[i] = polygon->range;
      polygons[i] = std::move(*polygon);
    }
    if (!(ranges[i].get_magnitude() <= overflow_threshold)) return std::nullopt;
  }
  return ranges;
}

/// Appends the planes of `node` on `side`, with radii that do not yet cover rounding.
void append_planes(const GraphNode& node, const FunctionPolygon& polygon, std::size_t side,
                   Relaxation& relaxation) {
  const auto append_plane = [&](std::array<double, 2> slopes, const Interval& offset) {
    relaxation.planes.emplace_back(slopes, offset.get_midpoint(), offset.get_radius());
  };
  const Interval a = relaxation.node_ranges[node.operands[0]];
  const Interval b = relaxation.node_ranges[node.operands[1]];
  if (node.kind == GraphNodeKind::Sum) {
    if (side == 0) append_plane({}, enclose_sum_offset(node, relaxation.node_ranges));
  } else if (node.kind == GraphNodeKind::Product) {
    // McCormick's planes: ab - qa - pb = (a - p)(b - q) - pq at a corner (p, q).
    for (const bool is_upper : {false, true}) {
      const double p = is_upper ? a.get_upper() : a.get_lower();
      const double q = is_upper == (side == 0) ? b.get_upper() : b.get_lower();
      append_plane({q, p}, (a - p) * (b - q) - Interval(p) * q);
    }
  } else if (node.kind != GraphNodeKind::Variable) {
    for (const double slope : suggest_slopes(polygon, side == 1)) {
      std::optional<Interval> offset;
      for (const auto& [argument, value] : polygon.vertices) {
        const Interval difference = value - Interval(slope) * argument;
        offset = compute_hull(offset.value_or(difference), difference);
      }
      append_plane({slope, 0}, *offset);
    }
  }
}

/// Bounds the sum of the absolute terms of any of `planes`, which are those of `node`.
double bound_plane_magnitude(const GraphNode& node, std::span<const RelaxationPlane> planes,
                             const Box& ranges) {
  double magnitude = 0;
  for (const auto& [slopes, offset, radius] : planes) {
    const double sum = std::abs(offset) + radius +
                       std::abs(slopes[0]) * ranges[node.operands[0]].get_magnitude() +
                       std::abs(slopes[1]) * ranges[node.operands[1]].get_magnitude();
    if (std::isnan(sum)) return infinity;
    magnitude = std::max(magnitude, sum);
  }
  for (const RelaxationGraph::Term& term : node.terms)
    magnitude += std::abs(term.coefficient) * ranges[term.node].get_magnitude();
  return inflate_bound(magnitude);
}

}  // namespace

std::optional<Box> enclose_nodes(const RelaxationGraph& graph, const Box& form_ranges) {
  std::vector<FunctionPolygon> polygons;
  return enclose_graph_with_polygons(graph, form_ranges, suggest_polygon_depth(false), polygons);
}

std::optional<Relaxation> relax_graph(const RelaxationGraph& graph, const Box& form_ranges) {
  std::vector<FunctionPolygon> polygons;
  std::optional<Box> ranges =
      enclose_graph_with_polygons(graph, form_ranges, suggest_polygon_depth(true), polygons);
  if (!ranges) return std::nullopt;
  // The coefficients of a cubic sum to at most 48 times its mean absolute Bernstein coefficient.
  const double relative_error =
      64 * bound_relative_error(graph.term_count + 2 * graph.nodes.size() + 64);
  Relaxation relaxation{.node_ranges = std::move(*ranges), .planes = {}, .plane_starts = {0}};
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const std::size_t side : {0, 1}) {
      append_planes(graph.nodes[i], polygons[i], side, relaxation);
      relaxation.plane_starts.push_back(relaxation.planes.size());
    }
    const auto planes = std::span(relaxation.planes).subspan(relaxation.plane_starts[2 * i]);
    const double magnitude = bound_plane_magnitude(graph.nodes[i], planes, relaxation.node_ranges);
    if (!(magnitude <= overflow_threshold)) return std::nullopt;
    for (RelaxationPlane& plane : planes)
      plane.radius = round_sum_up(plane.radius, relative_error * magnitude);
  }
  return relaxation;
}

Box get_output_ranges(const RelaxationGraph& graph, const Box& node_ranges) {
  Box ranges(graph.tape.variable_count);
  for (const auto& [index, node] : graph.outputs) ranges[index] = node_ranges[node];
  return ranges;
}

}  // namespace reachflow
