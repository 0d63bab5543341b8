#include "core/model/constraint.h"

#include <algorithm>

#include "core/model/tape.h"

namespace reachflow {

void append_constraints(Conjunction& constraints, const Conjunction& additional) {
  constraints.append_range(additional);
}

Conjunction substitute_variables(Conjunction constraints, std::span<const Expression> values) {
  for (Constraint& constraint : constraints)
    constraint.value = constraint.value.substitute_variables(values);
  return constraints;
}

std::vector<Constraint> negate_conjunction(const Conjunction& constraints) {
  std::vector<Constraint> result;
  for (const auto& [value, lower, upper, is_strict] : constraints) {
    if (lower) result.push_back({value, {}, lower, !is_strict});
    if (upper) result.push_back({value, upper, {}, !is_strict});
  }
  return result;
}

void collect_variables(const Conjunction& constraints, int variable_count,
                       std::set<int>& variables) {
  for (const Constraint& constraint : constraints) {
    constraint.value.for_each_variable(
        [&](int variable) { variables.insert(variable % variable_count); });
  }
}

bool is_affine_conjunction(const Conjunction& constraints, int variable_count) {
  return std::ranges::all_of(constraints, [&](const Constraint& constraint) {
    return compile_tape({&constraint.value, 1}, variable_count).is_affine();
  });
}

}  // namespace reachflow
