#pragma once

#include <optional>
#include <span>

#include "core/model/model.h"

namespace reachflow {

/// Returns the reset that assigns `values[i]` to variable i.
UpdateRelation make_reset(std::span<const Expression> values);

/// Returns an equivalent model with one component, whose locations are the product modes reachable
/// in the jump graph, or nullopt if there are more than `max_modes`. Each location numbers its
/// edges from 1. The system must not be relational.
std::optional<Model> flatten_network(Model model, std::size_t max_modes);

}  // namespace reachflow
