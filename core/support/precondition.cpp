#include "core/support/precondition.h"

#include <fmt/core.h>

#include <stdexcept>

namespace reachflow {

void throw_precondition_failure(const char* condition, std::source_location location) {
  throw std::logic_error(fmt::format("{}:{}: precondition `{}` does not hold", location.file_name(),
                                     location.line(), condition));
}

}  // namespace reachflow
