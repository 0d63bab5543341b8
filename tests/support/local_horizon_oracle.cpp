#include "tests/support/local_horizon_oracle.h"

#include <fmt/format.h>

#include <algorithm>

namespace reachflow::testing {

std::vector<TrajectorySample> truncate_run_at_local_horizon(std::vector<TrajectorySample> run,
                                                            double local_horizon) {
  double entry_time = 0;
  for (std::size_t i = 1; i < run.size(); ++i) {
    if (run[i].jump_count > run[i - 1].jump_count) entry_time = run[i].time;
    if (run[i].time - entry_time > local_horizon) run.resize(i);
  }
  return run;
}

std::string find_uncovered_local_horizon_sample(const RecordedAnalysis& analysis,
                                                const Model& unlimited, double local_horizon,
                                                int run_count) {
  for (int seed = 0; seed < run_count; ++seed) {
    for (const TrajectorySample& sample :
         truncate_run_at_local_horizon(simulate_reference_run(unlimited, seed), local_horizon)) {
      if (std::ranges::any_of(analysis.segments, [&](const SegmentRecord& record) {
            return contains_sample(record, sample);
          }))
        continue;
      return fmt::format("run {} is outside the segments at time {} after {} jumps, in state {}",
                         seed, sample.time, sample.jump_count, fmt::join(sample.state, " "));
    }
  }
  return "";
}

}  // namespace reachflow::testing
