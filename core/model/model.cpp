#include "core/model/model.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/support/precondition.h"

namespace reachflow {

void Model::set_network(Network network, std::vector<InitialSet> initial_sets) {
  REACHFLOW_EXPECTS(!network.components.empty() && network.has_representable_mode_ids());
  const auto is_unbounded = [](const InitialSet& set) { return !set.unbounded_variables.empty(); };
  network.variable_count = system.get_dimension();
  system.is_relational = network.has_relations() || std::ranges::any_of(initial_sets, is_unbounded);
  system.network = std::make_shared<const Network>(std::move(network));
  system.automaton = make_product_automaton(system.network, std::move(initial_sets));
  // Mode ids depend on the number of locations of each component.
  if (specification.has_unsafe_set())
    set_unsafe_regions(std::ranges::to<std::vector>(specification.get_unsafe_regions()));
}

void Model::set_unsafe_regions(std::vector<UnsafeRegion> regions) {
  REACHFLOW_EXPECTS(system.network != nullptr);
  specification.unsafe_set = std::make_shared<const UnsafeSet>(*system.network, std::move(regions));
}

}  // namespace reachflow
