#include "parser/characters.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <cstdint>
#include <utility>

namespace reachflow {
namespace {

/// Unicode control, separator and default-ignorable code points, as closed ranges.
constexpr auto invisible_ranges =
    std::to_array<std::pair<std::uint32_t, std::uint32_t>>({{0x80, 0x9F},
                                                            {0xAD, 0xAD},
                                                            {0x34F, 0x34F},
                                                            {0x61C, 0x61C},
                                                            {0x115F, 0x1160},
                                                            {0x1680, 0x1680},
                                                            {0x17B4, 0x17B5},
                                                            {0x180B, 0x180F},
                                                            {0x2000, 0x200F},
                                                            {0x2028, 0x202F},
                                                            {0x205F, 0x206F},
                                                            {0x3000, 0x3000},
                                                            {0x3164, 0x3164},
                                                            {0xFE00, 0xFE0F},
                                                            {0xFEFF, 0xFEFF},
                                                            {0xFFA0, 0xFFA0},
                                                            {0xFFF0, 0xFFFB},
                                                            {0xE0000, 0xE0FFF}});

/// Typographic characters that resemble tokens of the language, and their ASCII replacements.
constexpr auto homoglyphs = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"− – — ‐ ‑", "-"},
     {"’ ‘ ′ ´ `", "'"},
     {"× · ⋅ ∗", "*"},
     {"÷ ∕", "/"},
     {"≤ ⩽", "<="},
     {"≥ ⩾", ">="},
     {"→", "->"},
     {"∈", "in"},
     {"²", "^2"},
     {"³", "^3"},
     {"±", "an interval, as [lo, hi]"}});

}  // namespace

bool is_name_character(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_' || byte == '.';
}

std::string describe_invalid_character(std::string_view bytes) {
  const auto first = static_cast<unsigned char>(bytes.front());
  if (first == 0 || first >= 0xFE)
    return "the input is not UTF-8 text; if it is UTF-16, convert it to UTF-8";
  const int length = std::max(1, std::countl_one(first));
  if (length != std::ssize(bytes) || (length == 1 && (first < ' ' || first >= 0x7F)))
    return fmt::format("invalid byte 0x{:02X}", first);

  std::uint32_t code_point = first & (0xFFU >> length);
  for (const unsigned char byte : bytes.substr(1)) code_point = code_point << 6U | (byte & 0x3FU);
  if (std::ranges::any_of(invisible_ranges, [&](const auto& range) {
        return range.first <= code_point && code_point <= range.second;
      })) {
    return fmt::format("invisible character U+{:04X}; delete it, or replace it with an ASCII space",
                       code_point);
  }
  std::string message = fmt::format("invalid character '{}'", bytes);
  for (const auto& [characters, replacement] : homoglyphs) {
    if (characters.contains(bytes)) return fmt::format("{}; write {}", message, replacement);
  }
  return length == 1 ? message : fmt::format("{} (U+{:04X})", message, code_point);
}

std::string abbreviate_text(const SourceRange& source_range) {
  constexpr std::size_t max_length = 40;
  std::string result;
  bool is_comment = false;
  for (const char byte : source_range.get_text()) {
    is_comment = byte == '#' || (is_comment && byte != '\r' && byte != '\n');
    if (!is_comment && std::isgraph(static_cast<unsigned char>(byte)) != 0) {
      if (result.size() >= max_length) return result + "...";
      result += byte;
    } else if (!result.empty() && !result.ends_with(' ')) {
      result += ' ';
    }
  }
  return result;
}

std::string quote_text(const SourceRange& source_range) {
  return '`' + abbreviate_text(source_range) + '`';
}

}  // namespace reachflow
