#pragma once

#include <deque>
#include <set>
#include <string_view>
#include <vector>

#include "parser/syntax.h"

namespace reachflow::spaceex {

using NameSet = std::set<std::string_view>;

/// Owns fragments of one file as separate sources, which keep their positions for error messages.
/// Syntax trees point into them.
class SourcePool {
 public:
  /// `file` must outlive the pool.
  explicit SourcePool(const Source& file);

  const Source& get_file() const { return file_; }
  /// Returns a source with content `text`, whose error messages point at `source_range`.
  const Source& add_source(std::string_view text, const SourceRange& source_range);
  syntax::Lexeme add_word(std::string_view text, const SourceRange& source_range);
  /// Returns an identifier of the model language for the UTF-8 string `name`. It differs from all
  /// `used_names`, and is added to them.
  syntax::Lexeme add_identifier(std::string_view name, const SourceRange& source_range,
                                NameSet& used_names);

 private:
  const Source& file_;
  std::vector<std::uint32_t> line_starts_;
  std::deque<Source> sources_;
};

}  // namespace reachflow::spaceex
