#pragma once

#include <vector>

#include "core/numeric/interval.h"
#include "core/taylor/substitution.h"

namespace reachflow {

/// A box within the domain of a Taylor model: τ in [0, 1] and each ξ in [-1, 1].
///
/// Axis 0 is τ and axis 1 + l is variable l. The endpoints lie on a grid on which the affine map
/// onto the box is exact, so its image is a subset of the domain.
class Subdomain {
 public:
  /// Constructs the full domain.
  explicit Subdomain(int variable_count);

  int get_axis_count() const { return static_cast<int>(intervals_.size()); }
  const Interval& get_interval(int axis) const { return intervals_[axis]; }
  static Interval get_full_interval(int axis) { return {axis == 0 ? 0.0 : -1.0, 1}; }
  /// Returns the width along `axis` as a fraction of the full width.
  double get_width_fraction(int axis) const {
    return intervals_[axis].get_width() / get_full_interval(axis).get_width();
  }

  bool has_full_parameter_range() const;

  /// Sets the interval of `axis` to a superset of the intersection of `range` and the full
  /// interval.
  void set_interval(int axis, const Interval& range);

  /// Returns slice `index` of `count` equal slices along `axis`. The slices cover the box.
  Subdomain make_slice(int axis, int index, int count) const;

  /// Returns the affine map from the full interval of `axis` onto its interval in this box.
  AffineSubstitution get_affine_map(int axis) const {
    const double lo = intervals_[axis].get_lower();
    const double hi = intervals_[axis].get_upper();
    return axis == 0 ? AffineSubstitution{lo, hi - lo}
                     : AffineSubstitution{(lo + hi) / 2, (hi - lo) / 2};
  }

  /// Contains the image of `inner`, a box in coordinates relative to this one.
  Subdomain compose_subdomain(const Subdomain& inner) const;

 private:
  std::vector<Interval> intervals_;
};

}  // namespace reachflow
