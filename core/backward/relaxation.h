// Ranges and linear relaxations of the nodes of a graph.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "core/backward/relaxation_graph.h"

namespace reachflow {

/// The value of a node is within `radius` of `offset` + Σ `slopes[i]`·operand i. A sum has its
/// terms in place of `slopes`. `radius` also covers the rounding errors that back-substitution
/// makes at the node (docs/backward.md).
struct RelaxationPlane {
  std::array<double, 2> slopes{};
  double offset = 0;
  double radius = 0;
};

/// Planes that hold while the forms stay in given ranges.
struct Relaxation {
  Box node_ranges;
  std::vector<RelaxationPlane> planes;
  /// Entry 2·node + side is the index of the first plane that `get_planes` returns.
  std::vector<std::size_t> plane_starts;

  /// Returns the planes that fit `node` from below (`side` 0) or from above (1). Each of them, and
  /// each convex combination, is valid on both sides. A sum has one, on side 0.
  std::span<const RelaxationPlane> get_planes(std::size_t node, std::size_t side) const {
    const std::size_t first = plane_starts[2 * node + side];
    return {planes.data() + first, plane_starts[2 * node + side + 1] - first};
  }
};

/// Contains the nodes of `graph` at every state whose forms are in `form_ranges`, which starts with
/// the variables. Returns nullopt if a node may be undefined or exceeds `overflow_threshold`.
std::optional<Box> enclose_nodes(const RelaxationGraph& graph, const Box& form_ranges);

/// The same, with planes.
std::optional<Relaxation> relax_graph(const RelaxationGraph& graph, const Box& form_ranges);

/// Returns the ranges of the outputs of a flow or a jump, given those of its nodes.
Box get_output_ranges(const RelaxationGraph& graph, const Box& node_ranges);

}  // namespace reachflow
