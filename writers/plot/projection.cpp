#include "writers/plot/projection.h"

#include <algorithm>
#include <numeric>

#include "core/numeric/decimal.h"
#include "core/numeric/matrix.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

/// A grid splits only the axes with the largest sensitivity, so that a segment has at most this
/// number of cells.
constexpr int max_grid_cell_count = 4096;

Polygon make_printable_rectangle(const Interval& x, const Interval& y) {
  return make_rectangle(widen_interval_for_printing(x), widen_interval_for_printing(y));
}

/// The lengths along x and y of the triangle removed from a corner of the bounding box.
using DiagonalConstraint = std::array<double, 2>;
/// Counter-clockwise from the lower left.
using DiagonalConstraints = std::array<DiagonalConstraint, 4>;

/// Returns the corner cuts by the supporting lines on which x/`x_unit` ± y/`y_unit` is constant.
DiagonalConstraints compute_corner_cuts(const Enclosure& states, const PlotSettings& plot,
                                        const Interval& x, const Interval& y, double x_unit,
                                        double y_unit) {
  DiagonalConstraints cuts{};
  for (const int sign : {1, -1}) {
    const double a = 1 / x_unit;
    const double b = sign / y_unit;
    LinearForm diagonal{{plot.axes[0], a}};
    add_scaled_form(diagonal, b, make_axis_form(plot.axes[1]));
    const Interval diagonal_range = states.enclose_linear_form(diagonal);
    const Interval min_corner =
        a * Interval(x.get_lower()) + b * Interval(sign > 0 ? y.get_lower() : y.get_upper());
    const Interval max_corner =
        a * Interval(x.get_upper()) + b * Interval(sign > 0 ? y.get_upper() : y.get_lower());
    // A smaller cut is always sound, so the depth is reduced to absorb rounding errors.
    const auto make_cut = [&](double depth) {
      depth = std::clamp(depth, 0.0, std::min(x.get_width() / x_unit, y.get_width() / y_unit)) *
              (1 - 1e-9);
      return DiagonalConstraint{depth * x_unit, depth * y_unit};
    };
    cuts[sign > 0 ? 0 : 3] =
        make_cut(round_sum_down(diagonal_range.get_lower(), -min_corner.get_upper()));
    cuts[sign > 0 ? 2 : 1] =
        make_cut(round_sum_down(max_corner.get_lower(), -diagonal_range.get_upper()));
  }
  return cuts;
}

/// Returns the bounding box with each corner cut either at 45 degrees, as in Flow*, or parallel to
/// a diagonal of the box, which is invariant under scaling of the axes. The cut with the larger
/// area is used.
Polygon enclose_projection_in_octagon(const Enclosure& states, const PlotSettings& plot) {
  const Interval x = states.enclose_linear_form(make_axis_form(plot.axes[0]));
  const Interval y = states.enclose_linear_form(make_axis_form(plot.axes[1]));
  DiagonalConstraints cuts{};
  if (x.is_finite() && y.is_finite() && x.get_width() > underflow_bound &&
      y.get_width() > underflow_bound) {
    const auto compute_area = [](const DiagonalConstraint& cut) { return cut[0] * cut[1]; };
    std::ranges::transform(compute_corner_cuts(states, plot, x, y, x.get_width(), y.get_width()),
                           compute_corner_cuts(states, plot, x, y, 1, 1), cuts.begin(),
                           [&](const DiagonalConstraint& a, const DiagonalConstraint& b) {
                             return compute_area(a) >= compute_area(b) ? a : b;
                           });
  }
  // Adjacent cuts must not overlap on their common edge.
  for (std::size_t corner = 0; corner < cuts.size(); ++corner) {
    const std::size_t axis = corner % 2;
    const double remaining_length = (axis == 0 ? x : y).get_width() - cuts[(corner + 1) % 4][axis];
    cuts[corner][axis] = std::clamp(remaining_length, 0.0, cuts[corner][axis]);
  }
  const auto compute_coordinate = [&](std::size_t axis, std::size_t corner,
                                      bool is_from_upper_bound) {
    const Interval& side = axis == 0 ? x : y;
    const double length = cuts[corner][axis];
    return is_from_upper_bound ? widen_interval_for_printing(
                                     {side.get_lower(), round_sum_up(side.get_upper(), -length)})
                                     .get_upper()
                               : widen_interval_for_printing(
                                     {round_sum_down(side.get_lower(), length), side.get_upper()})
                                     .get_lower();
  };
  const Interval u = widen_interval_for_printing(x);
  const Interval v = widen_interval_for_printing(y);
  return {{compute_coordinate(0, 0, false), v.get_lower()},
          {compute_coordinate(0, 1, true), v.get_lower()},
          {u.get_upper(), compute_coordinate(1, 1, false)},
          {u.get_upper(), compute_coordinate(1, 2, true)},
          {compute_coordinate(0, 2, true), v.get_upper()},
          {compute_coordinate(0, 3, false), v.get_upper()},
          {u.get_lower(), compute_coordinate(1, 3, true)},
          {u.get_lower(), compute_coordinate(1, 0, false)},
          {compute_coordinate(0, 0, false), v.get_lower()}};
}

