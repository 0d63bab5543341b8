#pragma once

#include <span>

#include "core/model/tape.h"

namespace reachflow {

/// Compiles a vector field after moving inputs out of monotonic functions: f(a(u)), where a is
/// affine in one input u in [lo, hi], becomes m + [-1, 1]·r, with m ± r = f(a(hi)) and f(a(lo)). A
/// Taylor step bounds an input inside a function by the largest derivative, but one outside
/// exactly.
///
/// At each state, output i takes every value of `derivatives[i]`, and is undefined if that may be.
/// The sources of the calls are subexpressions of `derivatives`.
Tape compile_tape_with_extracted_inputs(std::span<const Expression> derivatives);

}  // namespace reachflow
