#include "parser/dialect.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "parser/characters.h"

namespace reachflow {
namespace {

std::optional<SourceRange> find_hypro_construct(const syntax::Model& tree) {
  // HyPro accepts only a single hybrid automaton.
  if (!tree.is_hybrid || !tree.automata.empty()) return std::nullopt;
  if (tree.hypro_construct) return tree.hypro_construct;
  for (const syntax::Mode& mode : tree.modes) {
    for (const auto& [sides, relations] : mode.ode->equations) {
      // The range of a derivative, without the prime.
      if (relations == std::vector{syntax::Relation::In} &&
          sides.front().kind == syntax::Expr::Kind::Name)
        return SourceRange{tree.source_range.source, sides.front().source_range.begin,
                           sides.back().source_range.end};
    }
  }
  return std::nullopt;
}

std::vector<std::string> find_repeated_modes(std::span<const syntax::SetBlock> blocks) {
  std::set<std::string_view> seen;
  std::set<std::string> repeated;
  for (const syntax::SetBlock& block : blocks) {
    for (const syntax::SetEntry& set : block.sets) {
      if (!set.modes.empty() && !seen.insert(set.modes.front().get_text()).second)
        repeated.emplace(set.modes.front().get_text());
    }
  }
  return {repeated.begin(), repeated.end()};
}

}  // namespace

void select_dialect(syntax::Model& tree, std::optional<syntax::Dialect> requested,
                    DiagnosticNotes& notes) {
  using syntax::Dialect;
  const std::optional<SourceRange> construct = find_hypro_construct(tree);
  tree.dialect = requested.value_or(construct ? Dialect::HyPro : Dialect::Flowstar);
  if (tree.dialect != Dialect::HyPro) return;
  if (!requested && !std::ranges::contains(tree.settings, syntax::Setting::Kind::LocalTime,
                                           &syntax::Setting::kind)) {
    notes.push_back(
        fmt::format("line {}: {} is HyPro syntax, so `time` is interpreted as `local time`; "
                    "`--dialect flowstar` interprets it as total time",
                    construct->get_line_number(), quote_text(*construct)));
  }
  add_name_list_note(notes, "`unsafe` repeats mode", find_repeated_modes(tree.unsafe),
                     ": the entries form a union, whereas HyPro intersects them");
  add_name_list_note(notes, "`init` repeats mode", find_repeated_modes(tree.initial),
                     ": the entries form a union, whereas HyPro keeps the first");
}

}  // namespace reachflow
