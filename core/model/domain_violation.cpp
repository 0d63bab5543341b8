#include "core/model/domain_violation.h"

#include <fmt/core.h>

namespace reachflow {

std::string describe_domain_violation(const Expression& source, ElementaryFunction function,
                                      std::span<const std::string> names) {
  // If `source` is a call of another function, `function` is part of the derivative of that one.
  if (source.get_kind() == Expression::NodeKind::Call) function = source.get_function();
  const FunctionDomain& domain = get_function_definition(function).domain;
  constexpr std::size_t max_text_length = 1000;
  const std::string text = source.to_string(names, max_text_length);
  if (!domain.is_restricted()) return text + " cannot be bounded";
  if (domain.has_pole_at_zero) return text + " may divide by zero";
  if (domain.lower == 0 && domain.upper == infinity)
    return fmt::format("the argument of {} may reach zero or below", text);
  return fmt::format("the argument of {} may leave the open interval ({:g}, {:g})", text,
                     domain.lower, domain.upper);
}

}  // namespace reachflow
