#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/verify/checkers/verification_result.h"

namespace reachflow {

/// The times and the path at which a flowpipe intersects the unsafe set. They guide the falsifier.
struct FalsificationHints {
  /// The times of the deepest and of the first intersection before any jump.
  std::vector<double> times;
  /// The jump numbers of the first path that intersects the unsafe set.
  std::vector<int> jump_numbers;
};

/// What `SafetyChecker` concludes from all the segments of one flowpipe.
struct FlowpipeAnalysis {
  /// `Inconclusive` if the specification has no unsafe set. Its diagnoses omit `incompleteness`.
  VerificationResult result;
  /// The reason why the segments may not contain every run. Absent if they do.
  std::optional<Diagnosis> incompleteness;
  bool has_reached_jump_bound = false;
  std::size_t segment_count = 0;
  std::optional<Box> final_box;    ///< Contains the declared states at exactly the horizon.
  std::optional<double> end_time;  ///< As in `ProofClaims`.
  /// Set if the segments contain every run, give no verdict, and have a finite bound.
  std::optional<ProvedBound> proved_bound;
  FalsificationHints hints;
  double output_seconds = 0;  ///< The time spent in the output sink. It is only reported.
};

}  // namespace reachflow
