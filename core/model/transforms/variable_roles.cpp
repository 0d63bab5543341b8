#include "core/model/transforms/variable_roles.h"

#include <algorithm>

namespace reachflow {
namespace {

/// Returns, for each variable, the right-hand sides of its nontrivial flow and reset equations, and
/// a zero expression for each update with a relation that changes it.
std::vector<std::vector<Expression>> collect_right_hand_sides(const Network& network) {
  std::vector<std::vector<Expression>> right_hand_sides(network.variable_count);
  const auto add_update = [&](const UpdateRelation& update, bool is_flow) {
    for (const auto& [variable, value] : update.equations) {
      if (!(is_flow ? value.is_number() && value.get_value().is_equal_to(0)
                    : value.is_variable(variable)))
        right_hand_sides[variable].push_back(value);
    }
    for (const int variable : update.relation.empty()
                                  ? std::set<int>()
                                  : update.get_updated_variables(network.variable_count))
      right_hand_sides[variable].emplace_back();
  };
  for (const Component& component : network.components) {
    for (const Location& location : component.locations) add_update(location.flow, true);
    component.for_each_edge([&](const Edge& edge) { add_update(edge.reset, false); });
  }
  return right_hand_sides;
}

std::set<int> get_constrained_variables(const Network& network,
                                        std::span<const UnsafeRegion> unsafe_regions) {
  std::set<int> variables;
  const auto add_constraints = [&](const Conjunction& constraints) {
    collect_variables(constraints, network.variable_count, variables);
  };
  for (const Component& component : network.components) {
    for (const Location& location : component.locations) {
      add_constraints(location.invariant);
      add_constraints(location.flow.relation);
    }
    component.for_each_edge([&](const Edge& edge) {
      add_constraints(edge.guard);
      add_constraints(edge.reset.relation);
    });
  }
  for (const UnsafeRegion& region : unsafe_regions) add_constraints(region.constraints);
  return variables;
}

}  // namespace

std::vector<VariableRole> classify_variables(const System& system,
                                             const Specification& specification) {
  std::vector<VariableRole> roles(system.get_dimension(), VariableRole::OutsideConeOfInfluence);
  const std::vector<std::vector<Expression>> right_hand_sides =
      collect_right_hand_sides(*system.network);
  for (std::set<int> worklist =
           get_constrained_variables(*system.network, specification.get_unsafe_regions());
       !worklist.empty();) {
    const int variable = worklist.extract(worklist.begin()).value();
    if (roles[variable] != VariableRole::OutsideConeOfInfluence) continue;
    roles[variable] =
        right_hand_sides[variable].empty() ? VariableRole::Constant : VariableRole::Dynamic;
    for (const Expression& right_hand_side : right_hand_sides[variable])
      right_hand_side.for_each_variable([&](int dependency) { worklist.insert(dependency); });
  }
  if (system.is_discrete()) roles.back() = VariableRole::Constant;
  return roles;
}

std::vector<int> find_counters(const System& system, const Specification& specification) {
  std::set<int> reset_variables;
  for (const Component& component : system.network->components)
    reset_variables.merge(component.get_reset_variables(system.get_dimension()));
  if (reset_variables.empty()) return {};
  const std::vector<VariableRole> roles = classify_variables(system, specification);
  std::erase_if(reset_variables, [&](int variable) {
    return roles[variable] != VariableRole::OutsideConeOfInfluence;
  });
  return {reset_variables.begin(), reset_variables.end()};
}

Model reduce_model_to_cone_of_influence(Model model) {
  const std::vector<VariableRole> roles = classify_variables(model.system, model.specification);
  const auto is_outside_cone = [&](const Equation& equation) {
    return roles[equation.variable] == VariableRole::OutsideConeOfInfluence;
  };
  Network network = *model.system.network;
  for (Component& component : network.components) {
    for (Location& location : component.locations) {
      std::erase_if(location.flow.equations, is_outside_cone);
      for (Edge& edge : location.edges) std::erase_if(edge.reset.equations, is_outside_cone);
    }
  }
  const std::span sets = model.system.automaton->get_initial_sets();
  model.set_network(std::move(network), {sets.begin(), sets.end()});
  return model;
}

}  // namespace reachflow
