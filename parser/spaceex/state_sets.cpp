#include "parser/spaceex/state_sets.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "parser/ambiguity_resolver.h"
#include "parser/constraints.h"
#include "parser/mode_table.h"
#include "parser/parse.h"
#include "parser/spaceex/formula_reader.h"
#include "parser/spelling_suggestion.h"

namespace reachflow::spaceex {
namespace {

void check_set_count(const std::vector<StateSet>& sets) {
  if (sets.size() > limits::max_alternative_count)
    throw InputError(sets.back().source_range,
                     fmt::format("this set has more than {} combinations of locations",
                                 limits::max_alternative_count));
}

/// Looks `name` up as an original name, then as an identifier, which covers names that are invalid
/// in the formula syntax.
std::size_t get_mode_index(const Instance& instance, const syntax::Lexeme& name) {
  auto found = std::ranges::find(instance.modes, name.get_text(), &Mode::original_name);
  const auto identifiers =
      std::views::transform(instance.modes, [](const Mode& mode) { return mode.name.get_text(); }) |
      std::ranges::to<std::vector>();
  if (found == instance.modes.end())
    found = instance.modes.begin() +
            (std::ranges::find(identifiers, name.get_text()) - identifiers.begin());
  if (found == instance.modes.end())
    throw InputError(
        name, fmt::format("{} has no location '{}'{}", instance.name.get_text(), name.get_text(),
                          format_spelling_suggestion(name.get_text(), identifiers)));
  return found - instance.modes.begin();
}

class StateSetReader {
 public:
  StateSetReader(const System& system, std::string_view system_name)
      : system_(system),
        system_name_(system_name),
        variables_(index_variables(system, system_name)),
        instances_(system_name, "instance") {
    for (const auto& [id, instance] : system.instances) instances_.add_path(instance.path, id);
    for (const auto& [id, instance] : system.instances)
      instances_.add_path(instance.name.get_text(), id);
  }

  std::vector<StateSet> read_clause(syntax::ConjunctiveClause clause,
                                    const SourceRange& source_range) {
    ReplacementMap identifiers;
    visit_names(clause.comparisons, [&](const syntax::Lexeme& name, bool /*is_primed*/) {
      identifiers.emplace(name.get_text(),
                          make_name(system_.variables[variables_.get_index(name)].name));
    });
    substitution_.replace_names(identifiers, clause.comparisons);
    std::vector<StateSet> sets{{source_range, {}, std::move(clause.comparisons)}};
    // Equalities come first: each selects one location, so it needs no enumeration.
    std::ranges::stable_partition(clause.locations, &syntax::LocationConstraint::is_equal);
    for (const syntax::LocationConstraint& constraint : clause.locations) {
      const InstanceId id = get_instance_id(constraint);
      const std::size_t mode = get_mode_index(system_.instances.at(id), constraint.location);
      if (constraint.is_equal && !sets.empty()) sets.front().modes.emplace(id, mode);
      if (!constraint.is_equal) enumerate_modes(sets, system_, id);
      std::erase_if(sets, [&](const StateSet& set) {
        return (set.modes.at(id) == mode) != constraint.is_equal;
      });
    }
    return sets;
  }

 private:
  InstanceId get_instance_id(const syntax::LocationConstraint& constraint) const {
    const std::optional<syntax::Lexeme>& name = constraint.instance;
    if (system_.instances.size() == 1 && (!name || name->get_text() == system_name_)) return 0;
    if (!name)
      throw InputError(constraint.location,
                       "loc() is ambiguous in a network; name the instance, as in loc(NAME)");
    return instances_.get_index(*name);
  }

