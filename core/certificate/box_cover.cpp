#include "core/certificate/box_cover.h"

#include <utility>

#include "core/certificate/heuristics/hints.h"
#include "core/sets/support_function.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

class BoxCoverBuilder {
 public:
  explicit BoxCoverBuilder(std::span<const double> cover_widths) : cover_widths_(cover_widths) {}

  std::vector<Box> take_boxes() { return std::move(boxes_); }

  /// Bisects the domain of ξ while the polynomial part dominates the width, and then the bounding
  /// box.
  void add_set(const ConstrainedImageSet& states, int depth) {
    SupportFunction bounds(states);
    Box box;
    for (int i = 0; i < states.get_variable_count(); ++i)
      box.push_back(bounds.enclose_linear_form(make_axis_form(i)));
    const int parameter_count = states.get_basis()->get_variable_count();
    const int axis =
        depth > 0 ? suggest_subdomain_axis(states.get_rows(), box, cover_widths_).value_or(-1) : -1;
    // Axis 0 of a subdomain is time, and the axes of ξ follow.
    if (axis < 0 || axis > parameter_count)
      return add_box(
          box,
          is_leaf(box, depth) ? std::vector<SlabConstraint>() : compute_diagonal_slabs(bounds, box),
          depth);
    for (const int half : {0, 1}) {
      ConstrainedImageSet subset =
          states.restrict_to_subdomain(Subdomain(parameter_count).make_slice(axis, half, 2));
      if (subset.intersect_constraints({})) add_set(subset, depth - 1);
    }
  }

 private:
  struct SlabConstraint {
    LinearForm form;
    Interval range;
  };

  bool is_leaf(const Box& box, int depth) const {
    const std::size_t axis = find_widest_axis(box, cover_widths_);
    return depth == 0 || box[axis].get_width() <= cover_widths_[axis] || !box[axis].is_finite();
  }

  /// Bounds the set in diagonal directions, to exclude the corners of `box` that its generators do
  /// not reach.
  std::vector<SlabConstraint> compute_diagonal_slabs(SupportFunction& bounds,
                                                     const Box& box) const {
    std::vector<SlabConstraint> slabs;
    for (int i = 0; i < std::ssize(box); ++i) {
      for (int j = 0; j < i && box[i].get_width() > cover_widths_[i]; ++j) {
        for (const double slope : certificate_tuning::diagonal_slopes) {
          LinearForm form{{j, slope * box[i].get_width()}, {i, box[j].get_width()}};
          const Interval range = bounds.enclose_linear_form(form);
          slabs.push_back({std::move(form), range});
        }
      }
    }
    return slabs;
  }

  void add_box(const Box& box, const std::vector<SlabConstraint>& slabs, int depth) {
    bool is_inside = true;
    for (const auto& [form, range] : slabs) {
      const Interval values = enclose_form(form, box);
      if (!values.intersects(range)) return;
      is_inside = is_inside && range.contains(values);
    }
    if (is_inside || is_leaf(box, depth)) return boxes_.push_back(box);
    for (const Box& half : bisect_box(box, find_widest_axis(box, cover_widths_)))
      add_box(half, slabs, depth - 1);
  }

  std::span<const double> cover_widths_;
  std::vector<Box> boxes_;
};

}  // namespace

std::vector<Box> compute_box_cover(const ConstrainedImageSet& states,
                                   std::span<const double> cover_widths, int depth) {
  REACHFLOW_EXPECTS(depth >= 0 && std::ssize(cover_widths) == states.get_variable_count());
  BoxCoverBuilder builder(cover_widths);
  builder.add_set(states, depth);
  return builder.take_boxes();
}

std::size_t find_widest_axis(const Box& box, std::span<const double> units) {
  std::size_t axis = 0;
  for (std::size_t i = 1; i < box.size(); ++i) {
    if (box[i].get_width() / units[i] > box[axis].get_width() / units[axis]) axis = i;
  }
  return axis;
}

std::array<Box, 2> bisect_box(const Box& box, std::size_t axis) {
  std::array halves{box, box};
  halves[0][axis] = {box[axis].get_lower(), box[axis].get_midpoint()};
  halves[1][axis] = {box[axis].get_midpoint(), box[axis].get_upper()};
  return halves;
}

}  // namespace reachflow
