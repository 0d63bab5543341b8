#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/model/model.h"
#include "core/model/run.h"
#include "core/numeric/interval.h"
#include "core/support/deadline.h"

namespace reachflow {

/// A proof that a run of the model is in the unsafe set at some time in `time`, with its state in
/// `state`. Only the checkers that are its friends can construct one.
class Counterexample {
 public:
  std::string mode;
  Interval time;
  /// The declared variables, or those of an `OutputProjection`.
  std::vector<std::pair<std::string, Interval>> state;

  // The run itself. These are empty if a flowpipe segment proved only that the run exists.
  Box start;
  std::vector<TrajectorySegment> segments;
  std::vector<Interval> segment_end_times;  ///< In total elapsed time.
  ExactRun exact;                           ///< `segments` in rational numbers, if known.

 private:
  friend class SafetyChecker;
  friend std::optional<Counterexample> validate_run(const Model&, Run, const Deadline&);
  friend std::optional<Counterexample> validate_path(const Model&, const ExactRun&,
                                                     const Deadline&);

  Counterexample() = default;
};

}  // namespace reachflow
