#include "parser/spaceex/composition.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "parser/spaceex/state_sets.h"

namespace reachflow::spaceex {
namespace {

template <class T>
std::vector<T> concatenate_vectors(std::vector<T> first, const std::vector<T>& second) {
  first.append_range(second);
  return first;
}

/// An upper bound on the number of modes, transitions and name occurrences of the product.
std::size_t estimate_product_size(const Instance& first, const Instance& second) {
  const auto count_copies = [](const Instance& instance, const Instance& other) {
    std::size_t size = 0;
    visit_formulas(instance, [&](const Comparisons& formula) {
      size += 1 + formula.size();
      visit_names(formula, [&](const syntax::Lexeme& /*name*/, bool /*is_primed*/) { ++size; });
    });
    return size * (other.modes.size() + other.transitions.size());
  };
  return count_copies(first, second) + count_copies(second, first);
}

/// Mode (i, j) has the index `i * second.modes.size() + j`, and the name that a network gives it.
Instance make_product(const Instance& first, const Instance& second, SourcePool& sources) {
  const std::size_t stride = second.modes.size();
  const bool is_first_named = first.modes.size() > 1 || stride == 1;
  Instance product{is_first_named ? first.name : second.name, {}, {}, {}, first.labels, {}};
  product.labels.insert_range(second.labels);
  NameSet mode_names;
  for (const auto& [a, b] : std::views::cartesian_product(first.modes, second.modes)) {
    std::string name((is_first_named ? a : b).name.get_text());
    if (is_first_named && stride > 1)
      name += fmt::format(".{}.{}", second.name.get_text(), b.name.get_text());
    product.modes.push_back({sources.add_identifier(name, a.name, mode_names),
                             {},
                             concatenate_vectors(a.invariant, b.invariant),
                             concatenate_vectors(a.flow, b.flow),
                             a.is_urgent || b.is_urgent,
                             concatenate_vectors(a.inputs, b.inputs)});
  }
  for (const Transition& a : first.transitions) {
    for (const Transition& b : second.transitions) {
      if (!a.label.get_text().empty() && a.label.get_text() == b.label.get_text())
        product.transitions.push_back({(a.source * stride) + b.source,
                                       (a.target * stride) + b.target, a.label,
                                       concatenate_vectors(a.guard, b.guard),
                                       concatenate_vectors(a.assignment, b.assignment)});
    }
  }
  const auto interleave_transitions = [&](const Instance& active, const Instance& inactive,
                                          auto get_index) {
    for (const Transition& transition : active.transitions) {
      if (inactive.labels.contains(transition.label.get_text())) continue;
      for (std::size_t mode = 0; mode < inactive.modes.size(); ++mode) {
        Transition& copy = product.transitions.emplace_back(transition);
        copy.source = get_index(transition.source, mode);
        copy.target = get_index(transition.target, mode);
      }
    }
  };
  interleave_transitions(first, second,
                         [&](std::size_t i, std::size_t j) { return (i * stride) + j; });
  interleave_transitions(second, first,
                         [&](std::size_t j, std::size_t i) { return (i * stride) + j; });
  return product;
}

void merge_pair(System& system, InstanceId first, InstanceId second, SourcePool& sources) {
  const std::size_t stride = system.instances.at(second).modes.size();
  const auto constrains_either_mode = [&](const StateSet& set) {
    return set.modes.contains(first) || set.modes.contains(second);
  };
  for (std::vector<StateSet>* const sets : {&system.initial_sets, &system.forbidden_sets}) {
    enumerate_modes(*sets, system, first, constrains_either_mode);
    enumerate_modes(*sets, system, second, constrains_either_mode);
    for (StateSet& set : *sets) {
      if (const auto mode = set.modes.extract(second))
        set.modes.at(first) = (set.modes.at(first) * stride) + mode.mapped();
    }
  }
  system.instances.at(first) =
      make_product(system.instances.at(first), system.instances.at(second), sources);
  system.instances.erase(second);
}

/// The instances that constrain each primed variable, under each label or in their flows.
class OwnershipMap {
 public:
  void add_formula(InstanceId id, std::string_view label, const Comparisons& formula) {
    visit_names(formula, [&](const syntax::Lexeme& name, bool is_primed) {
      if (!is_primed) return;
      VariableOwners& entry = entries_[{label, name.get_text()}];
      entry.variable = name;
      entry.ids.insert(id);
    });
  }

  /// Merges instances until each variable has one owner.
  void merge_owners(System& system, SourcePool& sources) const {
    std::map<InstanceId, InstanceId> products;
    for (const auto& [variable, original_ids] : std::views::values(entries_)) {
      std::set<InstanceId> ids;
      for (InstanceId id : original_ids) {
        while (products.contains(id)) id = products.at(id);
        ids.insert(id);
      }
      merge_instances(system, ids, variable, sources);
      for (const InstanceId id : std::views::drop(ids, 1)) products.emplace(id, *ids.begin());
    }
  }

