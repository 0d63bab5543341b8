#include "parser/check_invariants.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace reachflow {
namespace {

/// The variables whose derivative in `flow` is not the number 0.
std::set<int> get_changing_variables(const UpdateRelation& flow, int variable_count) {
  std::set<int> variables = flow.get_updated_variables(variable_count);
  for (const auto& [variable, value] : flow.equations) {
    if (value.is_number() && value.get_value().is_equal_to(0)) variables.erase(variable);
  }
  return variables;
}

}  // namespace

void reject_implicit_definitions(const System& system, const Network& network,
                                 std::span<const syntax::AutomatonBody* const> bodies) {
  const int variable_count = network.variable_count;
  std::vector<const Component*> owners(variable_count);
  std::set<int> changing_in_any_mode;
  for (const Component& component : network.components) {
    for (const int variable : component.get_flow_variables(variable_count))
      owners[variable] = &component;
    for (const Location& location : component.locations)
      changing_in_any_mode.merge(get_changing_variables(location.flow, variable_count));
  }
  for (const auto& [component, body] : std::views::zip(network.components, bodies)) {
    for (const auto& [location, mode] : std::views::zip(component.locations, body->modes)) {
      const std::set<int> with_equation = location.flow.get_updated_variables(variable_count);
      const std::set<int> changing = get_changing_variables(location.flow, variable_count);
      const auto is_external = [&](int variable) {
        return owners[variable] != nullptr && owners[variable] != &component;
      };
      const auto has_no_equation = [&](int variable) {
        return variable < system.declared_count && !is_external(variable) &&
               !with_equation.contains(variable);
      };
      const auto may_change = [&](int variable) {
        return (is_external(variable) ? changing_in_any_mode : changing).contains(variable);
      };
      for (const Constraint& constraint : location.invariant) {
        if (location.is_urgent || !constraint.lower || constraint.lower != constraint.upper)
          continue;
        std::set<int> variables;
        collect_variables({constraint}, variable_count, variables);
        const auto undefined = std::ranges::find_if(variables, has_no_equation);
        if (undefined == variables.end() || std::ranges::none_of(variables, may_change)) continue;
        throw InputError(
            mode.name, fmt::format("'{0}' has no derivative in this mode, so the equation in `inv` "
                                   "is ambiguous; to define '{0}', substitute its expression or "
                                   "add an equation for {0}'; to keep it constant, write {0}' = 0",
                                   system.variables[*undefined]));
      }
    }
  }
}

}  // namespace reachflow
