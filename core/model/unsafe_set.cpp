#include "core/model/unsafe_set.h"

#include <algorithm>

namespace reachflow {

UnsafeSet::UnsafeSet(const Network& network, std::vector<UnsafeRegion> regions)
    : variable_count_(network.variable_count),
      location_counts_(network.get_location_counts()),
      regions_(std::move(regions)) {
  for (std::size_t r = 0; r < regions_.size(); ++r) {
    const auto& locations = regions_[r].locations;
    (locations.empty() ? global_indices_ : local_indices_[locations.front()]).push_back(r);
  }
}

std::span<const Conjunction> UnsafeSet::get_conjunctions(ModeId id) const {
  return conjunctions_.get_or_compute(id, [&] { return select_conjunctions(id); });
}

bool UnsafeSet::is_affine() const {
  return std::ranges::all_of(regions_, [&](const UnsafeRegion& region) {
    return is_affine_conjunction(region.constraints, variable_count_);
  });
}

std::vector<Conjunction> UnsafeSet::select_conjunctions(ModeId id) const {
  const Network::LocationVector locations = decode_mode_id(id, location_counts_);
  std::vector<std::size_t> candidates = global_indices_;
  for (std::size_t c = 0; c < locations.size(); ++c) {
    if (const auto entry = local_indices_.find({c, locations[c]}); entry != local_indices_.end())
      candidates.append_range(entry->second);
  }
  std::ranges::sort(candidates);
  const auto is_in_location = [&](const auto& required) {
    return locations[required.first] == required.second;
  };
  std::vector<Conjunction> conjunctions;
  for (const std::size_t r : candidates) {
    if (std::ranges::all_of(regions_[r].locations, is_in_location))
      conjunctions.push_back(regions_[r].constraints);
  }
  return conjunctions;
}

}  // namespace reachflow
