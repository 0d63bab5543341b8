// Parses text into syntax trees. Each function throws InputError on a syntax error.
#pragma once

#include "parser/syntax.h"

namespace reachflow {

/// True if the first token of `source` is that of a `.flow` file rather than a model.
bool is_saved_flow(const Source& source);

syntax::Model parse_model(const Source& source);
void parse_saved_flow(const Source& source, syntax::SavedFlowListener& listener);

// These parse the content of a `setting`, a `par` and an `unsafe` block.
syntax::Settings parse_settings(const Source& source);
syntax::Bindings parse_parameters(const Source& source);
syntax::SetBlock parse_unsafe_block(const Source& source);
/// Returns a model that contains only `init` blocks.
syntax::Model parse_initial_blocks(const Source& source);

/// Parses a SpaceEx formula. Empty text is the formula `true`.
syntax::Formula parse_formula(const Source& source);
syntax::Expr parse_expression(const Source& source);

}  // namespace reachflow
