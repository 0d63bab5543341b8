#pragma once

#include <span>
#include <string>

#include "core/model/expression.h"

namespace reachflow {

/// Returns a clause such as "1/x may divide by zero", for a call of `function` that could not be
/// enclosed on the tape of `source`. `names` are the names of the variables.
std::string describe_domain_violation(const Expression& source, ElementaryFunction function,
                                      std::span<const std::string> names);

}  // namespace reachflow
