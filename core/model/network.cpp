#include "core/model/network.h"

#include <algorithm>
#include <utility>

#include "core/support/precondition.h"

namespace reachflow {
namespace {

/// Returns true if the names of the modes of `network` include the location of `component`.
bool is_in_mode_name(const Network& network, std::size_t component) {
  const auto has_several_locations = [](const Component& candidate) {
    return candidate.locations.size() > 1;
  };
  return has_several_locations(network.components[component]) ||
         (component == 0 && std::ranges::none_of(network.components, has_several_locations));
}

}  // namespace

std::set<int> UpdateRelation::get_updated_variables(int variable_count) const {
  std::set<int> updated;
  for (const Equation& equation : equations) updated.insert(equation.variable);
  for (const Constraint& constraint : relation) {
    constraint.value.for_each_variable([&](int variable) {
      if (variable >= variable_count) updated.insert(variable - variable_count);
    });
  }
  return updated;
}

Conjunction UpdateRelation::to_constraints(int variable_count) const {
  Conjunction result = relation;
  for (const auto& [variable, value] : equations)
    result.push_back({Expression::make_variable(variable_count + variable) - value, 0, 0});
  return result;
}

std::vector<Expression> UpdateRelation::apply_update_to(std::vector<Expression> values) const {
  const auto variable_count = static_cast<int>(values.size());
  for (const int variable :
       relation.empty() ? std::set<int>() : get_updated_variables(variable_count))
    values[variable] = Expression::make_variable(variable_count + variable);
  for (const auto& [variable, value] : equations) values[variable] = value;
  return values;
}

std::set<int> Component::get_flow_variables(int variable_count) const {
  std::set<int> updated;
  for (const Location& location : locations)
    updated.merge(location.flow.get_updated_variables(variable_count));
  return updated;
}

std::set<int> Component::get_reset_variables(int variable_count) const {
  std::set<int> updated;
  for_each_edge(
      [&](const Edge& edge) { updated.merge(edge.reset.get_updated_variables(variable_count)); });
  return updated;
}

std::set<int> Component::get_referenced_variables(int variable_count) const {
  std::set<int> referenced;
  for (const Location& location : locations) {
    collect_variables(location.invariant, variable_count, referenced);
    collect_variables(location.flow.to_constraints(variable_count), variable_count, referenced);
  }
  for_each_edge([&](const Edge& edge) {
    collect_variables(edge.guard, variable_count, referenced);
    collect_variables(edge.reset.to_constraints(variable_count), variable_count, referenced);
  });
  return referenced;
}

void Component::for_each_edge(const std::function<void(const Edge&)>& visit) const {
  for (const Location& location : locations) std::ranges::for_each(location.edges, visit);
}

bool Network::has_representable_mode_ids() const {
  double mode_count = 1;
  for (const Component& component : components)
    mode_count *= static_cast<double>(component.locations.size());
  return mode_count < 0x1p63;
}

std::vector<std::size_t> Network::get_location_counts() const {
  std::vector<std::size_t> counts;
  for (const Component& component : components) counts.push_back(component.locations.size());
  return counts;
}

ModeId Network::get_mode_id(const LocationVector& locations) const {
  REACHFLOW_EXPECTS(locations.size() == components.size());
  std::uint64_t id = 0;
  for (std::size_t c = components.size(); c-- > 0;)
    id = id * components[c].locations.size() + locations[c];
  return ModeId{id};
}

Network::LocationVector decode_mode_id(ModeId id, std::span<const std::size_t> location_counts) {
  Network::LocationVector locations;
  std::uint64_t quotient = std::to_underlying(id);
  for (const std::size_t count : location_counts) {
    locations.push_back(quotient % count);
    quotient /= count;
  }
  REACHFLOW_EXPECTS(quotient == 0);
  return locations;
}

Network::LocationVector Network::get_locations(ModeId id) const {
  return decode_mode_id(id, get_location_counts());
}

std::string Network::get_mode_name(ModeId id) const {
  const LocationVector locations = get_locations(id);
  std::string name;
  for (std::size_t c = 0; c < components.size(); ++c) {
    if (is_in_mode_name(*this, c))
      name += (name.empty() ? "" : ".") +
              components[c].get_qualified_name(components[c].locations[locations[c]]);
  }
  return name;
}

std::optional<ModeId> Network::find_mode(std::string_view name) const {
  const std::string dotted = std::string(name) + '.';
  std::string_view suffix = dotted;
  LocationVector locations(components.size());
  for (std::size_t c = 0; c < components.size(); ++c) {
    std::size_t max_match_length = 0;
    for (std::size_t p = 0; p < components[c].locations.size() && is_in_mode_name(*this, c); ++p) {
      const std::string prefix = components[c].get_qualified_name(components[c].locations[p]) + '.';
      if (prefix.size() > max_match_length && suffix.starts_with(prefix))
        std::tie(locations[c], max_match_length) = std::pair(p, prefix.size());
    }
    suffix.remove_prefix(max_match_length);
  }
  return get_mode_name(get_mode_id(locations)) == name ? std::optional(get_mode_id(locations))
                                                       : std::nullopt;
}

std::optional<std::size_t> Network::find_accuracy_index(ModeId id) const {
  const LocationVector locations = get_locations(id);
  for (std::size_t c = 0; c < components.size(); ++c) {
    if (const auto index = components[c].locations[locations[c]].accuracy_index) return index;
  }
  return std::nullopt;
}

bool Network::has_location(const std::function<bool(const Location&)>& predicate) const {
  return std::ranges::any_of(components, [&](const Component& component) {
    return std::ranges::any_of(component.locations, predicate);
  });
}

bool Network::has_relations() const {
  return has_location([](const Location& location) {
    return !location.flow.relation.empty() ||
           std::ranges::any_of(location.edges,
                               [](const Edge& edge) { return !edge.reset.relation.empty(); });
  });
}

bool Network::is_linear() const {
  const auto reads_state = [&](const Constraint& constraint) {
    return constraint.value.has_subexpression([&](const Expression& part) {
      return part.get_kind() == Expression::NodeKind::Variable && part.get_index() < variable_count;
    });
  };
  const auto has_varying_rates = [&](const Location& location) {
    return std::ranges::any_of(
               location.flow.equations,
               [](const Equation& equation) { return equation.value.has_variables(); }) ||
           std::ranges::any_of(location.flow.relation, reads_state);
  };
  const auto is_nonlinear = [&](const Location& location) {
    return !is_affine_conjunction(location.invariant, variable_count) ||
           !is_affine_conjunction(location.flow.relation, 2 * variable_count) ||
           std::ranges::any_of(location.edges, [&](const Edge& edge) {
             return !is_affine_conjunction(edge.guard, variable_count) ||
                    !is_affine_conjunction(edge.reset.to_constraints(variable_count),
                                           2 * variable_count);
           });
  };
  return !has_location(has_varying_rates) && !has_location(is_nonlinear);
}

}  // namespace reachflow
