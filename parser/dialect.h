#pragma once

#include <optional>

#include "parser/scope.h"

namespace reachflow {

/// Sets `tree.dialect` to `requested`, or else to HyPro if the file has a HyPro-only construct.
/// Adds notes on the resulting semantics.
void select_dialect(syntax::Model& tree, std::optional<syntax::Dialect> requested,
                    DiagnosticNotes& notes);

}  // namespace reachflow
