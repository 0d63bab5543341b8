// Reference simulation with GSL and libm. It shares no arithmetic with the engine.
#pragma once

#include <string>
#include <vector>

#include "tests/support/analysis.h"

namespace reachflow::testing {

struct TrajectorySample {
  ModeId mode{};
  std::int64_t jump_count = 0;
  double time = 0;
  std::vector<double> state;
};

/// Simulates one run, with a random initial state, inputs, reset values and jumps.
std::vector<TrajectorySample> simulate_reference_run(const Model& model, std::uint64_t seed);

/// True if `record` contains `sample`, up to the error of the simulation.
bool contains_sample(const SegmentRecord& record, const TrajectorySample& sample);

/// Simulates `run_count` runs and describes the first sample outside the segments or the final box.
/// Returns "" if there is none.
std::string find_uncovered_sample(const RecordedAnalysis& analysis, int run_count = 8);

/// Returns the maximum, over the variables, of the final box's width divided by the width of the
/// simulated final states.
double compute_final_width_ratio(const RecordedAnalysis& analysis, int run_count = 60);

}  // namespace reachflow::testing
