#pragma once

#include <vector>

#include "core/sets/constrained_image_set.h"

namespace reachflow {

/// The part of an initial set that an engine does not integrate: the rows without a derivative,
/// and the constraints. If the elapsed time is one of these rows, it increases at rate 1.
class AuxiliaryRows {
 public:
  /// The first `state_count` rows of `start` are integrated.
  AuxiliaryRows(const ConstrainedImageSet& start, int state_count);

  std::size_t size() const { return rows_.size(); }
  bool has_constraints() const { return !constraints_.empty(); }
  bool has_parameter_dependency(int parameter) const;

  /// Restricts ξ to `subdomain`, and rescales the subdomain to the unit box.
  void restrict_domain(const Subdomain& subdomain);

  /// Returns the set with the integrated `rows`, at the local times `time` + `duration`·τ.
  ConstrainedImageSet complete_set(std::vector<TaylorModel> rows, double time,
                                   double duration) const;
  /// Appends the elapsed time to the bounding box of the integrated rows, unless it is among them.
  void complete_box(Box& box, const Interval& local_time) const {
    if (has_time_row_) box.push_back(entry_time_ + local_time);
  }

 private:
  int variable_count_;
  bool has_time_row_;
  std::vector<TaylorModel> rows_;
  std::vector<RangeConstraint> constraints_;
  Interval entry_time_;
};

}  // namespace reachflow