void append_grid_cells(const ConstrainedImageSet& set, std::span<const int> axes,
                       const PlotSettings& plot, std::vector<Polygon>& cells) {
  if (axes.empty()) {
    ConstrainedImageSet cell = set;
    if (!cell.get_constraints().empty() && !cell.intersect_constraints({})) return;
    SupportFunction bounds(cell);
    cells.push_back(
        make_printable_rectangle(bounds.enclose_linear_form(make_axis_form(plot.axes[0])),
                                 bounds.enclose_linear_form(make_axis_form(plot.axes[1]))));
    return;
  }
  const Subdomain domain(set.get_basis()->get_variable_count());
  for (int i = 0; i < plot.grid_size; ++i) {
    append_grid_cells(set.restrict_to_subdomain(domain.make_slice(axes.front(), i, plot.grid_size)),
                      axes.subspan(1), plot, cells);
  }
}

std::vector<Polygon> enclose_projection_in_grid(const ConstrainedImageSet& set,
                                                const PlotSettings& plot) {
  REACHFLOW_EXPECTS(plot.grid_size >= 1);
  std::vector<double> weights(set.get_basis()->get_variable_count() + 1);
  for (const int row : plot.axes) {
    const std::vector<double> sensitivities = set.get_rows()[row].compute_sensitivities();
    const double total = compute_l1_norm(sensitivities) + underflow_bound;
    for (std::size_t axis = 0; axis < weights.size(); ++axis)
      weights[axis] += sensitivities[axis] / total;
  }
  std::vector<int> axes(weights.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::erase_if(axes, [&](int axis) { return !(weights[axis] > 0); });
  std::ranges::stable_sort(axes, std::greater<>(), [&](int axis) { return weights[axis]; });
  std::size_t split_axis_count = 0;
  for (int count = plot.grid_size;
       plot.grid_size > 1 && split_axis_count < axes.size() && count <= max_grid_cell_count;
       count *= plot.grid_size)
    ++split_axis_count;
  std::vector<Polygon> cells;
  append_grid_cells(set, std::span(axes).first(split_axis_count), plot, cells);
  return cells;
}

}  // namespace

Polygon make_rectangle(const Interval& x, const Interval& y) {
  return {{x.get_lower(), y.get_lower()},
          {x.get_upper(), y.get_lower()},
          {x.get_upper(), y.get_upper()},
          {x.get_lower(), y.get_upper()},
          {x.get_lower(), y.get_lower()}};
}

std::vector<Polygon> project_set_to_polygons(const Enclosure& states, const PlotSettings& plot) {
  switch (plot.shape) {
    case PlotSettings::Shape::Interval:
      return {make_printable_rectangle(states.enclose_linear_form(make_axis_form(plot.axes[0])),
                                       states.enclose_linear_form(make_axis_form(plot.axes[1])))};
    case PlotSettings::Shape::Octagon: return {enclose_projection_in_octagon(states, plot)};
    case PlotSettings::Shape::Grid: return enclose_projection_in_grid(states.get_image_set(), plot);
  }
  return {};
}

}  // namespace reachflow
