#include "parser/check_unsafe.h"

#include <algorithm>

#include "parser/constraints.h"

namespace reachflow {

std::vector<UnsafeRegion> check_unsafe_blocks(const Scope& scope, const ModeTable& modes,
                                              bool is_hybrid,
                                              std::span<const syntax::SetBlock> blocks) {
  std::vector<UnsafeRegion> regions;
  const auto add_region = [&](const syntax::SetEntry& set) {
    if (set.model_variables)
      throw InputError(set.model_variables->front(), "`tm var` is allowed only in `init`");
    regions.push_back({modes.find_locations(set.modes), check_constraints(scope, set.comparisons)});
  };
  for (const syntax::SetBlock& block : blocks) {
    // An empty block is the empty conjunction, or in a hybrid model the empty list of modes.
    if (block.has_unbraced_entry() || (block.sets.empty() && !is_hybrid))
      add_region(block.unbraced);
    std::ranges::for_each(block.sets, add_region);
  }
  return regions;
}

}  // namespace reachflow
