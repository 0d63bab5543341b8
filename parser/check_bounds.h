#pragma once

#include "core/model/specification.h"
#include "parser/scope.h"
#include "parser/setting_table.h"

namespace reachflow {

/// Returns the horizons and the jump bound that `settings` define for the model `tree`. Throws
/// InputError if a required bound is missing or invalid.
RunBounds check_bounds(const Scope& scope, const SettingTable& settings, const syntax::Model& tree,
                       bool has_unsafe_set);

}  // namespace reachflow
