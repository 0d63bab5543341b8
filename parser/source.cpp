#include "parser/source.h"

#include <fmt/core.h>

#include <algorithm>

namespace reachflow {
namespace {

bool is_leading_byte(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

/// Control characters in the input must not reach the terminal.
std::string replace_control_characters(std::string_view text) {
  std::string sanitized(text);
  std::ranges::replace_if(sanitized, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return sanitized;
}

std::string format_diagnostic(const SourceRange& source_range, std::string_view message) {
  constexpr std::size_t context_bytes = 60;  // Shown on each side; lines may be very long.
  const std::string_view text = source_range.source->text;
  std::string_view before = text.substr(0, source_range.begin);
  before.remove_prefix(before.find_last_of("\r\n") + 1);
  if (before.starts_with(byte_order_mark)) before.remove_prefix(byte_order_mark.size());
  const auto column = std::ranges::count_if(before, is_leading_byte) + 1 +
                      (before.size() == source_range.begin ? source_range.source->column : 0);
  before.remove_prefix(before.size() - std::min(before.size(), context_bytes));
  std::string_view after = text.substr(source_range.begin, context_bytes);
  after = after.substr(0, after.find_first_of("\r\n"));
  const std::string indent(std::ranges::count_if(before, is_leading_byte), ' ');
  return fmt::format("{}:{}:{}: error: {}\n  {}{}\n  {}^",
                     replace_control_characters(source_range.source->name),
                     source_range.get_line_number(), column, message,
                     replace_control_characters(before), replace_control_characters(after), indent);
}

}  // namespace

int SourceRange::get_line_number() const {
  const std::string_view text = source->text;
  int line = 1 + source->line;
  for (std::size_t i = 0; i < begin; ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && text.substr(i + 1, 1) != "\n")) ++line;
  }
  return line;
}

void check_source_size(const Source& source, std::size_t max_bytes) {
  if (source.text.size() > max_bytes)
    throw InputError({&source, 0, 0},
                     fmt::format("the file size of {} bytes exceeds the limit of {} MiB",
                                 source.text.size(), max_bytes >> 20));
}

void check_variable_count(std::size_t variable_count, const SourceRange& source_range) {
  if (variable_count > limits::max_variable_count)
    throw InputError(source_range, fmt::format("the number of variables exceeds the limit of {}",
                                               limits::max_variable_count));
}

InputError::InputError(const SourceRange& source_range, std::string_view message)
    : std::runtime_error(format_diagnostic(source_range, message)) {}

}  // namespace reachflow
