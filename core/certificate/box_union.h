// Containment of a box in a union of boxes. It uses only comparisons, so it is exact.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/numeric/interval.h"

namespace reachflow {

/// Calls `visit` on closed boxes whose union contains `query` minus the union of `boxes`. Stops and
/// returns false as soon as `visit` returns false.
bool visit_uncovered_parts(const Box& query, std::span<const Box* const> boxes,
                           const std::function<bool(const Box&)>& visit);

/// A union of bounded boxes, stored as a bounding volume hierarchy. The boxes must outlive it.
class BoxUnion {
 public:
  explicit BoxUnion(std::vector<const Box*> boxes);

  bool contains(const Box& box) const;

 private:
  void collect_overlapping(const Box& box, std::vector<const Box*>& overlapping) const;

  Box hull_;
  std::vector<const Box*> boxes_;
  std::vector<BoxUnion> children_;
};

}  // namespace reachflow
