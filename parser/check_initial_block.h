#pragma once

#include <span>
#include <vector>

#include "core/model/specification.h"
#include "core/model/system.h"
#include "parser/initial_condition.h"

namespace reachflow {

/// Returns the initial sets, or throws InputError. `hidden_initial_ranges` holds the initial range
/// of each hidden variable of `system`. A variable may be unbounded only if the polyhedral engine
/// supports `network` and `specification`.
std::vector<InitialSet> check_initial_block(const InitialSetSyntax& initial_syntax,
                                            const System& system,
                                            const Specification& specification,
                                            const Network& network,
                                            std::span<const RationalRange> hidden_initial_ranges);

}  // namespace reachflow
