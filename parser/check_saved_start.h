// Initial sets written by `--save-final`. docs/files.md defines their format.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "core/model/system.h"
#include "parser/scope.h"

namespace reachflow {

/// Version 0.1.0 recorded the time of a saved set in its first comment. Converts that comment to
/// the heading of each of `blocks`, which were parsed from `source`.
void add_header_from_comment(const Source& source, std::span<syntax::SetBlock> blocks);

/// Returns the data in the headings of `blocks`, or nullopt if no block has a heading.
std::optional<RestartMetadata> check_saved_start(const Scope& scope,
                                                 std::span<const syntax::SetBlock> blocks);

InitialSet::Origin get_origin(const syntax::SetBlock& block);

/// The entries of a saved set that define the parameters and the local time.
struct SavedHiddenValues {
  std::vector<syntax::Lexeme> names;  ///< Source ranges of the entries, for diagnostics.
  std::map<std::string_view, Expression> values;
  /// The range of each parameter in the model that saved the set.
  std::map<std::string_view, RationalRange> ranges;

  /// Sets the images of the hidden variables, which are the last coordinates of `set.domain`.
  /// Returns the names of the parameters whose correlation with the states is lost, because their
  /// saved range is different or missing.
  std::vector<std::string> apply_to_initial_set(const System& system, InitialSet& set) const;
};

}  // namespace reachflow
