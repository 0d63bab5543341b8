#include "writers/plot/outlines.h"

#include <algorithm>
#include <cmath>

#include "core/hybrid/initial_set.h"
#include "core/numeric/polyhedron.h"

namespace reachflow {
namespace {

/// A curved boundary is drawn with a resolution of 2^-9 of the viewport along each axis.
constexpr int max_bisection_depth = 18;
/// Above this dimension an initial set is drawn as its bounding box, because an octagon is too
/// expensive.
constexpr int max_octagon_dimension = 50;

bool is_function_of_axes(AxisPair axes, const Constraint& constraint) {
  return !constraint.value.has_subexpression([&](const Expression& part) {
    return part.get_kind() == Expression::NodeKind::Variable &&
           std::ranges::count(axes, part.get_index()) == 0;
  });
}

/// Returns, for each unsafe region, its constraints that depend only on `axes`, over the variables
/// 0 and 1.
std::vector<ConstraintSet> project_unsafe_regions(const Model& model, AxisPair axes) {
  std::vector<Expression> substitutions(model.system.get_dimension() + 1);
  for (const int i : {0, 1}) substitutions[axes.at(i)] = Expression::make_variable(i);
  std::vector<ConstraintSet> regions;
  for (const UnsafeRegion& unsafe_region : model.specification.get_unsafe_regions()) {
    Conjunction projected_constraints;
    for (const Constraint& constraint : unsafe_region.constraints) {
      if (is_function_of_axes(axes, constraint))
        projected_constraints.emplace_back(constraint).value =
            constraint.value.substitute_variables(substitutions);
    }
    if (!projected_constraints.empty()) regions.emplace_back(projected_constraints, 2);
  }
  return regions;
}

void compute_rectangle_cover(const ConstraintSet& region, Box box, int remaining_depth,
                             std::vector<Polygon>& rectangles) {
  if (!region.simplify_within(box)) return;
  region.contract_box(box);
  const std::optional<ConstraintSet> active_constraints = region.simplify_within(box);
  if (!active_constraints) return;
  const auto is_axis_aligned = [](const RangeConstraint& constraint) {
    return constraint.form.size() == 1;
  };
  if (remaining_depth == 0 ||
      std::ranges::all_of(active_constraints->get_constraints(), is_axis_aligned))
    return rectangles.push_back(make_rectangle(box[0], box[1]));
  const Interval side = box[remaining_depth % 2];
  for (const Interval half :
       {Interval(side.get_lower(), side.get_midpoint()), {side.get_midpoint(), side.get_upper()}}) {
    box[remaining_depth % 2] = half;
    compute_rectangle_cover(*active_constraints, box, remaining_depth - 1, rectangles);
  }
}

/// Sorts the `vertices` of a convex polygon by angle, and closes the polygon.
Polygon sort_vertices(Polygon vertices) {
  std::array<double, 2> center{};
  for (const auto& [x, y] : vertices)
    center = {center[0] + x / static_cast<double>(vertices.size()),
              center[1] + y / static_cast<double>(vertices.size())};
  std::ranges::sort(vertices, {}, [&](const auto& vertex) {
    return std::atan2(vertex[1] - center[1], vertex[0] - center[0]);
  });
  vertices.push_back(vertices.front());
  return vertices;
}

}  // namespace

std::vector<Polygon> compute_initial_outlines(const Model& model, AxisPair axes) {
  std::vector<Polygon> outlines;
  PlotSettings plot;
  plot.axes = axes;
  for (const InitialSet& set : model.system.automaton->get_initial_sets()) {
    if (model.system.get_dimension() > max_octagon_dimension || !set.unbounded_variables.empty()) {
      Box box = enclose_initial_set(set);
      box.emplace_back(0);
      if (box[axes[0]].is_finite() && box[axes[1]].is_finite())
        outlines.push_back(make_rectangle(box[axes[0]], box[axes[1]]));
    } else if (std::optional<ConstrainedImageSet> states =
                   enclose_initial_set(model.system, model.solver, set, {})) {
      outlines.push_back(project_set_to_polygons(
                             ImageSetEnclosure(std::move(*states), WitnessGuarantee::None), plot)
                             .front());
    }
  }
  return outlines;
}

Viewport extend_to_unsafe_boundary(const Model& model, AxisPair axes, Viewport viewport) {
  const Box neighborhood{viewport[0] + make_symmetric_interval(viewport[0].get_width()),
                         viewport[1] + make_symmetric_interval(viewport[1].get_width())};
  for (const ConstraintSet& region : project_unsafe_regions(model, axes)) {
    std::vector<Polygon> rectangles;
    compute_rectangle_cover(region, neighborhood, max_bisection_depth - 4, rectangles);
    const auto extend_viewport = [&](const Polygon& rectangle) {
      Viewport extended = viewport;
      for (const int i : {0, 1})
        extended.at(i) = compute_hull(
            viewport.at(i),
            std::clamp(viewport.at(i).get_midpoint(), rectangle[0].at(i), rectangle[2].at(i)));
      return extended;
    };
    const auto compute_area = [&](const Polygon& rectangle) {
      return extend_viewport(rectangle)[0].get_width() * extend_viewport(rectangle)[1].get_width();
    };
    if (!rectangles.empty())
      viewport = extend_viewport(std::ranges::min(rectangles, {}, compute_area));
  }
  return viewport;
}

std::vector<Polygon> compute_unsafe_outlines(const Model& model, AxisPair axes,
                                             const Viewport& viewport) {
  std::vector<Polygon> rectangles;
  for (const ConstraintSet& region : project_unsafe_regions(model, axes))
    compute_rectangle_cover(region, {viewport[0], viewport[1]}, max_bisection_depth, rectangles);
  return rectangles;
}

bool is_unsafe_set_projected(const Model& model, AxisPair axes) {
  return std::ranges::any_of(
      model.specification.get_unsafe_regions(), [&](const UnsafeRegion& unsafe_region) {
        return (!unsafe_region.locations.empty() &&
                model.system.automaton->list_modes().size() != 1) ||
               !std::ranges::all_of(unsafe_region.constraints, [&](const Constraint& constraint) {
                 return is_function_of_axes(axes, constraint);
               });
      });
}

Polygon clamp_box_to_viewport(const Viewport& box, const Viewport& viewport) {
  const auto clamp_range = [&](int i) {
    const Interval& limits = viewport.at(i);
    return Interval(std::clamp(box.at(i).get_lower(), limits.get_lower(), limits.get_upper()),
                    std::clamp(box.at(i).get_upper(), limits.get_lower(), limits.get_upper()));
  };
  return make_rectangle(clamp_range(0), clamp_range(1));
}

Polygon compute_cell_outline(const StateCell& cell, AxisPair axes, const Viewport& viewport) {
  Box box = cell.box;
  box.resize(std::max<std::size_t>(box.size(), std::ranges::max(axes) + 1),
             Interval::make_entire_line());
  for (const int i : {0, 1}) {
    if (!box[axes.at(i)].intersects(viewport.at(i))) return {};
    box[axes.at(i)] = intersect_enclosures(box[axes.at(i)], viewport.at(i));
  }
  if (cell.constraints.empty() || std::ranges::max(axes) >= std::ssize(cell.box))
    return make_rectangle(box[axes[0]], box[axes[1]]);
  Polyhedron polyhedron(static_cast<int>(box.size()), cell.constraints);
  for (int axis = 0; axis < polyhedron.get_dimension(); ++axis) {
    if (std::ranges::count(axes, axis) > 0) continue;
    polyhedron.unconstrain_variable(axis);
    box[axis] = 0;
  }
  for (const LinearConstraint& constraint : to_linear_constraints(box))
    polyhedron.intersect_set_with(constraint);
  if (polyhedron.is_empty()) return {};
  Polygon vertices;
  for (const Box& vertex : polyhedron.get_generators().vertices)
    vertices.push_back({vertex[axes[0]].get_midpoint(), vertex[axes[1]].get_midpoint()});
  return sort_vertices(std::move(vertices));
}

}  // namespace reachflow
