// Polygons that contain the graph of a function of one operand.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/backward/relaxation_graph.h"

namespace reachflow {

/// Each pair of an argument and a value lies in the convex hull of `vertices`.
struct FunctionPolygon {
  /// A vertical segment.
  struct Vertex {
    double argument = 0;
    Interval value;
  };

  std::vector<Vertex> vertices;
  Interval range;  ///< Contains the values.
};

/// Encloses the univariate node with `program` over the finite `domain`, which it divides into at
/// least 2^`min_depth` cells. Returns nullopt if the function may be undefined there.
std::optional<FunctionPolygon> enclose_univariate(const Tape& tape, std::span<const int> program,
                                                  const Interval& domain, int min_depth);

/// Encloses `pieces` over the finite `domain`. Returns nullopt if no piece intersects it.
std::optional<FunctionPolygon> enclose_piecewise_function(
    std::span<const RelaxationGraph::AffinePiece> pieces, const Interval& domain);

}  // namespace reachflow
