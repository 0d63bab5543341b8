// The structured causes of an UNKNOWN verdict. core/verify/diagnosis_text.h turns them into text.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "core/certificate/certificate.h"
#include "core/certificate/check_failure.h"
#include "core/hybrid/exploration_result.h"
#include "core/verify/checkers/simulated_approach.h"

namespace reachflow {

/// The portfolio ended without a verdict.
enum class PortfolioStopCause : std::uint8_t { Timeout, Interrupt, StrategiesExhausted };

/// An exploration ended before its segments covered every run.
struct IncompleteExploration {
  EarlyTermination termination;
  bool was_interrupted = false;  ///< Distinguishes a signal from the timeout.
  /// True if integration failed where simulated runs stay bounded.
  bool has_bounded_runs = false;
};

/// A saved file states that its analysis had no proof, or does not state that it completed.
struct SavedFailureReason {
  std::string text;
};

/// The first flowpipe segment that was not proved disjoint from the unsafe set.
struct UnsafeIntersection {
  ModeId mode{};
  double time = 0;
};

/// Branch-and-bound proved only a part of the initial sets safe.
struct PartialProof {
  double proved_fraction = 0;         ///< Rounded down.
  std::size_t initial_set_index = 0;  ///< An initial set with a part that is not proved.
  Box remaining_states;               ///< Contains the unproved parts of that set.
  /// The latest exploration of a part that failed numerically.
  std::optional<IncompleteExploration> failure;
};

/// A validated bound that does not suffice for a proof of safety.
struct ProvedBound {
  /// As `ProofClaims::margin`, but not positive: no run within the bounds of the specification
  /// satisfies every constraint of an unsafe conjunction by more than -`margin`.
  double margin = 0;
  bool is_for_shard = false;  ///< If true, it covers only the runs of one shard.
};

/// The search for an inductive invariant by `method` did not converge.
struct InvariantNotFound {
  ProofMethod method;
  std::string reason;
};

/// Any proof of safety would be vacuous.
enum class VacuityCause : std::uint8_t { NoInitialState, EmptyUnsafeSet };

/// Runs chatter between `modes` from about `time`, and sliding is not proved safe.
struct UnprovedSliding {
  std::array<ModeId, 2> modes{};
  double time = 0;
};

/// A run reaches the unsafe set at `time`, from a saved state that may be unreachable.
struct PossiblySpuriousCounterexample {
  double time = 0;
};

using Diagnosis =
    std::variant<PortfolioStopCause, IncompleteExploration, SavedFailureReason, UnsafeIntersection,
                 PartialProof, InvariantNotFound, CheckFailure, VacuityCause, UnprovedSliding,
                 PossiblySpuriousCounterexample, ProvedBound, SimulatedApproach>;

}  // namespace reachflow
