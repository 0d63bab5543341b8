#include "core/certificate/box_union.h"

#include <algorithm>

namespace reachflow {
namespace {

/// True if `other` ∩ `box` has the same dimension as `box`.
bool has_proper_overlap(const Box& other, const Box& box) {
  return std::ranges::equal(other, box, [](const Interval& other_side, const Interval& side) {
    return side.get_lower() == side.get_upper() ? other_side.contains(side)
                                                : other_side.get_lower() < side.get_upper() &&
                                                      side.get_lower() < other_side.get_upper();
  });
}

}  // namespace

bool visit_uncovered_parts(const Box& query, std::span<const Box* const> boxes,
                           const std::function<bool(const Box&)>& visit) {
  std::vector pending{std::pair(query, boxes.begin())};
  while (!pending.empty()) {
    auto [box, next] = std::move(pending.back());
    pending.pop_back();
    while (next != boxes.end() && !has_proper_overlap(**next, box)) ++next;
    if (next == boxes.end()) {
      if (!visit(box)) return false;
      continue;
    }
    for (std::size_t i = 0; i < box.size(); ++i) {
      const Interval side = box[i];
      const Interval overlap = intersect_enclosures(side, (**next)[i]);
      for (const auto& [lo, hi] : {std::pair(side.get_lower(), overlap.get_lower()),
                                   {overlap.get_upper(), side.get_upper()}}) {
        if (lo < hi) pending.emplace_back(box, next + 1).first[i] = {lo, hi};
      }
      box[i] = overlap;
    }
  }
  return true;
}

BoxUnion::BoxUnion(std::vector<const Box*> boxes) {
  for (const Box* const box : boxes) extend_hull(hull_, *box);
  constexpr std::size_t max_leaf_size = 8;
  if (boxes.size() <= max_leaf_size) {
    boxes_ = std::move(boxes);
    return;
  }
  std::vector<double> relative_widths;
  for (std::size_t i = 0; i < hull_.size(); ++i) {
    double width_sum = underflow_bound;
    for (const Box* const box : boxes) width_sum += (*box)[i].get_width();
    relative_widths.push_back(hull_[i].get_width() / width_sum);
  }
  const auto axis = std::ranges::max_element(relative_widths) - relative_widths.begin();
  const auto median = boxes.begin() + std::ssize(boxes) / 2;
  std::ranges::nth_element(boxes, median, {},
                           [&](const Box* box) { return (*box)[axis].get_midpoint(); });
  children_.emplace_back(std::vector(boxes.begin(), median));
  children_.emplace_back(std::vector(median, boxes.end()));
}

bool BoxUnion::contains(const Box& box) const {
  std::vector<const Box*> overlapping;
  collect_overlapping(box, overlapping);
  return visit_uncovered_parts(box, overlapping, [](const Box& /*rest*/) { return false; });
}

void BoxUnion::collect_overlapping(const Box& box, std::vector<const Box*>& overlapping) const {
  if (!has_proper_overlap(hull_, box)) return;
  for (const Box* const other : boxes_) {
    if (has_proper_overlap(*other, box)) overlapping.push_back(other);
  }
  for (const BoxUnion& child : children_) child.collect_overlapping(box, overlapping);
}

}  // namespace reachflow
