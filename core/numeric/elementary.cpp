#include "core/numeric/elementary.h"

#include <algorithm>

namespace reachflow {
namespace {

consteval bool is_function_table_ordered() {
  std::size_t index = 0;
  return std::ranges::all_of(function_table<double>, [&](const FunctionRow<double>& row) {
    return std::to_underlying(row.definition.function) == index++;
  });
}

static_assert(is_function_table_ordered());

}  // namespace

const FunctionDefinition& get_function_definition(ElementaryFunction function) {
  return function_table<double>.at(std::to_underlying(function)).definition;
}

const FunctionDefinition* find_function(std::string_view name) {
  for (const FunctionRow<double>& row : function_table<double>) {
    if (row.definition.name == name && !name.empty()) return &row.definition;
  }
  return nullptr;
}

const QuotientDefinition* find_quotient(std::string_view name) {
  const auto* const found = std::ranges::find(quotient_table, name, &QuotientDefinition::name);
  return found == quotient_table.end() ? nullptr : found;
}

std::vector<std::string_view> list_function_names() {
  std::vector<std::string_view> names;
  for (const QuotientDefinition& quotient : quotient_table) names.push_back(quotient.name);
  for (const FunctionRow<double>& row : function_table<double>) {
    if (!row.definition.name.empty()) names.push_back(row.definition.name);
  }
  return names;
}

std::optional<Interval> enclose_function(ElementaryFunction function, const Interval& x) {
  const FunctionDefinition& definition = get_function_definition(function);
  if (!definition.domain.contains(x)) return std::nullopt;
  return definition.enclose_image(definition.evaluate_mpfr, x);
}

}  // namespace reachflow
