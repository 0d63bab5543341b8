#include "parser/spaceex/constants.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "parser/expression_syntax.h"

namespace reachflow::spaceex {
namespace {

Expr make_zero_literal(const SourceRange& source_range, SourcePool& sources) {
  return syntax::make_leaf(Expr::Kind::Number, sources.add_word("0", source_range));
}

/// A constant has the derivative 0, and keeps its value in a jump.
void remove_constant_primes(System& system, SourcePool& sources) {
  ReplacementMap derivatives;
  ReplacementMap new_values;
  for (const Variable& variable : system.variables) {
    if (!variable.is_constant) continue;
    const std::string key = fmt::format("{}'", variable.name.get_text());
    derivatives.emplace(key, make_zero_literal(variable.name, sources));
    new_values.emplace(key, make_name(variable.name));
  }
  Substitution substitution;
  for (Instance& instance : std::views::values(system.instances)) {
    for (Transition& transition : instance.transitions)
      substitution.replace_names(new_values, transition.assignment);
    for (Mode& mode : instance.modes) {
      for (Comparison& comparison : std::exchange(mode.flow, {})) {
        const SourceRange source_range = comparison.sides[0].source_range;
        for (Expr& side : comparison.sides) substitution.replace_names(derivatives, side);
        if (!get_primed_names(comparison).empty()) {
          mode.flow.push_back(std::move(comparison));
        } else if (evaluate_comparison(comparison) != true) {
          throw InputError(
              source_range,
              "this variable is declared with dynamics=\"const\", so its derivative is 0");
        }
      }
    }
  }
}

/// Returns e if `comparison` is `name == e` or `e == name`, and otherwise null.
const Expr* find_value(const Comparison& comparison, std::string_view name) {
  if (!std::ranges::contains(comparison.relations, syntax::Relation::Equal)) return nullptr;
  const std::vector<Expr>& sides = comparison.sides;
  return is_name(sides[0], name) ? &sides[1] : is_name(sides[1], name) ? &sides[0] : nullptr;
}

/// If every set equates `name` to one expression over `parameters`, removes those equations.
std::optional<Expr> extract_initial_value(std::vector<StateSet>& sets, std::string_view name,
                                          const NameSet& parameters) {
  std::optional<Expr> common;
  const auto defines_common_value = [&](const Comparison& comparison) {
    const Expr* const value = find_value(comparison, name);
    if (value == nullptr) return false;
    if (!common && std::ranges::includes(parameters, get_names(*value))) common = *value;
    return common && is_structurally_equal(*value, *common);
  };
  if (!std::ranges::all_of(sets, [&](const StateSet& set) {
        return std::ranges::any_of(set.constraints, defines_common_value);
      }))
    return std::nullopt;
  for (StateSet& set : sets) std::erase_if(set.constraints, defines_common_value);
  return common;
}

/// If every set has the same constraints on `name` in terms of `parameters`, removes them.
bool remove_initial_range(std::vector<StateSet>& sets, std::string_view name,
                          const NameSet& parameters) {
  const auto is_bound = [&](const Comparison& comparison) {
    NameSet names = get_names(comparison);
    return names.erase(name) > 0 && std::ranges::includes(parameters, names);
  };
  const auto get_bounds = [&](const StateSet& set) {
    return Comparisons(std::from_range, std::views::filter(set.constraints, is_bound));
  };
  if (!std::ranges::all_of(sets, [&](const StateSet& set) {
        return is_structurally_equal(get_bounds(set), get_bounds(sets.front()));
      }))
    return false;
  for (StateSet& set : sets) std::erase_if(set.constraints, is_bound);
  return true;
}

}  // namespace

void resolve_constants(System& system, const ReplacementMap& overridden_values,
                       SourcePool& sources) {
  remove_constant_primes(system, sources);
  NameSet referenced_names(std::from_range, std::views::keys(overridden_values));
  const auto add_names = [&](const Comparisons& formula) {
    referenced_names.merge(get_names(formula));
  };
  for (const Instance& instance : std::views::values(system.instances))
    visit_formulas(instance, add_names);
  for (const StateSet& set : system.initial_sets) add_names(set.constraints);
  for (const StateSet& set : system.forbidden_sets) add_names(set.constraints);
  std::erase_if(system.variables, [&](const Variable& variable) {
    return !referenced_names.contains(variable.name.get_text());
  });
  NameSet parameters;
  const auto add_parameter = [&](const syntax::Lexeme& name, const Expr& value) {
    parameters.insert(name.get_text());
    const auto overridden = overridden_values.find(name.get_text());
    system.parameters.push_back(
        {name, overridden == overridden_values.end() ? value : overridden->second});
  };
  const auto try_promote_by_value = [&](const Variable& variable) {
    if (!variable.is_constant) return false;
    const std::optional<Expr> value =
        extract_initial_value(system.initial_sets, variable.name.get_text(), parameters);
    if (value) add_parameter(variable.name, *value);
    return value.has_value();
  };
  const auto try_promote_by_override = [&](const Variable& variable) {
    const auto overridden = overridden_values.find(variable.name.get_text());
    const bool is_promoted =
        variable.is_constant && overridden != overridden_values.end() &&
        remove_initial_range(system.initial_sets, overridden->first, parameters);
    if (is_promoted) add_parameter(variable.name, overridden->second);
    return is_promoted;
  };
  // The value of a constant may reference a later one, so iterate to a fixpoint.
  while (std::erase_if(system.variables, try_promote_by_value) > 0 ||
         std::erase_if(system.variables, try_promote_by_override) > 0) {
  }
}

void add_constant_derivatives(System& system, SourcePool& sources) {
  for (const Variable& variable : system.variables) {
    if (!variable.is_constant) continue;
    const Comparison equation =
        make_equation(make_primed_name(variable.name), make_zero_literal(variable.name, sources));
    for (Mode& mode : system.instances.begin()->second.modes) mode.flow.push_back(equation);
  }
}

}  // namespace reachflow::spaceex
