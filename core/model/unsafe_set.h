#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "core/model/network.h"
#include "core/support/memo_table.h"

namespace reachflow {

/// One disjunct of the unsafe set.
struct UnsafeRegion {
  /// Pairs of a component index and the index of the location that it must be in.
  std::vector<std::pair<std::size_t, std::size_t>> locations;
  Conjunction constraints;
};

/// A union of regions over the locations of a network. All methods are thread-safe.
class UnsafeSet {
 public:
  /// Accepts the mode ids of `network`, and keeps no reference to it.
  UnsafeSet(const Network& network, std::vector<UnsafeRegion> regions);

  std::span<const UnsafeRegion> get_regions() const { return regions_; }
  /// Returns the constraints of the regions that apply in mode `id`, in the order of
  /// `get_regions`. They are selected on first use, and valid for the lifetime of this object.
  std::span<const Conjunction> get_conjunctions(ModeId id) const;
  bool is_affine() const;

 private:
  std::vector<Conjunction> select_conjunctions(ModeId id) const;

  int variable_count_;
  std::vector<std::size_t> location_counts_;
  std::vector<UnsafeRegion> regions_;
  /// The indices of the regions that apply in every mode.
  std::vector<std::size_t> global_indices_;
  /// The indices of the other regions, keyed by the first (component, location) pair of each.
  std::map<std::pair<std::size_t, std::size_t>, std::vector<std::size_t>> local_indices_;
  MemoTable<ModeId, std::vector<Conjunction>> conjunctions_;
};

}  // namespace reachflow
