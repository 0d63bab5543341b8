// Applies the local horizon to simulated runs, without using the engine's visit clock.
#pragma once

#include <string>

#include "tests/support/oracle.h"

namespace reachflow::testing {

/// Returns the longest prefix of `run` in which no visit lasts longer than `local_horizon`.
std::vector<TrajectorySample> truncate_run_at_local_horizon(std::vector<TrajectorySample> run,
                                                            double local_horizon);

/// Describes a sample that no segment of `analysis` contains, or returns "". The runs are those of
/// `unlimited`, the same model without `local time`, truncated at `local_horizon`.
std::string find_uncovered_local_horizon_sample(const RecordedAnalysis& analysis,
                                                const Model& unlimited, double local_horizon,
                                                int run_count);

}  // namespace reachflow::testing
