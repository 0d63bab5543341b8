// Assume-guarantee reasoning, reduced to two safety problems; docs/networks.md has the argument.
// Both functions use the first abstraction of `original`, and throw UnsupportedAbstractionError if
// they cannot handle its form.
#pragma once

#include <stdexcept>

#include "core/model/model.h"

namespace reachflow {

class UnsupportedAbstractionError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Returns a model in which the abstraction monitors the component that it replaces, in any
/// environment that behaves as the assumed components do. If that model is safe, the abstraction
/// simulates the component.
Model make_simulation_check_model(const Model& original);

/// Returns `original` with the abstraction substituted for the component that it replaces, under
/// that component's name.
Model substitute_abstraction(const Model& original);

}  // namespace reachflow
