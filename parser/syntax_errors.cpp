#include "parser/syntax_errors.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/numeric/elementary.h"
#include "parser/characters.h"
#include "parser/grammar.h"
#include "parser/spelling_suggestion.h"

namespace reachflow::syntax {
namespace {

/// Returns a specific error if `recent_tokens` match a common mistake or an unsupported construct.
std::optional<InputError> diagnose_common_error(const TokenHistory& recent_tokens,
                                                std::span<const std::string_view> expected) {
  const auto& [current, last, second_last] = recent_tokens;
  const auto is_adjacent = [](const Token& number, const Token& name) {
    return number.kind == TokenKind::NUMBER && name.kind == TokenKind::NAME &&
           number.source_range.end == name.source_range.begin;
  };
  for (const auto& [number, name] : {std::pair(last, current), std::pair(second_last, last)}) {
    if (!is_adjacent(number, name)) continue;
    return InputError(name.source_range,
                      fmt::format("missing operator; write {}*{}", number.source_range.get_text(),
                                  name.source_range.get_text()));
  }
  if (last.kind == '+' && current.kind == '/')
    return InputError(last.source_range, "`+/-` is not supported; write the interval as [lo, hi]");
  if (last.kind == '=' && (current.kind == '<' || current.kind == '>')) {
    return InputError(last.source_range, fmt::format("'={0}' is not a relation; write {0}=",
                                                     current.source_range.get_text()));
  }
  if (last.kind == TokenKind::NAME && current.kind == '(')
    return make_unknown_function_error(last.source_range);
  if (last.source_range.get_text() == "time" && current.kind == TokenKind::NUMBER &&
      expected.size() == 1 && expected.front() == "->")
    return InputError(
        last.source_range,
        "time-triggered jumps are not supported; use a clock, a guard and an invariant");
  if (last.kind == TokenKind::NAME && (current.kind == '+' || current.kind == '-') &&
      last.source_range.end == current.source_range.begin)
    return InputError(last.source_range, fmt::format("a name that contains '{}' is not supported",
                                                     current.source_range.get_text()));
  const bool is_weighted = current.kind == ':' &&
                           (last.kind == TokenKind::NUMBER || second_last.kind == TokenKind::ARROW);
  if (is_weighted || current.source_range.get_text() == "probdist" ||
      last.source_range.get_text() == "probdist") {
    return InputError(current.source_range,
                      "probabilistic jumps, initial modes and `probdist` are not supported");
  }
  const bool follows_operand = second_last.kind == TokenKind::NAME ||
                               second_last.kind == TokenKind::NUMBER || second_last.kind == ')';
  if (last.kind == TokenKind::NAME && follows_operand && std::ranges::contains(expected, "<=")) {
    return InputError(last.source_range,
                      fmt::format("expected an operator before '{0}', or a relation after it",
                                  last.source_range.get_text()));
  }
  return std::nullopt;
}

}  // namespace

InputError make_nesting_error(const SourceRange& source_range, int max_depth) {
  return {source_range, fmt::format("nesting depth exceeds the limit of {}", max_depth)};
}

InputError make_unknown_function_error(const Lexeme& name) {
  return {name, fmt::format("'{}' is not a function; a product requires *{}", name.get_text(),
                            format_spelling_suggestion(name.get_text(), list_function_names()))};
}

void reject_decimal_comma(const SourceRange& comma) {
  constexpr std::string_view digits = "0123456789";
  const std::string_view text = comma.source->text;
  const std::size_t begin = text.substr(0, comma.begin).find_last_not_of(digits) + 1;
  const std::size_t end = std::min(text.size(), text.find_first_not_of(digits, comma.end));
  if (begin == comma.begin || end == comma.end) return;
  // The digits are the end of an identifier, or of a number that already has a decimal point.
  if (begin > 0 && is_name_character(text[begin - 1])) return;
  throw InputError(comma,
                   fmt::format("ambiguous comma: '{0},{1}' may be the number {0}.{1}, or {0} and "
                               "{1} as two items; write {0}.{1}, or insert a space after the comma",
                               text.substr(begin, comma.begin - begin),
                               text.substr(comma.end, end - comma.end)));
}

void reject_token(const TokenHistory& recent_tokens, std::span<const std::string_view> expected) {
  for (const Token& recent : recent_tokens | std::views::take(2)) {
    if (recent.kind == ',') reject_decimal_comma(recent.source_range);
  }
  if (std::optional<InputError> error = diagnose_common_error(recent_tokens, expected))
    throw InputError(*error);
  const Token& token = recent_tokens[0];
  std::string message = token.kind == TokenKind::END
                            ? "unexpected end of input"
                            : fmt::format("unexpected '{}'", token.source_range.get_text());
  constexpr std::size_t max_listed_count = 20;
  if (expected.size() <= max_listed_count) {
    message += fmt::format("; expected {}{}", expected.size() > 1 ? "one of " : "",
                           fmt::join(expected, "  "));
  }
  if (token.kind == TokenKind::NAME)
    message += format_spelling_suggestion(token.source_range.get_text(), expected);
  throw InputError(token.source_range, message);
}

}  // namespace reachflow::syntax
