// Diagnostics for text that the grammar rejects.
#pragma once

#include <span>
#include <string_view>

#include "parser/tokenizer.h"

namespace reachflow::syntax {

InputError make_nesting_error(const SourceRange& source_range,
                              int max_depth = limits::max_nesting_depth);
InputError make_unknown_function_error(const Lexeme& name);

/// Throws InputError if `comma` could be either a list separator or a decimal comma.
void reject_decimal_comma(const SourceRange& comma);

/// Throws the InputError for the newest of `recent_tokens`. `expected` holds the names of the
/// tokens that the grammar accepts in its position.
[[noreturn]] void reject_token(const TokenHistory& recent_tokens,
                               std::span<const std::string_view> expected);

}  // namespace reachflow::syntax
