#pragma once

#include <optional>
#include <set>
#include <span>
#include <vector>

#include "core/model/expression.h"

namespace reachflow {

/// lower <= value <= upper, where an absent bound is infinite. If `is_strict`, both comparisons are
/// `<`.
struct Constraint {
  Expression value;
  std::optional<Rational> lower;
  std::optional<Rational> upper;
  bool is_strict = false;
};

/// The intersection of its constraints. An empty conjunction is the whole space.
using Conjunction = std::vector<Constraint>;

void append_constraints(Conjunction& constraints, const Conjunction& additional);

/// Returns `constraints` with `values[i]` substituted for variable i.
Conjunction substitute_variables(Conjunction constraints, std::span<const Expression> values);

/// Returns the negation of `constraints` as a disjunction: a state violates `constraints` if and
/// only if it satisfies one of the returned constraints.
std::vector<Constraint> negate_conjunction(const Conjunction& constraints);

/// Inserts into `variables` the index, in [0, `variable_count`), of each primed or unprimed
/// variable that occurs in `constraints`.
void collect_variables(const Conjunction& constraints, int variable_count,
                       std::set<int>& variables);

/// Returns true if all `constraints` are affine in variables 0 to `variable_count` - 1.
bool is_affine_conjunction(const Conjunction& constraints, int variable_count);

}  // namespace reachflow
