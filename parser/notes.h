#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace reachflow {

/// Remarks for the user on how the input was interpreted.
using DiagnosticNotes = std::vector<std::string>;

/// Adds the note "<prefix> a, b<suffix>" unless `names` is empty. Lists at most 8 names.
void add_name_list_note(DiagnosticNotes& notes, std::string_view prefix,
                        std::span<const std::string> names, std::string_view suffix);

}  // namespace reachflow
