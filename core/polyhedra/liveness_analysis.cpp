#include "core/polyhedra/liveness_analysis.h"

#include <algorithm>

namespace reachflow {
namespace {

void add_read_variables(const UpdateRelation& update, int variable_count,
                        std::set<int>& variables) {
  for (const Equation& equation : update.equations)
    equation.value.for_each_variable([&](int variable) { variables.insert(variable); });
  for (const Constraint& constraint : update.relation) {
    constraint.value.for_each_variable([&](int variable) {
      if (variable < variable_count) variables.insert(variable);
    });
  }
}

/// Marks a variable as live in each location from which a path without assignment to it reaches a
/// location where it is live.
void propagate_liveness(const Component& component, int variable_count,
                        std::vector<std::set<int>>& live) {
  std::vector<std::vector<std::pair<std::size_t, std::set<int>>>> sources(live.size());
  std::vector<std::pair<std::size_t, int>> worklist;
  for (std::size_t p = 0; p < live.size(); ++p) {
    for (const Edge& edge : component.locations[p].edges)
      sources[edge.target].emplace_back(p, edge.reset.get_updated_variables(variable_count));
    for (const int variable : live[p]) worklist.emplace_back(p, variable);
  }
  while (!worklist.empty()) {
    const auto [location, variable] = worklist.back();
    worklist.pop_back();
    for (const auto& [source, changed] : sources[location]) {
      if (!changed.contains(variable) && live[source].insert(variable).second)
        worklist.emplace_back(source, variable);
    }
  }
}

}  // namespace

LivenessAnalysis::LivenessAnalysis(const Network& network,
                                   std::span<const UnsafeRegion> unsafe_regions)
    : network_(network) {
  const int variable_count = network.variable_count;
  for (const Component& component : network.components) {
    std::vector<std::set<int>>& live = live_.emplace_back();
    for (const Location& location : component.locations) {
      std::set<int>& read = live.emplace_back();
      collect_variables(location.invariant, variable_count, read);
      add_read_variables(location.flow, variable_count, read);
      for (const Edge& edge : location.edges) {
        collect_variables(edge.guard, variable_count, read);
        add_read_variables(edge.reset, variable_count, read);
      }
    }
  }
  for (const UnsafeRegion& unsafe_region : unsafe_regions) {
    collect_variables(
        unsafe_region.constraints, variable_count,
        unsafe_region.locations.empty()
            ? always_live_
            : live_[unsafe_region.locations.front().first][unsafe_region.locations.front().second]);
  }
  for (std::size_t c = 0; c < live_.size(); ++c)
    propagate_liveness(network.components[c], variable_count, live_[c]);
}

std::vector<int> LivenessAnalysis::find_dead_variables(ModeId mode) const {
  const Network::LocationVector locations = network_.get_locations(mode);
  std::vector<int> dead;
  for (int variable = 0; variable < network_.variable_count; ++variable) {
    bool is_live = always_live_.contains(variable);
    for (std::size_t c = 0; c < locations.size(); ++c)
      is_live = is_live || live_[c][locations[c]].contains(variable);
    if (!is_live) dead.push_back(variable);
  }
  return dead;
}

}  // namespace reachflow
