#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace reachflow {

/// An input text. Syntax trees point into it, so it must not be moved or destroyed while they
/// exist.
struct Source {
  std::string name;  ///< For diagnostics: a path, or the option that provided the text.
  std::string text;
  /// The zero-based position of `text` in its file.
  int line = 0;
  int column = 0;
};

/// A byte range in a source.
struct SourceRange {
  const Source* source = nullptr;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  std::string_view get_text() const {
    return source == nullptr ? "" : std::string_view(source->text).substr(begin, end - begin);
  }
  int get_line_number() const;
};

/// Invalid input. The message has the form `FILE:LINE:COLUMN: error: ...`, followed by the source
/// line.
class InputError : public std::runtime_error {
 public:
  InputError(const SourceRange& source_range, std::string_view message);
};

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// These throw InputError if the limit is exceeded.
void check_source_size(const Source& source, std::size_t max_bytes);
void check_variable_count(std::size_t variable_count, const SourceRange& source_range);

/// Input that exceeds any of these limits is rejected.
namespace limits {
inline constexpr std::size_t max_file_bytes = std::size_t{1} << 31;
inline constexpr std::size_t max_model_bytes = std::size_t{64} << 20;
inline constexpr int max_nesting_depth = 256;
inline constexpr int max_variable_count = 20'000;
inline constexpr int max_exponent = 1000;
inline constexpr int max_order = 10'000;
inline constexpr int max_grid_size = 1000;
/// Limits the clauses of a formula in disjunctive normal form, and the initial sets and
/// synchronized jumps of a network.
inline constexpr std::size_t max_alternative_count = 10'000;
}  // namespace limits

}  // namespace reachflow
