// Splits one problem into independent jobs, and merges their reports.
#pragma once

#include <span>

#include "core/verify/report.h"

namespace reachflow {

/// Returns `model` with part `index`, from 1, of `count` parts of each initial set. The parts cover
/// the set.
Model make_shard(Model model, int index, int count);

/// All `reports` must have shards with the same fingerprint and count. The result is SAFE only if
/// the report of each shard is present and SAFE.
Report merge_shards(std::span<const Report> reports);

}  // namespace reachflow
