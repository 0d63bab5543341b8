// The flat form of a result, for the console and the writers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/counterexample/counterexample.h"
#include "core/verify/checkers/simulated_approach.h"
#include "core/verify/checkers/verdict.h"

namespace reachflow {

/// Identifies the part of a problem that a report answers.
struct Shard {
  int index = 1;
  int count = 1;
  std::string fingerprint;  ///< Equal only for shards of the same problem.
};

/// The cause for which a proof of safety was rejected as vacuous.
struct VacuityAnnotation {
  /// If false, the cause is in the system, and also applies to a different unsafe set.
  bool is_unsafe_set_empty = false;
  std::string reason;
};

struct Report {
  std::optional<Verdict> verdict;  ///< Absent if there is no unsafe set.
  /// True if the segments contain every run. Absent if a saved file does not state it.
  std::optional<bool> completed;
  std::string reason;  ///< Why the analysis stopped, or why the verdict is UNKNOWN.
  bool cut_by_jump_bound = false;
  std::size_t segment_count = 0;
  double seconds = 0;        ///< Excludes the time for writing.
  std::optional<Box> final;  ///< Contains the declared states at exactly the horizon.
  std::optional<Counterexample> counterexample;
  std::optional<double> proved_fraction;  ///< Of the initial sets, under `verify`.
  std::string method;                     ///< The method of the inductive invariant, if any.
  std::optional<double> margin;           ///< As in `ProofClaims`.
  std::optional<double> end_time;         ///< As in `ProofClaims`.
  std::optional<VacuityAnnotation> withdrawn_proof;
  std::optional<Shard> shard;
  std::vector<std::string> notes;
  // These explain an UNKNOWN verdict.
  std::optional<double> proved_margin;  ///< As `ProvedBound::margin`.
  std::optional<SimulatedApproach> closest_approach;
};

}  // namespace reachflow
