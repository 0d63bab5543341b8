#pragma once

#include <cstdint>
#include <vector>

#include "core/model/model.h"

namespace reachflow {

enum class VariableRole : std::uint8_t {
  Dynamic,
  Constant,                ///< Has the same value at every sampling point of a run.
  OutsideConeOfInfluence,  ///< No constraint depends on it, directly or transitively.
};

/// Returns the role of each variable.
std::vector<VariableRole> classify_variables(const System& system,
                                             const Specification& specification);

/// Returns the variables outside the cone of influence that some jump resets. A zero-time cycle may
/// change them indefinitely.
std::vector<int> find_counters(const System& system, const Specification& specification);

/// Returns `model` with every variable outside the cone of influence held constant. If the result
/// is safe, so is `model`: no constraint depends on those variables, so each run of `model`
/// corresponds to a run of the result that agrees with it on all other variables. The converse
/// fails if such a variable diverges or is undefined.
Model reduce_model_to_cone_of_influence(Model model);

}  // namespace reachflow
