#include "core/hybrid/template_polytope.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "core/hybrid/heuristics/hints.h"
#include "core/support/precondition.h"
#include "core/taylor/range.h"

namespace reachflow {
namespace {

Interval enclose_normal_projection(SupportFunction& support_function, const LinearForm& normal,
                                   const std::optional<Interval>& sufficient_range) {
  return support_function.enclose_linear_form(
      normal, suggest_hybrid_work_limits().bisections_per_facet, sufficient_range);
}

std::optional<Interval> find_box_side(const Box& box, std::size_t index) {
  return box.empty() ? std::nullopt : std::optional(box[index]);
}

}  // namespace

Box enclose_set_in_tight_box(const ConstrainedImageSet& set, SupportFunction& support_function,
                             const Box& sufficient_box) {
  Box box;
  for (int axis = 0; axis <= set.get_time_axis(); ++axis)
    box.push_back(enclose_normal_projection(support_function, make_axis_form(axis),
                                            find_box_side(sufficient_box, axis)));
  return box;
}

TemplatePolytope::TemplatePolytope(std::vector<int> axes, Matrix normals)
    : axes_(std::move(axes)), normals_(std::move(normals)) {
  REACHFLOW_EXPECTS(is_valid_template(axes_, normals_));
}

bool TemplatePolytope::is_valid_template(std::span<const int> axes, const Matrix& normals) {
  const std::size_t size = axes.size();
  return normals.get_row_count() == size && normals.get_column_count() == size &&
         (axes.empty() || axes.front() >= 0) &&
         std::ranges::adjacent_find(axes, std::greater_equal()) == axes.end() &&
         std::ranges::all_of(std::span(normals.data(), size * size),
                             [](double entry) { return std::isfinite(entry); });
}

LinearForm TemplatePolytope::get_normal(std::size_t facet) const {
  LinearForm form;
  for (std::size_t j = 0; j < axes_.size(); ++j) {
    if (normals_(facet, j) != 0) form.push_back({axes_[j], normals_(facet, j)});
  }
  return form;
}

void TemplatePolytope::extend_hull(SupportFunction& support_function, const Box& box) {
  REACHFLOW_EXPECTS(axes_.empty() || axes_.back() < std::ssize(box));
  reachflow::extend_hull(box_, box);
  Box support_ranges;
  for (std::size_t facet = 0; facet < axes_.size(); ++facet) {
    const LinearForm form = get_normal(facet);
    const Interval box_range = enclose_form(form, box);
    support_ranges.push_back(
        form.size() == 1
            ? box_range
            : intersect_enclosures(
                  box_range, enclose_normal_projection(support_function, form,
                                                       find_box_side(support_ranges_, facet))));
  }
  reachflow::extend_hull(support_ranges_, support_ranges);
}

void TemplatePolytope::inflate_facets(double fraction, const Box& margins, const Box& limits) {
  REACHFLOW_EXPECTS(
      std::ranges::all_of(margins, [](const Interval& margin) { return margin.contains(0); }));
  // A symmetric interval with a negative or NaN radius is the entire line, so no facet moves
  // inward.
  for (std::size_t facet = 0; facet < support_ranges_.size(); ++facet) {
    support_ranges_[facet] +=
        make_symmetric_interval(fraction * support_ranges_[facet].get_width()) +
        enclose_form(get_normal(facet), margins);
  }
  for (std::size_t i = 0; i < box_.size(); ++i) {
    box_[i] = intersect_enclosures(
        box_[i] + make_symmetric_interval(fraction * box_[i].get_width()) + margins[i], limits[i]);
  }
}

bool TemplatePolytope::contains(SupportFunction& support_function, const Box& box) const {
  if (!std::ranges::equal(box_, box, &Interval::contains)) return false;
  for (std::size_t facet = 0; facet < support_ranges_.size(); ++facet) {
    const LinearForm form = get_normal(facet);
    if (!support_ranges_[facet].contains(enclose_form(form, box)) &&
        !support_ranges_[facet].contains(
            enclose_normal_projection(support_function, form, support_ranges_[facet])))
      return false;
  }
  return true;
}

bool TemplatePolytope::parameterize_parallelotope(std::vector<TaylorModel>& rows) const {
  const std::optional<Matrix> inverse = estimate_inverse(normals_);
  if (!inverse) return false;
  // With N the normals, B an approximate inverse of N and c any point:
  //   x = c + B·N(x - c) + (I - B·N)(x - c).
  const std::size_t size = axes_.size();
  Box offsets = support_ranges_;
  for (std::size_t facet = 0; facet < size; ++facet) {
    for (std::size_t j = 0; j < size; ++j) {
      offsets[facet] += -Interval(normals_(facet, j)) * box_[axes_[j]].get_midpoint();
    }
  }
  for (std::size_t i = 0; i < size; ++i) {
    TaylorModel& row = rows[axes_[i]];
    Interval constant = box_[axes_[i]].get_midpoint();
    for (std::size_t j = 0; j < size; ++j) {
      const Interval entry = (*inverse)(i, j);
      constant += entry * offsets[j].get_midpoint();
      row.add_term(0, 1 + axes_[j], entry * offsets[j].get_radius());
      Interval residual = i == j ? 1 : 0;
      for (std::size_t k = 0; k < size; ++k)
        residual += -Interval((*inverse)(i, k)) * normals_(k, j);
      constant += residual * make_symmetric_interval(box_[axes_[j]].get_radius());
    }
    row.add_term(0, 0, constant);
  }
  return true;
}

ConstrainedImageSet TemplatePolytope::enclose_as_image_set() const {
  const auto axis_count = static_cast<int>(box_.size());
  const auto basis = std::make_shared<const MonomialBasis>(axis_count, 1);
  std::vector<TaylorModel> rows(axis_count, TaylorModel(basis, 0, 1));
  const bool is_parallelotope = !axes_.empty() && parameterize_parallelotope(rows);
  for (int axis = 0; axis < axis_count; ++axis) {
    if (is_parallelotope && std::ranges::count(axes_, axis) > 0) continue;
    rows[axis].add_term(0, 0, box_[axis].get_midpoint());
    rows[axis].add_term(0, 1 + axis, box_[axis].get_radius());
  }
  // The polytope lies in `box_`, so a constraint to one of its sides excludes no point of it.
  std::vector<RangeConstraint> constraints;
  for (const int axis : axes_) {
    if (is_box_constraint_suggested(constraints.size(), enclose_range(rows[axis]), box_[axis])) {
      constraints.push_back(RangeConstraint::make_axis_range(axis, box_[axis]));
    }
  }
  return {std::move(rows), axis_count - 1, std::move(constraints)};
}

}  // namespace reachflow