 private:
  struct VariableOwners {
    syntax::Lexeme variable;
    std::set<InstanceId> ids;
  };
  std::map<std::pair<std::string_view, std::string_view>, VariableOwners> entries_;
};

/// Keeps the first equation `x' == e` of each variable in `formula`, and moves the other
/// comparisons to `remaining`. Returns the map from each such `x'` to e.
ReplacementMap separate_equations(Comparisons& formula, Comparisons& remaining) {
  ReplacementMap values;
  for (Comparison& comparison : std::exchange(formula, {})) {
    const bool is_first =
        is_explicit_equation(comparison) &&
        values
            .emplace(fmt::format("{}'", comparison.sides[0].operands[0].source_range.get_text()),
                     comparison.sides[1])
            .second;
    (is_first ? formula : remaining).push_back(std::move(comparison));
  }
  return values;
}

void normalize_flow(Mode& mode, Substitution& substitution) {
  Comparisons remaining;
  const ReplacementMap derivatives = separate_equations(mode.flow, remaining);
  for (Comparison& comparison : remaining) {
    Comparisons substituted{comparison};
    substitution.replace_names(derivatives, substituted);
    if (const std::optional<bool> truth_value = evaluate_comparison(substituted.front())) {
      mode.is_urgent = mode.is_urgent || !*truth_value;
      continue;
    }
    // In parentheses, a second equation is a constraint on the derivative.
    comparison.sides[0] = make_group(std::move(comparison.sides[0]));
    mode.flow.push_back(std::move(comparison));
  }
  if (mode.is_urgent) mode.flow.clear();
}

void normalize_assignment(Transition& transition, Substitution& substitution) {
  Comparisons remaining;
  const ReplacementMap values = separate_equations(transition.assignment, remaining);
  substitution.replace_names(values, remaining);
  for (Comparison& comparison : remaining) {
    if (evaluate_comparison(comparison) == true) continue;
    (get_primed_names(comparison).empty() ? transition.guard : transition.assignment)
        .push_back(std::move(comparison));
  }
}

}  // namespace

bool try_merge_instances(System& system, const std::set<InstanceId>& ids, SourcePool& sources) {
  constexpr std::size_t max_product_size = 2'000'000;
  for (const InstanceId id : std::views::drop(ids, 1)) {
    if (estimate_product_size(system.instances.at(*ids.begin()), system.instances.at(id)) >
        max_product_size)
      return false;
    merge_pair(system, *ids.begin(), id, sources);
  }
  return true;
}

void merge_instances(System& system, const std::set<InstanceId>& ids,
                     const syntax::Lexeme& variable, SourcePool& sources) {
  if (!try_merge_instances(system, ids, sources))
    throw InputError(variable,
                     fmt::format("'{}' needs the explicit product of {} instances, which is "
                                 "too large; let one component alone control it, and give "
                                 "it a derivative in all its locations or in none",
                                 variable.get_text(), ids.size()));
}

void add_frame_conditions(System& system) {
  std::map<std::string_view, const Variable*> variables;
  for (const Variable& variable : system.variables)
    variables.emplace(variable.name.get_text(), &variable);
  // By label: the variables that some participant assigns, and those that some participant
  // controls.
  std::map<std::string_view, NameSet> assigned;
  std::map<std::string_view, NameSet> controlled;
  for (const Instance& instance : std::views::values(system.instances)) {
    for (const std::string_view label : std::views::keys(instance.labels))
      controlled[label].insert_range(instance.controlled_variables);
    for (const Transition& transition : instance.transitions)
      assigned[transition.label.get_text()].merge(get_primed_names(transition.assignment));
  }
  for (Instance& instance : std::views::values(system.instances)) {
    for (Transition& transition : instance.transitions) {
      const std::string_view label = transition.label.get_text();
      const NameSet locally_assigned = get_primed_names(transition.assignment);
      const NameSet& controlled_in_jump =
          label.empty() ? instance.controlled_variables : controlled.at(label);
      for (const std::string_view name : label.empty() ? locally_assigned : assigned.at(label)) {
        const Variable& variable = *variables.at(name);
        const bool is_kept = locally_assigned.contains(name)
                                 ? variable.is_controlled && !controlled_in_jump.contains(name)
                                 : instance.controlled_variables.contains(name);
        if (is_kept)
          transition.assignment.push_back(
              make_equation(make_primed_name(variable.name), make_name(variable.name)));
      }
    }
  }
}

void resolve_flows(System& system, SourcePool& sources) {
  OwnershipMap owners;
  for (const auto& [id, instance] : system.instances) {
    for (const Mode& mode : instance.modes) owners.add_formula(id, "", mode.flow);
  }
  owners.merge_owners(system, sources);
  Substitution substitution;
  for (Instance& instance : std::views::values(system.instances)) {
    for (Mode& mode : instance.modes) normalize_flow(mode, substitution);
  }
}

void resolve_assignments(System& system, SourcePool& sources) {
  OwnershipMap owners;
  for (const auto& [id, instance] : system.instances) {
    for (const Transition& transition : instance.transitions) {
      if (!transition.label.get_text().empty())
        owners.add_formula(id, transition.label.get_text(), transition.assignment);
    }
  }
  owners.merge_owners(system, sources);
  Substitution substitution;
  for (Instance& instance : std::views::values(system.instances)) {
    for (Transition& transition : instance.transitions)
      normalize_assignment(transition, substitution);
  }
}

}  // namespace reachflow::spaceex
