#pragma once

#include <set>
#include <vector>

#include "core/model/unsafe_set.h"

namespace reachflow {

/// Finds the dead variables of each mode: those that are reset before they are read. Unconstraining
/// a variable is always sound, and for a dead one it makes subsumption succeed much earlier.
class LivenessAnalysis {
 public:
  /// `network` must outlive this object.
  LivenessAnalysis(const Network& network, std::span<const UnsafeRegion> unsafe_regions);

  std::vector<int> find_dead_variables(ModeId mode) const;

 private:
  const Network& network_;
  std::set<int> always_live_;
  std::vector<std::vector<std::set<int>>> live_;  ///< By component and location.
};

}  // namespace reachflow
