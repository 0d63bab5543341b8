#include "core/model/transforms/flatten.h"

#include <map>
#include <ranges>
#include <utility>

#include "core/support/precondition.h"

namespace reachflow {

UpdateRelation make_reset(std::span<const Expression> values) {
  UpdateRelation reset;
  for (int i = 0; i < std::ssize(values); ++i) {
    if (!values[i].is_variable(i)) reset.equations.push_back({i, values[i]});
  }
  return reset;
}

std::optional<Model> flatten_network(Model model, std::size_t max_modes) {
  REACHFLOW_EXPECTS(!model.system.is_relational);
  const Automaton& product = *model.system.automaton;
  std::vector<ModeId> ids;
  std::map<ModeId, std::size_t> indices;
  const auto get_index = [&](ModeId id) {
    const auto [entry, inserted] = indices.try_emplace(id, ids.size());
    if (inserted) ids.push_back(id);
    return entry->second;
  };
  auto initial_sets = std::ranges::to<std::vector>(product.get_initial_sets());
  for (InitialSet& set : initial_sets) set.mode = ModeId{get_index(set.mode)};

  Network network;
  std::vector<UnsafeRegion> unsafe_regions;
  std::vector<Location>& locations = network.components.emplace_back().locations;
  while (locations.size() < ids.size()) {
    if (ids.size() > max_modes) return std::nullopt;
    const ModeId id = ids[locations.size()];
    for (const Conjunction& part : model.specification.get_unsafe_set(id))
      unsafe_regions.push_back({{{0, locations.size()}}, part});
    const Mode& mode = product.get_mode(id);
    Location& location = locations.emplace_back(
        Location{.name = mode.name,
                 .flow = {},
                 .invariant = mode.invariant,
                 .is_urgent = mode.is_urgent,
                 .accuracy_index = model.system.network->find_accuracy_index(id),
                 .edges = {}});
    for (int i = 0; i < model.system.get_dimension(); ++i)
      location.flow.equations.push_back({i, mode.derivatives[i]});
    for (const Jump& jump : product.get_outgoing_jumps(id)) {
      location.edges.push_back({static_cast<int>(location.edges.size()) + 1, get_index(jump.target),
                                "", jump.is_urgent, jump.guard, make_reset(jump.reset),
                                jump.aggregation});
    }
  }
  model.set_network(std::move(network), std::move(initial_sets));
  if (model.specification.has_unsafe_set()) model.set_unsafe_regions(std::move(unsafe_regions));
  return model;
}

}  // namespace reachflow
