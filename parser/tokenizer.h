#pragma once

#include <array>
#include <optional>

#include "parser/syntax.h"

namespace reachflow::syntax {

struct Token {
  int kind = 0;  ///< A `TokenKind`, or the character of a single-character token.
  SourceRange source_range;
};

/// The last three tokens, newest first.
using TokenHistory = std::array<Token, 3>;

/// Runs the Flex scanner over one source, and enforces the limits on token length and nesting.
class Tokenizer {
 public:
  /// `first_token` selects the start symbol of the grammar, and is emitted first unless it is 0.
  /// `listener` receives the `#:` lines of a .flow file, and is null for any other source.
  Tokenizer(const Source& source, int first_token, SavedFlowListener* listener = nullptr);
  Tokenizer(const Tokenizer&) = delete;
  Tokenizer& operator=(const Tokenizer&) = delete;
  ~Tokenizer();

  /// Returns the kind of the next token, and stores its position in `source_range`.
  int read_token(SourceRange& source_range);
  const TokenHistory& get_recent_tokens() const { return recent_tokens_; }
  /// Throws InputError if a function name was read as a variable, the likely cause of a syntax
  /// error.
  void reject_spaced_call() const;

  // Called by the scanner.
  std::size_t read_input(char* buffer, std::size_t size);
  void advance_lexeme(std::size_t length);
  void update_nesting_depth(int delta);
  void handle_comment();
  [[noreturn]] void reject_character() const;

 private:
  int get_identifier_token_kind() const;
  int get_formula_token_kind(int kind) const;

  void* scanner_ = nullptr;
  SavedFlowListener* listener_;
  int first_token_;
  bool is_reading_formula_;
  std::size_t bytes_read_ = 0;
  SourceRange lexeme_;
  int nesting_depth_ = 0;
  int unary_sign_count_ = 0;
  /// The last function name that was read as a variable because a space separates it from `(`.
  std::optional<SourceRange> spaced_call_;
  TokenHistory recent_tokens_;
};

}  // namespace reachflow::syntax
