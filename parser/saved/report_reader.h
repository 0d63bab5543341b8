#pragma once

#include "core/verify/report.h"
#include "parser/source.h"

namespace reachflow {

/// Reads the output of `verify --shard --json`, except its counterexample. Throws InputError on any
/// other input.
Report read_shard_report(const Source& source);

}  // namespace reachflow
