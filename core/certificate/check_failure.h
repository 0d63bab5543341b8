#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace reachflow {

/// The reason why a certificate is rejected. It does not imply that the model is unsafe.
struct CheckFailure {
  enum class Kind : std::uint8_t {
    UnsafeIntersection,  ///< The reach tube of the source intersects the unsafe set.
    NotInductive,        ///< A successor of the source is not contained in the union of the cells.
    EnclosureFailed,     ///< No post image of the source could be computed.
    Timeout,
    UnsupportedMethod,  ///< The model is relational, and the cells are not polyhedra.
  };

  /// The set whose post image failed the check.
  struct Source {
    bool is_initial_set = false;  ///< Otherwise it is a cell.
    std::size_t index = 0;        ///< Zero-based.

    /// Returns the source at `position` in the sequence of all initial sets followed by all cells.
    static Source make_source_at_position(std::size_t position, std::size_t initial_set_count) {
      if (position < initial_set_count) return {.is_initial_set = true, .index = position};
      return {.is_initial_set = false, .index = position - initial_set_count};
    }
    bool operator==(const Source&) const = default;
  };

  Kind kind;
  Source source;  ///< Unused for Timeout and UnsupportedMethod.

  bool operator==(const CheckFailure&) const = default;
};

/// Returns a lowercase clause for a report, in which sources are numbered from 1.
std::string format_check_failure(const CheckFailure& failure);

}  // namespace reachflow
