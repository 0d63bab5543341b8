#include "parser/mode_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/spelling_suggestion.h"

namespace reachflow {

void ModeTable::add_component(std::string_view prefix, std::span<const syntax::Mode> modes) {
  for (std::size_t location_index = 0; location_index < modes.size(); ++location_index) {
    const syntax::Lexeme& name = modes[location_index].name;
    if (!indices_
             .try_emplace(std::string(prefix).append(name.get_text()), component_count_,
                          location_index)
             .second)
      throw InputError(name, fmt::format("mode '{}' is declared twice", name.get_text()));
  }
  ++component_count_;
}

ModeTable::LocationIndex ModeTable::operator[](const syntax::Lexeme& name) const {
  if (const auto iterator = indices_.find(name.get_text()); iterator != indices_.end())
    return iterator->second;
  std::vector<std::string_view> candidates;
  for (const auto& [other, index] : indices_) candidates.emplace_back(other);
  const bool is_unqualified = component_count_ > 1 && !name.get_text().contains('.');
  throw InputError(
      name, fmt::format("mode '{}' is not declared{}", name.get_text(),
                        is_unqualified ? "; write AUTOMATON.MODE"
                                       : format_spelling_suggestion(name.get_text(), candidates)));
}

std::vector<ModeTable::LocationIndex> ModeTable::find_locations(
    std::span<const syntax::Lexeme> names) const {
  std::vector<LocationIndex> indices;
  for (const syntax::Lexeme& name : names) {
    const LocationIndex index = (*this)[name];
    if (std::ranges::count(indices, index.first, &LocationIndex::first) > 0)
      throw InputError(
          name,
          fmt::format(
              "'{}' is a second mode of the same automaton; write a separate entry for each mode",
              name.get_text()));
    indices.push_back(index);
  }
  return indices;
}

}  // namespace reachflow
