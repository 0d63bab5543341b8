#include "parser/tokenizer.h"

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <utility>

#include "core/numeric/elementary.h"
#include "parser/characters.h"
#include "parser/grammar.h"
#include "parser/scanner.h"
#include "parser/syntax_errors.h"

namespace reachflow::syntax {

Tokenizer::Tokenizer(const Source& source, int first_token, SavedFlowListener* listener)
    : listener_(listener),
      first_token_(first_token),
      is_reading_formula_(first_token == TokenKind::READ_FORMULA ||
                          first_token == TokenKind::READ_EXPRESSION),
      lexeme_{&source, 0, 0} {
  if (reachflow_lex_init_extra(this, &scanner_) != 0) throw std::bad_alloc();
}

Tokenizer::~Tokenizer() { reachflow_lex_destroy(scanner_); }

int Tokenizer::read_token(SourceRange& source_range) {
  int kind = first_token_ != 0 ? std::exchange(first_token_, 0) : reachflow_lex(scanner_);
  if (kind == TokenKind::NAME) kind = get_identifier_token_kind();
  if (is_reading_formula_) kind = get_formula_token_kind(kind);
  // End of input is reported directly after the last token, where the missing token belongs.
  if (kind == TokenKind::END) lexeme_.begin = lexeme_.end = recent_tokens_[0].source_range.end;
  source_range = lexeme_;
  unary_sign_count_ = kind == '-' || kind == '+' ? unary_sign_count_ + 1 : 0;
  if (unary_sign_count_ > limits::max_nesting_depth) throw make_nesting_error(source_range);
  // Otherwise the parenthesis would start another constraint, and the error would be reported
  // later.
  const Token& last = recent_tokens_[0];
  if (kind == '(' && last.kind == TokenKind::NAME && last.source_range.end == source_range.begin &&
      listener_ == nullptr)
    throw make_unknown_function_error(last.source_range);
  if (kind == '(' && last.kind == TokenKind::NAME &&
      find_function(last.source_range.get_text()) != nullptr)
    spaced_call_ = last.source_range;
  // A byte order mark is whitespace, but is invisible inside an identifier or a number.
  if (source_range.begin == last.source_range.end + byte_order_mark.size() &&
      last.source_range.begin < last.source_range.end) {
    const SourceRange gap{source_range.source, last.source_range.end, source_range.begin};
    if (gap.get_text() == byte_order_mark &&
        is_name_character(last.source_range.get_text().back()) &&
        is_name_character(source_range.get_text().front()))
      throw InputError(gap, describe_invalid_character(gap.get_text()));
  }
  std::shift_right(recent_tokens_.begin(), recent_tokens_.end(), 1);
  recent_tokens_[0] = {kind, source_range};
  return kind;
}

int Tokenizer::get_identifier_token_kind() const {
  const FunctionDefinition* const function = find_function(lexeme_.get_text());
  if (function == nullptr)
    return find_quotient(lexeme_.get_text()) != nullptr ? TokenKind::FUNCTION : TokenKind::NAME;
  // Unlike a model, a formula has no lists in which `(` could start the next constraint.
  const bool may_be_call = function->allows_spaced_call || is_reading_formula_ ||
                           lexeme_.source->text[lexeme_.end] == '(';
  return may_be_call ? TokenKind::FUNCTION : TokenKind::NAME;
}

int Tokenizer::get_formula_token_kind(int kind) const {
  if (kind == TokenKind::TRUE_KEYWORD || kind == TokenKind::FALSE_KEYWORD)
    return TokenKind::BOOLEAN_LITERAL;
  if (kind == TokenKind::NAME && lexeme_.get_text() == "loc") return TokenKind::LOC;
  return kind >= TokenKind::ADAPTIVE ? TokenKind::NAME : kind;
}

std::size_t Tokenizer::read_input(char* buffer, std::size_t size) {
  constexpr std::size_t max_token_length = 1 << 16;
  // Flex rescans an incomplete token after each read, which takes quadratic time without a limit.
  if (bytes_read_ - lexeme_.end > max_token_length) {
    throw InputError({lexeme_.source, lexeme_.end, lexeme_.end},
                     fmt::format("token length exceeds the limit of {} bytes", max_token_length));
  }
  const std::size_t count = lexeme_.source->text.copy(buffer, size, bytes_read_);
  bytes_read_ += count;
  return count;
}

void Tokenizer::advance_lexeme(std::size_t length) {
  lexeme_.begin = lexeme_.end;
  lexeme_.end += static_cast<std::uint32_t>(length);
}

void Tokenizer::update_nesting_depth(int delta) {
  nesting_depth_ += delta;
  if (nesting_depth_ > limits::max_nesting_depth) throw make_nesting_error(lexeme_);
}

void Tokenizer::handle_comment() {
  const std::string_view rest = std::string_view(lexeme_.source->text).substr(lexeme_.begin);
  if (listener_ == nullptr || !rest.starts_with("#:")) return;
  const std::size_t length = std::min(rest.size(), rest.find_first_of("\r\n"));
  listener_->handle_annotation(
      {lexeme_.source, lexeme_.begin, lexeme_.begin + static_cast<std::uint32_t>(length)});
}

void Tokenizer::reject_spaced_call() const {
  if (!spaced_call_) return;
  throw InputError(*spaced_call_, fmt::format("a call of '{}' must have no space before its '('",
                                              spaced_call_->get_text()));
}

void Tokenizer::reject_character() const {
  throw InputError(lexeme_, describe_invalid_character(lexeme_.get_text()));
}

}  // namespace reachflow::syntax
