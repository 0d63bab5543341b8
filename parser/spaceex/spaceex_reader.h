#pragma once

#include "parser/check_model.h"

namespace reachflow {

/// True if the first character of `source` after whitespace and a byte order mark is `<`.
bool is_spaceex(const Source& source);

/// Reads a SpaceEx model and its `.cfg` file. Throws InputError if either is invalid.
CheckedModel read_spaceex(const Source& xml, const Source& configuration,
                          const ModelOverrides& overrides);

}  // namespace reachflow