  const System& system_;
  std::string_view system_name_;
  PathIndex variables_;
  PathIndex instances_;
  Substitution substitution_;
};

/// Returns the mode names of the model language: prefixed by the instance name if there are several
/// instances.
ModeTable index_modes(const System& system) {
  ModeTable names;
  for (const Instance& instance : std::views::values(system.instances)) {
    std::vector<syntax::Mode> modes;
    for (const Mode& mode : instance.modes) modes.emplace_back().name = mode.name;
    names.add_component(
        system.instances.size() > 1 ? fmt::format("{}.", instance.name.get_text()) : "", modes);
  }
  return names;
}

/// Splits the chains and intervals of the model language into comparisons with two sides.
Comparisons normalize_comparisons(const Comparisons& chains) {
  using enum syntax::Relation;
  Comparisons comparisons;
  for (const auto& [left, kind, right] : split_comparisons(chains)) {
    if (left.source_range.source == nullptr) return Comparisons(1);
    if (kind == Assign || !get_primed_names(left).empty() || !get_primed_names(right).empty())
      throw InputError(left.source_range, "an unsafe set can contain neither a prime nor `:=`");
    if (right.kind == Expr::Kind::Range && (kind == In || kind == Equal)) {
      comparisons.push_back({{left, right.operands[0]}, {GreaterEqual}});
      comparisons.push_back({{left, right.operands[1]}, {LessEqual}});
    } else {
      comparisons.push_back({{left, right}, {kind}});
    }
  }
  return comparisons;
}

}  // namespace

void PathIndex::add_path(std::string_view path, std::size_t index) {
  if (!paths_.emplace(path, index).second) return;
  const std::string full_path = fmt::format("{}.{}", system_name_, path);
  for (std::size_t start = 0; start < full_path.size(); ++start) {
    if (start == 0 || full_path[start - 1] == '.')
      suffixes_.emplace(full_path.substr(start), index);
  }
}

std::optional<std::size_t> PathIndex::find_index(std::string_view name) const {
  if (const auto found = paths_.find(name); found != paths_.end()) return found->second;
  const auto [first, last] = suffixes_.equal_range(name);
  const bool is_unique = first != last && std::all_of(first, last, [&](const auto& entry) {
                           return entry.second == first->second;
                         });
  return is_unique ? std::optional(first->second) : std::nullopt;
}

std::size_t PathIndex::get_index(const syntax::Lexeme& name) const {
  if (const std::optional<std::size_t> index = find_index(name.get_text())) return *index;
  throw InputError(name, fmt::format("the system has {} {} '{}'",
                                     suffixes_.contains(name.get_text()) ? "more than one" : "no",
                                     entity_kind_, name.get_text()));
}

PathIndex index_variables(const System& system, std::string_view system_name) {
  PathIndex paths(system_name, "variable");
  for (const auto& [index, variable] : std::views::enumerate(system.variables))
    paths.add_path(variable.path, index);
  for (const auto& [index, variable] : std::views::enumerate(system.variables))
    paths.add_path(variable.name.get_text(), index);
  return paths;
}

std::vector<StateSet> read_state_sets(const Source& formula, const System& system,
                                      std::string_view system_name) {
  StateSetReader reader(system, system_name);
  std::vector<StateSet> sets;
  for (syntax::ConjunctiveClause& clause : read_formula(formula, FormulaKind::Condition)) {
    sets.append_range(reader.read_clause(std::move(clause), {&formula, 0, 0}) |
                      std::views::as_rvalue);
    check_set_count(sets);
  }
  return sets;
}

std::vector<StateSet> read_unsafe_sets(const Source& text, const System& system,
                                       std::string_view system_name, DiagnosticNotes& notes) {
  syntax::Model constants;
  for (const Variable& variable : system.variables) {
    if (variable.is_constant) constants.parameters.emplace_back().name = variable.name;
  }
  syntax::SetBlock block = parse_unsafe_block(text);
  AmbiguityResolver(constants, notes).resolve_unsafe_block(block);
  if (!block.unbraced.comparisons.empty()) block.sets.insert(block.sets.begin(), block.unbraced);
  const ModeTable modes = index_modes(system);
  StateSetReader reader(system, system_name);
  std::vector<StateSet> sets;
  for (const syntax::SetEntry& set : block.sets) {
    if (set.model_variables)
      throw InputError(set.source_range, "`tm var` is allowed only in `init`");
    sets.append_range(
        reader.read_clause({normalize_comparisons(set.comparisons), {}}, {&text, 0, 0}));
    sets.back().modes.insert_range(modes.find_locations(set.modes));
  }
  return sets;
}

void enumerate_modes(std::vector<StateSet>& sets, const System& system, InstanceId id,
                     const std::function<bool(const StateSet&)>& is_selected) {
  const std::size_t mode_count = system.instances.at(id).modes.size();
  for (StateSet& set : std::exchange(sets, {})) {
    if (set.modes.contains(id) || (is_selected && !is_selected(set))) {
      sets.push_back(std::move(set));
      continue;
    }
    for (std::size_t mode = 0; mode + 1 < mode_count; ++mode)
      sets.emplace_back(set).modes.emplace(id, mode);
    sets.emplace_back(std::move(set)).modes.emplace(id, mode_count - 1);
    check_set_count(sets);
  }
}

}  // namespace reachflow::spaceex
