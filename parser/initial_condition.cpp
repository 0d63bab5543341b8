#include "parser/initial_condition.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "parser/check_saved_start.h"

namespace reachflow {
namespace {

using syntax::Expr;

std::vector<InitialCondition> collect_block_conditions(const Scope& scope, const ModeTable& modes,
                                                       std::span<const syntax::SetBlock> blocks) {
  std::vector<InitialCondition> conditions;
  const auto add_condition = [&](const syntax::SetBlock& block, const syntax::SetEntry& set) {
    InitialCondition& condition =
        conditions.emplace_back(InitialCondition{set.source_range,
                                                 modes.find_locations(set.modes),
                                                 {},
                                                 set.model_variables ? &set : nullptr,
                                                 get_origin(block)});
    if (set.model_variables) return;
    if (block.saved)
      throw InputError(set.source_range, "a saved set must be a Taylor model, with `tm var`");
    const std::vector<BinaryComparison> relations = split_comparisons(set.comparisons);
    reject_duplicate_definitions(relations);
    for (const BinaryComparison& relation : relations)
      append_constraints(condition.constraints, check_comparison(scope, relation));
  };
  for (const syntax::SetBlock& block : blocks) {
    if ((block.has_unbraced_entry() && !block.sets.empty()) ||
        !std::ranges::all_of(block.sets, &syntax::SetEntry::is_braced))
      throw InputError(block.sets.front().source_range,
                       "if `init` has several sets, each must be enclosed in braces");
    if (block.sets.empty()) add_condition(block, block.unbraced);
    for (const syntax::SetEntry& set : block.sets) add_condition(block, set);
  }
  return conditions;
}

/// Returns the Cartesian product of `conditions` and the initial conditions of `member`.
/// `component` is nullopt if `member` is an abstraction.
std::vector<InitialCondition> combine_initial_conditions(
    std::span<const InitialCondition> conditions, const NetworkMember& member,
    std::optional<std::size_t> component) {
  ModeTable modes;
  modes.add_component("", member.body->modes);
  const std::vector<InitialCondition> member_conditions =
      collect_block_conditions(member.scope, modes, member.body->initial);
  if (conditions.size() * member_conditions.size() > limits::max_alternative_count)
    throw InputError(
        member.automaton->name,
        fmt::format("the number of initial sets, {}, exceeds the limit of {}",
                    conditions.size() * member_conditions.size(), limits::max_alternative_count));
  std::vector<InitialCondition> products;
  for (const InitialCondition& condition : conditions) {
    for (const InitialCondition& member_condition : member_conditions) {
      if (member_condition.taylor_model != nullptr ||
          (condition.taylor_model != nullptr && !member_condition.constraints.empty()))
        throw InputError(
            member_condition.source_range,
            "an initial set with `tm var` must be defined entirely in the top-level `init` block");
      InitialCondition& product = products.emplace_back(condition);
      append_constraints(product.constraints, member_condition.constraints);
      if (component && !member_condition.locations.empty())
        product.locations.emplace_back(*component, member_condition.locations.front().second);
    }
  }
  return products;
}

}  // namespace

std::vector<InitialCondition> collect_initial_conditions(const InitialSetSyntax& initial_syntax,
                                                         const Network& network) {
  std::vector<InitialCondition> conditions = collect_block_conditions(
      initial_syntax.scope, initial_syntax.modes, initial_syntax.tree.initial);
  if (conditions.empty()) conditions.emplace_back().source_range = initial_syntax.tree.source_range;
  for (std::size_t m = 0; m < initial_syntax.members.size(); ++m) {
    if (!initial_syntax.members[m].body->initial.empty())
      conditions = combine_initial_conditions(
          conditions, initial_syntax.members[m],
          m < network.components.size() ? std::optional(m) : std::nullopt);
  }
  return conditions;
}

ModeId get_initial_mode(const InitialCondition& condition, const System& system,
                        const Network& network) {
  Network::LocationVector locations;
  for (const Component& component : network.components) {
    std::set<std::size_t> named_locations;
    for (const auto& [component_index, location_index] : condition.locations) {
      if (component_index == locations.size()) named_locations.insert(location_index);
    }
    const std::string component_suffix = component.name.empty() ? "" : " of " + component.name;
    if (named_locations.size() > 1)
      throw InputError(condition.source_range,
                       "two `init` blocks specify different initial modes" + component_suffix);
    if (named_locations.empty() &&
        (component.locations.size() > 1 || (system.is_hybrid() && component.name.empty())))
      throw InputError(
          condition.source_range,
          fmt::format("the initial mode{} is missing; write `init {{ MODE {{ ... }} }}`",
                      component_suffix));
    locations.push_back(named_locations.empty() ? 0 : *named_locations.begin());
  }
  return network.get_mode_id(locations);
}

void reject_duplicate_definitions(const std::vector<BinaryComparison>& relations) {
  std::set<std::pair<std::string_view, syntax::Relation>> seen;
  for (const auto& [left, kind, right] : relations) {
    const bool is_definition = kind == syntax::Relation::In ||
                               (kind == syntax::Relation::Equal && right.kind != Expr::Kind::Name);
    if (is_definition && left.kind == Expr::Kind::Name &&
        !seen.emplace(left.source_range.get_text(), kind).second)
      throw InputError(left.source_range,
                       fmt::format("'{}' is defined twice", left.source_range.get_text()));
  }
}

}  // namespace reachflow
