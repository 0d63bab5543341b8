#pragma once

#include <span>
#include <vector>

#include "core/model/specification.h"
#include "parser/mode_table.h"
#include "parser/scope.h"

namespace reachflow {

/// Returns the regions whose union is the unsafe set defined by `blocks`.
std::vector<UnsafeRegion> check_unsafe_blocks(const Scope& scope, const ModeTable& modes,
                                              bool is_hybrid,
                                              std::span<const syntax::SetBlock> blocks);

}  // namespace reachflow
