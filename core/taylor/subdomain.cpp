#include "core/taylor/subdomain.h"

#include <algorithm>
#include <cmath>

#include "core/support/precondition.h"

namespace reachflow {

Subdomain::Subdomain(int variable_count) : intervals_(variable_count + 1, get_full_interval(1)) {
  intervals_[0] = get_full_interval(0);
}

bool Subdomain::has_full_parameter_range() const {
  return std::all_of(intervals_.begin() + 1, intervals_.end(),
                     [](const Interval& side) { return side == get_full_interval(1); });
}

void Subdomain::set_interval(int axis, const Interval& range) {
  REACHFLOW_EXPECTS(axis >= 0 && axis < get_axis_count());
  constexpr double grid = 0x1p51;
  const Interval full_interval = get_full_interval(axis);
  if (range.contains(full_interval)) {
    intervals_[axis] = full_interval;
    return;
  }
  const auto to_grid_units = [&](double x) {
    return std::clamp(x, full_interval.get_lower(), full_interval.get_upper()) * grid;
  };
  intervals_[axis] = {std::floor(to_grid_units(range.get_lower())) / grid,
                      std::ceil(to_grid_units(range.get_upper())) / grid};
}

Subdomain Subdomain::make_slice(int axis, int index, int count) const {
  REACHFLOW_EXPECTS(index >= 0 && index < count);
  const Interval& full_interval = intervals_[axis];
  const auto get_split_point = [&](int i) {
    return i == count ? full_interval.get_upper()
                      : full_interval.get_lower() + full_interval.get_width() * i / count;
  };
  Subdomain slice = *this;
  slice.set_interval(
      axis, compute_hull(Interval(get_split_point(index)), Interval(get_split_point(index + 1))));
  return slice;
}

Subdomain Subdomain::compose_subdomain(const Subdomain& inner) const {
  REACHFLOW_EXPECTS(inner.get_axis_count() >= get_axis_count());
  Subdomain result = *this;
  for (int axis = 0; axis < get_axis_count(); ++axis) {
    if (inner.get_interval(axis) == get_full_interval(axis)) continue;
    const AffineSubstitution map = get_affine_map(axis);
    result.set_interval(axis, map.offset + map.scale * inner.get_interval(axis));
  }
  return result;
}

}  // namespace reachflow
