#pragma once

#include <string>
#include <vector>

#include "core/verify/report.h"
#include "core/verify/strategy.h"

namespace reachflow {

/// Returns `Inconclusive` in place of a result that holds for `model` but may not hold for the
/// system that it describes: a proof that ignores sliding motion, or a counterexample that starts
/// in a saved over-approximation. Sliding is decided by a portfolio with `configuration`. Limits of
/// the review are appended to `notes`.
VerificationResult check_result_applicability(const Model& model, VerificationResult result,
                                              const PortfolioConfiguration& configuration,
                                              const Deadline& deadline, WorkerPool& workers,
                                              std::vector<std::string>& notes);

/// Reviews the `result` of checking saved flowpipes against `specification`. They have no dynamics
/// or initial sets, so vacuity of the system is known only from `withdrawn_proof`, the record of
/// the analysis that saved them. `is_unsafe_set_replaced` is true if `specification` has the unsafe
/// set of `--unsafe`.
VerificationResult check_saved_result_applicability(
    const Specification& specification, VerificationResult result,
    const std::optional<VacuityAnnotation>& withdrawn_proof, bool is_unsafe_set_replaced);

}  // namespace reachflow
