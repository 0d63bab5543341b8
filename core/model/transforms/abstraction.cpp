#include "core/model/transforms/abstraction.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "core/model/transforms/dwell_time_bound.h"
#include "core/model/transforms/simulation_monitor.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

/// Returns an update that leaves each variable in both `variables` and `relevant` unconstrained.
UpdateRelation make_havoc_update(const std::set<int>& variables, const std::set<int>& relevant,
                                 int variable_count) {
  UpdateRelation update;
  for (const int variable : variables) {
    const Expression primed = Expression::make_variable(variable_count + variable);
    if (relevant.contains(variable)) update.relation.push_back({Expression() * primed, 0, 0});
  }
  return update;
}

/// Returns one component that over-approximates the effect of all `absent` components on the
/// `present` network. A variable is held constant only if neither that network nor
/// `unsafe_regions`, which encodes the abstraction's requirements, reads it. So no run is lost.
Component make_environment(const Network& present, std::span<const UnsafeRegion> unsafe_regions,
                           std::span<const Component* const> absent) {
  const int variable_count = present.variable_count;
  std::set<int> relevant;
  for (const Component& component : present.components)
    relevant.merge(component.get_referenced_variables(variable_count));
  for (const UnsafeRegion& region : unsafe_regions)
    collect_variables(region.constraints, variable_count, relevant);
  std::set<int> flow_variables;
  std::map<std::string, std::set<int>> reset_variables;  // Keyed by label; "" has the union.
  for (const Component* const component : absent) {
    flow_variables.merge(component->get_flow_variables(variable_count));
    reset_variables[""].merge(component->get_reset_variables(variable_count));
    component->for_each_edge([&](const Edge& edge) {
      reset_variables[edge.label].merge(edge.reset.get_updated_variables(variable_count));
    });
  }
  Component result{"environment", {Location()}, {}};
  result.locations.front().name = "any";
  result.locations.front().flow = make_havoc_update(flow_variables, relevant, variable_count);
  for (const auto& [label, variables] : reset_variables) {
    Edge edge;
    edge.label = label;
    edge.reset = make_havoc_update(variables, relevant, variable_count);
    if (edge.reset.relation.empty()) continue;
    if (!label.empty()) result.labels.insert(label);
    result.locations.front().edges.push_back(std::move(edge));
  }
  return result;
}

/// Returns `model` with `network` as its network. `map_locations` converts the location vector of
/// each initial set.
Model replace_network(
    Model model, Network network,
    const std::function<Network::LocationVector(Network::LocationVector)>& map_locations) {
  if (!network.has_representable_mode_ids())
    throw UnsupportedAbstractionError("with this abstraction the network has 2^63 or more modes");
  const std::span sets = model.system.automaton->get_initial_sets();
  std::vector<InitialSet> initial_sets(sets.begin(), sets.end());
  for (InitialSet& set : initial_sets)
    set.mode = network.get_mode_id(map_locations(model.system.network->get_locations(set.mode)));
  model.set_network(std::move(network), std::move(initial_sets));
  return model;
}

/// An abstraction may skip jumps, each of which resets the visit clock, so it cannot preserve the
/// bound on a visit. Removing the bound only adds runs.
Model remove_dwell_time_bound(Model model) {
  if (!model.system.dwell_clock) return model;
  model = replace_network(model, strip_dwell_time_bound(model.system), std::identity());
  model.specification.bounds.local_horizon.reset();
  model.specification.bounds.horizon_origin = HorizonOrigin::Given;
  return model;
}

}  // namespace

Model make_simulation_check_model(const Model& original) {
  REACHFLOW_EXPECTS(!original.system.network->abstractions.empty());
  const Model model = remove_dwell_time_bound(original);
  const Network& network = *model.system.network;
  const Abstraction& abstraction = network.abstractions.front();
  const SimulationMonitor monitor = make_simulation_monitor(model.system, model.specification);
  Network monitored{.variable_count = network.variable_count,
                    .components = {monitor.component},
                    .abstractions = {}};
  std::vector<std::size_t> assumed;
  std::vector<const Component*> absent;
  std::set<std::string> environment_labels;
  for (std::size_t c = 0; c < network.components.size(); ++c) {
    const Component& component = network.components[c];
    if (std::ranges::count(abstraction.assumed_components, c) > 0) {
      assumed.push_back(c);
      monitored.components.push_back(component);
    } else if (c != abstraction.replaced_component) {
      absent.push_back(&component);
      environment_labels.insert(component.labels.begin(), component.labels.end());
    }
  }
  // An absent participant may block a jump with its label, so such a jump cannot be assumed to stop
  // time.
  for (Component& component : monitored.components) {
    for (Location& location : component.locations) {
      for (Edge& edge : location.edges)
        edge.is_urgent = edge.is_urgent && !environment_labels.contains(edge.label);
    }
  }
  monitored.components.push_back(make_environment(monitored, monitor.violations, absent));
  Model result =
      replace_network(model, std::move(monitored), [&](const Network::LocationVector& locations) {
        Network::LocationVector initial_locations{monitor.get_location_index(
            locations[abstraction.replaced_component], abstraction.initial_location)};
        for (const std::size_t c : assumed) initial_locations.push_back(locations[c]);
        initial_locations.push_back(0);
        return initial_locations;
      });
  result.set_unsafe_regions(monitor.violations);
  result.specification.bounds.max_jumps = RunBounds::unbounded_jumps;
  return result;
}

Model substitute_abstraction(const Model& original) {
  REACHFLOW_EXPECTS(!original.system.network->abstractions.empty());
  const Model model = remove_dwell_time_bound(original);
  Network network = *model.system.network;
  const Abstraction abstraction = network.abstractions.front();
  network.abstractions.erase(network.abstractions.begin());
  Component& component = network.components[abstraction.replaced_component];
  // The weaker guards of an abstraction would stop time where the concrete system does not.
  for (const Component& other : network.components) {
    other.for_each_edge([&](const Edge& edge) {
      if (&other != &component && edge.is_urgent && component.labels.contains(edge.label))
        throw UnsupportedAbstractionError(
            fmt::format("an abstraction cannot synchronize on the label {}, because another "
                        "automaton has an urgent jump with that label",
                        edge.label));
    });
  }
  auto unsafe_regions = std::ranges::to<std::vector>(model.specification.get_unsafe_regions());
  for (UnsafeRegion& region : unsafe_regions) {
    for (auto& [component_index, location] : region.locations) {
      if (component_index != abstraction.replaced_component) continue;
      const std::string& name = component.locations[location].name;
      const std::vector<Location>& locations = abstraction.automaton.locations;
      location = std::ranges::find(locations, name, &Location::name) - locations.begin();
      if (location == locations.size())
        throw UnsupportedAbstractionError(fmt::format(
            "the unsafe set refers to mode {}, so the abstraction needs a mode with that name",
            name));
    }
  }
  component.locations = abstraction.automaton.locations;
  Model result = replace_network(model, std::move(network), [&](Network::LocationVector locations) {
    locations[abstraction.replaced_component] = abstraction.initial_location;
    return locations;
  });
  if (model.specification.has_unsafe_set()) result.set_unsafe_regions(std::move(unsafe_regions));
  return result;
}

}  // namespace reachflow
