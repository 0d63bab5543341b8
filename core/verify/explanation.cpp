#include "core/verify/explanation.h"

#include <optional>
#include <utility>
#include <vector>

#include "core/model/transforms/restart.h"
#include "core/verify/approach_estimate.h"

namespace reachflow {
namespace {

/// Compiling a larger model for simulation could delay the report noticeably after the deadline.
constexpr int max_dimension_after_deadline = 500;

void keep_best_bound(std::vector<Diagnosis>& diagnoses) {
  std::optional<ProvedBound> best;
  for (const Diagnosis& diagnosis : diagnoses) {
    const auto* const bound = std::get_if<ProvedBound>(&diagnosis);
    if (bound != nullptr && (!best || bound->margin > best->margin)) best = *bound;
  }
  std::erase_if(diagnoses, [](const Diagnosis& diagnosis) {
    return std::holds_alternative<ProvedBound>(diagnosis);
  });
  if (best) diagnoses.emplace_back(*best);
}

std::optional<SimulatedApproach> estimate_approach(const Model& model, const SharedHints& hints) {
  if (!model.specification.bounds.is_unbounded())
    return estimate_closest_approach(model, hints.nearest_run);
  if (!hints.nearest_run_horizon) return std::nullopt;
  return estimate_closest_approach(replace_horizon(model, *hints.nearest_run_horizon),
                                   hints.nearest_run);
}

}  // namespace

void explain_integration_failure(const Model& model, Diagnosis& diagnosis) {
  auto* incomplete = std::get_if<IncompleteExploration>(&diagnosis);
  if (auto* const proof = std::get_if<PartialProof>(&diagnosis); proof != nullptr && proof->failure)
    incomplete = &*proof->failure;
  if (incomplete == nullptr || model.system.is_relational) return;
  const EarlyTermination& termination = incomplete->termination;
  if (termination.cause == EarlyTermination::Cause::IntegrationFailed)
    incomplete->has_bounded_runs = has_bounded_simulations(model, termination.time);
}

void explain_result(const Model& model, const SharedHints& hints, const Deadline& deadline,
                    VerificationResult& result) {
  auto* const inconclusive = std::get_if<Inconclusive>(&result);
  if (inconclusive == nullptr || !model.specification.has_unsafe_set()) return;
  std::vector<Diagnosis>& diagnoses = inconclusive->diagnoses;
  keep_best_bound(diagnoses);
  if (model.system.is_relational ||
      (deadline.has_expired() && model.system.get_dimension() > max_dimension_after_deadline))
    return;
  for (Diagnosis& diagnosis : diagnoses) explain_integration_failure(model, diagnosis);
  if (std::optional<SimulatedApproach> approach = estimate_approach(model, hints))
    diagnoses.emplace_back(std::move(*approach));
}

}  // namespace reachflow
