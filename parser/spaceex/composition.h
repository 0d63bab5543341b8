// SpaceEx conjoins the flows and the synchronized assignments of its instances. In a network of the
// model language each variable has one owner, so instances that share one are replaced by their
// product.
#pragma once

#include <set>

#include "parser/spaceex/system.h"

namespace reachflow::spaceex {

/// Replaces the instances `ids` by their product, which gets the minimum of `ids`. Returns false if
/// the product exceeds the size limit; some instances may then have been merged already.
bool try_merge_instances(System& system, const std::set<InstanceId>& ids, SourcePool& sources);
/// As `try_merge_instances`, but throws InputError at `variable`, the variable that requires the
/// product.
void merge_instances(System& system, const std::set<InstanceId>& ids,
                     const syntax::Lexeme& variable, SourcePool& sources);

/// Adds `x' == x` to a transition that must preserve a variable which its jump may assign. That is
/// the case if its instance controls the variable and does not assign it, or if only instances that
/// do not participate in the jump control it. Requires that no instances have been merged.
void add_frame_conditions(System& system);

/// Postcondition: one instance defines the derivatives of each variable, with at most one equation
/// per mode.
void resolve_flows(System& system, SourcePool& sources);
/// Postcondition: one instance assigns each variable under each label, with at most one equation.
/// Constraints that an assignment implies on the state before the jump are in the guard.
void resolve_assignments(System& system, SourcePool& sources);

}  // namespace reachflow::spaceex
