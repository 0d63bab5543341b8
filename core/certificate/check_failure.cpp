#include "core/certificate/check_failure.h"

#include <fmt/core.h>

#include <utility>

namespace reachflow {

std::string format_check_failure(const CheckFailure& failure) {
  const std::string source = fmt::format(
      "{} {}", failure.source.is_initial_set ? "initial set" : "cell", failure.source.index + 1);
  switch (failure.kind) {
    case CheckFailure::Kind::UnsafeIntersection:
      return source + " is not proved safe: its reach tube intersects the unsafe set";
    case CheckFailure::Kind::NotInductive:
      return fmt::format(
          "{} is not proved {}: its successor set is not contained in the union of the cells",
          source, failure.source.is_initial_set ? "covered" : "inductive");
    case CheckFailure::Kind::EnclosureFailed:
      return fmt::format("the successor set of {} could not be enclosed", source);
    case CheckFailure::Kind::Timeout: return "timeout before all cells were checked";
    case CheckFailure::Kind::UnsupportedMethod:
      return "a model with constraints on primed variables or an unbounded initial set requires "
             "the method polyhedra";
  }
  std::unreachable();
}

}  // namespace reachflow
