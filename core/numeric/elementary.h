// Lookups in the function table.
#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "core/numeric/function_table.h"

namespace reachflow {

const FunctionDefinition& get_function_definition(ElementaryFunction function);

/// These return null if no function of that kind is called `name`.
const FunctionDefinition* find_function(std::string_view name);
const QuotientDefinition* find_quotient(std::string_view name);

/// The names of all functions of the model language.
std::vector<std::string_view> list_function_names();

/// Contains the image of `x` under `function`; nullopt if `x` is not a subset of its domain.
std::optional<Interval> enclose_function(ElementaryFunction function, const Interval& x);

template <class Scalar>
TaylorSeries<Scalar> make_taylor_series(ElementaryFunction function) {
  const FunctionRow<Scalar>& row = function_table<Scalar>[std::to_underlying(function)];
  return {row.definition.domain, row.series};
}

}  // namespace reachflow
