#include "parser/spaceex/source_pool.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace reachflow::spaceex {

SourcePool::SourcePool(const Source& file) : file_(file), line_starts_{0} {
  check_source_size(file, limits::max_model_bytes);
  for (std::uint32_t i = 0; i < file.text.size(); ++i) {
    if (file.text[i] == '\n' || (file.text[i] == '\r' && file.text[i + 1] != '\n'))
      line_starts_.push_back(i + 1);
  }
}

const Source& SourcePool::add_source(std::string_view text, const SourceRange& source_range) {
  if (source_range.source != &file_)
    return sources_.emplace_back(Source{source_range.source->name, std::string(text),
                                        source_range.source->line, source_range.source->column});
  const auto line = std::ranges::upper_bound(line_starts_, source_range.begin) - 1;
  return sources_.emplace_back(Source{file_.name, std::string(text),
                                      static_cast<int>(line - line_starts_.begin()),
                                      static_cast<int>(source_range.begin - *line)});
}

syntax::Lexeme SourcePool::add_word(std::string_view text, const SourceRange& source_range) {
  return {&add_source(text, source_range), 0, static_cast<std::uint32_t>(text.size())};
}

syntax::Lexeme SourcePool::add_identifier(std::string_view name, const SourceRange& source_range,
                                          NameSet& used_names) {
  std::string identifier;
  for (const unsigned char byte : name) {
    if (byte >= 0x80) {
      identifier += fmt::format("_{:02X}", byte);
    } else {
      identifier += std::isalnum(byte) != 0 || byte == '.' ? static_cast<char>(byte) : '_';
    }
  }
  if (std::isalpha(identifier[0]) == 0 && identifier[0] != '_') identifier.insert(0, "_");
  while (used_names.contains(identifier)) identifier += fmt::format("_{}", used_names.size() + 1);
  const syntax::Lexeme word = add_word(identifier, source_range);
  used_names.insert(word.get_text());
  return word;
}

}  // namespace reachflow::spaceex
