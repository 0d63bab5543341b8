#include "core/backward/function_polygon.h"

#include <algorithm>
#include <utility>

#include "core/backward/heuristics/hints.h"

namespace reachflow {
namespace {

/// The value at the argument center + ξ of a cell is in `slope`·ξ + `offset`, and in `range`.
struct CellEnclosure {
  Interval slope;
  Interval offset;
  Interval range;
};

/// Evaluates a univariate node over a cell, to first order in its argument.
class CellEvaluator {
 public:
  CellEvaluator(const Tape& tape, std::span<const int> program) : tape_(tape), program_(program) {}

  /// Returns nullopt if the function may be undefined in `cell`.
  std::optional<CellEnclosure> enclose_cell(const Interval& cell) {
    deviation_ = cell - cell.get_midpoint();
    is_coarse_ = false;
    values_.assign({{1, cell.get_midpoint(), cell}});
    for (const int index : program_.subspan(1)) {
      std::optional<CellEnclosure> value = enclose_node(tape_.nodes[index]);
      if (!value) return std::nullopt;
      value->range = intersect_enclosures(value->range, value->slope * deviation_ + value->offset);
      values_.push_back(*value);
    }
    return values_.back();
  }

  /// True if the latest cell was too wide for the series of some function.
  bool is_coarse() const { return is_coarse_; }

 private:
  CellEnclosure get_value(int node) const {
    const auto iterator = std::ranges::lower_bound(program_, node);
    if (node == tape_.get_constant_node() && *iterator != node) return {0, 1, 1};
    return values_[iterator - program_.begin()];
  }

  std::optional<CellEnclosure> enclose_node(const Tape::Node& node) {
    if (node.kind == Tape::NodeKind::Call)
      return enclose_call(node.function, get_value(node.operands[0]));
    if (node.kind == Tape::NodeKind::Product) {
      const CellEnclosure a = get_value(node.operands[0]);
      const CellEnclosure b = get_value(node.operands[1]);
      return CellEnclosure{
          a.slope * b.offset + b.slope * a.offset,
          a.offset * b.offset + a.slope * b.slope * enclose_square(deviation_),
          node.operands[0] == node.operands[1] ? enclose_square(a.range) : a.range * b.range};
    }
    CellEnclosure sum;
    for (const Tape::Term& term : node.terms) {
      const CellEnclosure value = get_value(term.node);
      sum.slope += term.enclosure * value.slope;
      sum.offset += term.enclosure * value.offset;
      sum.range += term.enclosure * value.range;
    }
    return sum;
  }

  std::optional<CellEnclosure> enclose_call(ElementaryFunction function,
                                            const CellEnclosure& argument) {
    constexpr int degree = 5;
    std::optional<CellEnclosure> expansion;
    if (argument.range.is_finite() &&
        get_function_definition(function).domain.has_in_interior(argument.range)) {
      const double center = argument.range.get_midpoint();
      const Interval distance = argument.range - center;
      TaylorSeries<double> series = make_taylor_series<double>(function);
      series.set_center(center);
      const auto get_coefficient = [&](int j) { return series.get_coefficient(j).to_interval(); };
      const double remainder = series.bound_remainder(degree + 1, distance.get_magnitude());
      Interval quotient = get_coefficient(degree);
      for (int j = degree - 1; j >= 2; --j) quotient = quotient * distance + get_coefficient(j);
      const Interval rest = get_coefficient(0) + quotient * enclose_square(distance) +
                            make_symmetric_interval(remainder);
      const Interval derivative = get_coefficient(1);
      expansion = {derivative * argument.slope, derivative * (argument.offset - center) + rest,
                   derivative * distance + rest};
      if (!is_cell_bisection_suggested(remainder, expansion->range)) return expansion;
    }
    is_coarse_ = true;
    const std::optional<Interval> image = enclose_function(function, argument.range);
    if (!image) return std::nullopt;
    return CellEnclosure{0, *image, *image};
  }

  const Tape& tape_;
  std::span<const int> program_;
  std::vector<CellEnclosure> values_;  ///< In the order of `program_`.
  Interval deviation_;                 ///< Contains ξ.
  bool is_coarse_ = false;
};

/// Adds the values `slope`·(a - `center`) + `offset` for a in `cell`, which are in `range`.
void add_polygon_cell(FunctionPolygon& polygon, const Interval& cell, double center,
                      const CellEnclosure& value) {
  polygon.range = polygon.vertices.empty() ? value.range : compute_hull(polygon.range, value.range);
  for (const double end : {cell.get_lower(), cell.get_upper()})
    polygon.vertices.emplace_back(end, value.slope * (Interval(end) - center) + value.offset);
}

}  // namespace

std::optional<FunctionPolygon> enclose_univariate(const Tape& tape, std::span<const int> program,
                                                  const Interval& domain, int min_depth) {
  CellEvaluator evaluator(tape, program);
  FunctionPolygon polygon;
  Box cells{domain};
  for (int depth = 0; !cells.empty(); ++depth) {
    const bool allows_bisection = is_polygon_refinement_suggested(depth, cells.size());
    for (const Interval& cell : std::exchange(cells, {})) {
      const double center = cell.get_midpoint();
      if (depth >= min_depth) {
        const std::optional<CellEnclosure> value = evaluator.enclose_cell(cell);
        if (value && !(allows_bisection && evaluator.is_coarse())) {
          add_polygon_cell(polygon, cell, center, *value);
          continue;
        }
        if (!allows_bisection) return std::nullopt;
      }
      cells.emplace_back(cell.get_lower(), center);
      cells.emplace_back(center, cell.get_upper());
    }
  }
  return polygon;
}

std::optional<FunctionPolygon> enclose_piecewise_function(
    std::span<const RelaxationGraph::AffinePiece> pieces, const Interval& domain) {
  FunctionPolygon polygon;
  for (const auto& [piece_domain, slope, offset] : pieces) {
    if (const std::optional<Interval> cell = intersect_intervals(piece_domain, domain))
      add_polygon_cell(polygon, *cell, 0, {slope, offset, slope * *cell + offset});
  }
  if (polygon.vertices.empty()) return std::nullopt;
  return polygon;
}

}  // namespace reachflow
