// Combines the `init` blocks of a model and of its automata. Each function throws InputError on
// invalid input.
#pragma once

#include <span>
#include <vector>

#include "core/model/system.h"
#include "parser/check_network.h"
#include "parser/constraints.h"
#include "parser/mode_table.h"

namespace reachflow {

/// The syntax that defines the initial sets: the `init` blocks of the model and of its automata.
struct InitialSetSyntax {
  const Scope& scope;
  const ModeTable& modes;
  const syntax::Model& tree;
  std::span<const NetworkMember> members;
};

/// The conjunction of one `init` entry of the model and one of each automaton.
struct InitialCondition {
  SourceRange source_range;
  std::vector<ModeTable::LocationIndex> locations;
  Conjunction constraints;
  const syntax::SetEntry* taylor_model = nullptr;
  InitialSet::Origin origin = InitialSet::Origin::Given;
};

/// Returns the Cartesian product of the entries of the model and of each member that has `init`
/// blocks.
std::vector<InitialCondition> collect_initial_conditions(const InitialSetSyntax& initial_syntax,
                                                         const Network& network);

/// Returns the mode of `network` in which `condition` starts.
ModeId get_initial_mode(const InitialCondition& condition, const System& system,
                        const Network& network);

/// Rejects two ranges or values for one variable: Flow* uses the last, and a conjunction uses both.
void reject_duplicate_definitions(const std::vector<BinaryComparison>& relations);

}  // namespace reachflow
