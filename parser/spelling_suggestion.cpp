#include "parser/spelling_suggestion.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace reachflow {
namespace {

/// True if at most `distance` insertions, deletions, substitutions or transpositions convert `a` to
/// `b`, ignoring case.
bool is_within_edit_distance(std::string_view a, std::string_view b, int distance) {
  const auto is_same_letter = [](unsigned char x, unsigned char y) {
    return std::tolower(x) == std::tolower(y);
  };
  const auto common =
      static_cast<std::size_t>(std::ranges::mismatch(a, b, is_same_letter).in1 - a.begin());
  a.remove_prefix(common);
  b.remove_prefix(common);
  if (a.empty() || b.empty()) return static_cast<int>(a.size() + b.size()) <= distance;
  if (distance-- == 0) return false;
  const bool is_transposed =
      a.size() > 1 && b.size() > 1 && is_same_letter(a[0], b[1]) && is_same_letter(a[1], b[0]);
  return is_within_edit_distance(a.substr(1), b, distance) ||
         is_within_edit_distance(a, b.substr(1), distance) ||
         is_within_edit_distance(a.substr(1), b.substr(1), distance) ||
         (is_transposed && is_within_edit_distance(a.substr(2), b.substr(2), distance));
}

}  // namespace

std::string format_spelling_suggestion(std::string_view word,
                                       std::span<const std::string_view> candidates) {
  const int max_distance = std::min(2, static_cast<int>(word.size()) / 3);
  for (int distance = 0; distance <= max_distance; ++distance) {
    for (const std::string_view candidate : candidates) {
      if (candidate != word && is_within_edit_distance(word, candidate, distance))
        return fmt::format("; did you mean '{}'?", candidate);
    }
  }
  return "";
}

}  // namespace reachflow
