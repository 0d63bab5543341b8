#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/counterexample/counterexample.h"
#include "core/simulate/simulator.h"

namespace reachflow {

struct TrajectorySample {
  ModeId mode{};
  double time = 0;
  StateVector state;
};
/// A floating-point approximation of a run, for output only. A jump appears as two samples with the
/// same time.
struct Trajectory {
  std::vector<TrajectorySample> samples;
  TerminationReason termination = TerminationReason::Completed;
};

/// A phrase with no comma or quote, so that it is a valid CSV field.
std::string_view describe_termination(TerminationReason termination);

/// Samples random runs of any model. For an unbounded model it estimates a horizon from the time
/// scale of the dynamics.
class TrajectorySampler {
 public:
  TrajectorySampler(const Model& model, std::uint64_t seed);

  /// Returns nullopt if no sampled initial state satisfies the initial constraints and the
  /// invariant.
  std::optional<Trajectory> sample_trajectory();
  Trajectory replay_run(const RecordedRun& run);
  Trajectory replay_run(const Counterexample& run);

 private:
  bool has_horizon_;  ///< True if runs are expected to reach the horizon.
  Model model_;
  Simulator simulator_;
  RandomGenerator random_;
};

}  // namespace reachflow
