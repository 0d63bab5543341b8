#pragma once

#include <span>
#include <string>
#include <string_view>

namespace reachflow {

/// Returns "; did you mean 'x'?" if a candidate x is within a small edit distance of `word`, or
/// else an empty string.
std::string format_spelling_suggestion(std::string_view word,
                                       std::span<const std::string_view> candidates);

}  // namespace reachflow
