#include "parser/check_network.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/transforms/abstraction.h"
#include "parser/constraints.h"
#include "parser/mode_table.h"
#include "parser/spelling_suggestion.h"

namespace reachflow {
namespace {

std::size_t find_member(std::span<const NetworkMember> members, const syntax::Lexeme& name) {
  std::vector<std::string_view> candidates;
  for (const NetworkMember& member : members) {
    if (member.automaton->replaces) break;
    if (candidates.emplace_back(member.automaton->name.get_text()) == name.get_text())
      return candidates.size() - 1;
  }
  throw InputError(
      name, fmt::format("automaton '{}' is not declared before this reference{}", name.get_text(),
                        format_spelling_suggestion(name.get_text(), candidates)));
}

void check_automaton_body(const syntax::Automaton& automaton) {
  if (automaton.modes.empty()) throw InputError(automaton.name, "`modes` is missing or empty");
  for (const syntax::Mode& mode : automaton.modes) {
    if (mode.ode->scheme.get_text() == "ltv" || !mode.ode->constant_inputs.empty())
      throw InputError(mode.ode->scheme,
                       "`ltv` and `time-inv` are not supported in a network; use a clock or `par`");
  }
  for (const syntax::Jump& jump : automaton.jumps) {
    for (const syntax::Lexeme& label : jump.labels) {
      if (label.get_text() != jump.labels.front().get_text())
        throw InputError(
            label,
            fmt::format("a jump in a network allows only one label, but this one has '{}' and '{}'",
                        jump.labels.front().get_text(), label.get_text()));
    }
  }
}

/// Records which automaton owns each variable: for its derivative, and for its reset under each
/// label.
class VariableOwnerTable {
 public:
  explicit VariableOwnerTable(const System& system) : system_(system) {}

  void add_component(const Component& component, const SourceRange& source_range) {
    for (const int variable : component.get_flow_variables(system_.get_dimension()))
      assign_owner(component, source_range, "", variable);
    for (const Location& location : component.locations) {
      for (const Edge& edge : location.edges) {
        if (edge.label.empty()) continue;
        for (const int variable : edge.reset.get_updated_variables(system_.get_dimension()))
          assign_owner(component, source_range, edge.label, variable);
      }
    }
  }

 private:
  void assign_owner(const Component& component, const SourceRange& source_range,
                    const std::string& label, int variable) {
    const std::string& owner = owners_.try_emplace({label, variable}, component.name).first->second;
    if (owner == component.name) return;
    throw InputError(
        source_range,
        fmt::format("both {} and {} {} '{}'{}; a variable must have a single owner", owner,
                    component.name, label.empty() ? "define the derivative of" : "reset",
                    system_.variables[variable], label.empty() ? "" : " under label " + label));
  }

  const System& system_;
  std::map<std::pair<std::string, int>, std::string> owners_;
};

void check_variable_owners(const System& system, std::span<const NetworkMember> members) {
  VariableOwnerTable owners(system);
  for (std::size_t c = 0; c < system.network->components.size(); ++c)
    owners.add_component(system.network->components[c], members[c].automaton->name);
}

/// The number of synchronized jumps for a label is the product of the participants' edge counts.
void check_synchronized_jumps(const System& system, std::span<const NetworkMember> members) {
  std::map<std::string_view, std::size_t> combination_counts;
  for (std::size_t c = 0; c < system.network->components.size(); ++c) {
    std::map<std::string_view, std::size_t> max_edge_counts;
    for (const Location& location : system.network->components[c].locations) {
      std::map<std::string_view, std::size_t> edge_counts;
      for (const Edge& edge : location.edges)
        max_edge_counts[edge.label] =
            std::max(max_edge_counts[edge.label], ++edge_counts[edge.label]);
    }
    max_edge_counts.erase("");
    for (const auto& [label, count] : max_edge_counts) {
      std::size_t& total = combination_counts.try_emplace(label, 1).first->second;
      total *= count;
      if (total <= limits::max_alternative_count) continue;
      throw InputError(
          members[c].automaton->name,
          fmt::format("the number of synchronized jumps for label {} exceeds the limit of {}",
                      label, limits::max_alternative_count));
    }
  }
}

}  // namespace

std::vector<NetworkMember> collect_network_members(const syntax::Model& tree,
                                                   DiagnosticNotes& notes) {
  std::vector<NetworkMember> members;
  std::set<std::string_view> names;
  for (const bool is_abstraction : {false, true}) {
    for (const syntax::Automaton& automaton : tree.automata) {
      if (automaton.replaces.has_value() != is_abstraction) continue;
      if (!names.insert(automaton.name.get_text()).second)
        throw InputError(automaton.name, fmt::format("automaton '{}' is declared twice",
                                                     automaton.name.get_text()));
      if (!automaton.original) check_automaton_body(automaton);
      const std::optional<std::size_t> original = automaton.original.transform(
          [&](const syntax::Lexeme& name) { return find_member(members, name); });
      members.push_back({&automaton, original ? members[*original].body : &automaton,
                         std::string(automaton.name.get_text()) + '.', Scope(notes), 0, original});
    }
  }
  return members;
}

Abstraction check_abstraction(const NetworkMember& member, Component automaton,
                              std::span<const NetworkMember> members) {
  Abstraction abstraction{
      std::move(automaton), 0, find_member(members, *member.automaton->replaces), {}};
  for (const syntax::Lexeme& name : member.automaton->assumed) {
    if (abstraction.assumed_components.emplace_back(find_member(members, name)) ==
        abstraction.replaced_component)
      throw InputError(name,
                       fmt::format("an abstraction of '{0}' cannot assume '{0}'", name.get_text()));
  }
  const std::vector<syntax::SetBlock>& blocks = member.body->initial;
  if (blocks.empty() && member.body->modes.size() == 1) return abstraction;
  if (blocks.size() != 1 || blocks.front().sets.size() != 1 ||
      blocks.front().sets.front().modes.size() != 1)
    throw InputError(member.automaton->name,
                     "an abstraction requires exactly one initial mode, as in `init { MODE { } }`");
  const syntax::SetEntry& start = blocks.front().sets.front();
  ModeTable modes;
  modes.add_component("", member.body->modes);
  abstraction.initial_location = modes[start.modes.front()].second;
  // Any other constraint could remove states from the initial set of the concrete system.
  const auto is_local_assignment = [&](const Constraint& constraint) {
    return constraint.value.get_kind() == Expression::NodeKind::Variable &&
           constraint.lower == constraint.upper &&
           constraint.value.get_index() >= member.first_local_index &&
           constraint.value.get_index() <
               member.first_local_index + std::ssize(member.body->variables);
  };
  if (!std::ranges::all_of(check_constraints(member.scope, start.comparisons), is_local_assignment))
    throw InputError(
        start.source_range,
        "the `init` block of an abstraction may only assign numbers to its local variables");
  return abstraction;
}

void check_network(const Model& model, std::span<const NetworkMember> members) {
  if (members.empty()) return;
  check_variable_owners(model.system, members);
  check_synchronized_jumps(model.system, members);
  Model abstracted = model;
  for (const NetworkMember& member : members.subspan(model.system.network->components.size())) {
    try {
      make_simulation_check_model(abstracted);
      abstracted = substitute_abstraction(abstracted);
    } catch (const UnsupportedAbstractionError& error) {
      throw InputError(member.automaton->name, error.what());
    }
    check_variable_owners(abstracted.system, members);
  }
}

}  // namespace reachflow
