#pragma once

#include "parser/scope.h"
#include "parser/spaceex/system.h"

namespace reachflow::spaceex {

/// Parses `xml`, and instantiates the component `system_name` and, recursively, the components that
/// it binds. The result has no state sets yet. Throws InputError.
System flatten_system(SourcePool& xml, const syntax::Lexeme& system_name, DiagnosticNotes& notes);

}  // namespace reachflow::spaceex
