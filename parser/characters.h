// Character classification, and formatting of source text for diagnostics.
#pragma once

#include <string>
#include <string_view>

#include "parser/source.h"

namespace reachflow {

/// True if `byte` may occur in an identifier after its first character.
bool is_name_character(char byte);

/// Returns the error message for `bytes`: one UTF-8 character, or one byte, that starts no token.
std::string describe_invalid_character(std::string_view bytes);

/// Returns the text of `source_range` on one line, without comments, truncated to 40 characters.
std::string abbreviate_text(const SourceRange& source_range);
/// Returns `abbreviate_text(source_range)` in backticks.
std::string quote_text(const SourceRange& source_range);

}  // namespace reachflow
