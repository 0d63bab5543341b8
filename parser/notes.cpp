#include "parser/notes.h"

#include <fmt/format.h>

#include <algorithm>

namespace reachflow {

void add_name_list_note(DiagnosticNotes& notes, std::string_view prefix,
                        std::span<const std::string> names, std::string_view suffix) {
  constexpr std::size_t max_listed_count = 8;
  if (names.empty()) return;
  const std::string overflow_text =
      names.size() > max_listed_count ? fmt::format(" and {} more", names.size() - max_listed_count)
                                      : "";
  notes.push_back(fmt::format(
      "{} {}{}{}", prefix, fmt::join(names.first(std::min(names.size(), max_listed_count)), ", "),
      overflow_text, suffix));
}

}  // namespace reachflow
