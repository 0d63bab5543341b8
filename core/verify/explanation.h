// Completes the diagnoses of an UNKNOWN verdict with evidence from simulation.
#pragma once

#include "core/verify/strategy.h"

namespace reachflow {

/// If `diagnosis` has a failed integration of `model`, records whether simulated runs stay
/// bounded.
void explain_integration_failure(const Model& model, Diagnosis& diagnosis);

/// If `result` is inconclusive, explains its integration failures, keeps only its best
/// `ProvedBound`, and appends the `SimulatedApproach`. `hints` are those of the portfolio that gave
/// `result`. The work is small enough to follow the expiry of `deadline`.
void explain_result(const Model& model, const SharedHints& hints, const Deadline& deadline,
                    VerificationResult& result);

}  // namespace reachflow
