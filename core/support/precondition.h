#pragma once

#include <source_location>

namespace reachflow {

/// Throws `std::logic_error` with the text of `condition` and the `location` of its check.
[[noreturn]] void throw_precondition_failure(
    const char* condition, std::source_location location = std::source_location::current());

}  // namespace reachflow

/// Checks a precondition, in every build. A violation is a bug in the caller, never bad input.
#define REACHFLOW_EXPECTS(...) \
  ((__VA_ARGS__) ? static_cast<void>(0) : ::reachflow::throw_precondition_failure(#__VA_ARGS__))
