// Notes on the defaults that apply where a model omits an equation or a mode.
#pragma once

#include "core/model/specification.h"
#include "core/model/system.h"
#include "parser/notes.h"
#include "parser/syntax.h"

namespace reachflow {

/// Lists the variables that have no ODE in some mode. In a network, a variable without an ODE in
/// any mode is a discrete variable, and is not listed.
void add_missing_equation_note(const syntax::Model& tree, const System& system,
                               const Network& network, DiagnosticNotes& notes);

/// Lists the modes that `unsafe` omits, whose states Flow* 2.1.0 treats as unsafe. Networks get no
/// note, because Flow* does not parse them.
void add_omitted_mode_note(const syntax::Model& tree, const Specification& specification,
                           DiagnosticNotes& notes);

}  // namespace reachflow
