#pragma once

#include "parser/syntax.h"

namespace reachflow {

/// Throws InputError unless `tree` has the sections that its kind of model requires, and no others.
/// With `has_initial_override`, it needs no `init` block.
void check_sections(const syntax::Model& tree, bool has_initial_override);

}  // namespace reachflow
