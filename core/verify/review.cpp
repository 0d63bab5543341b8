#include "core/verify/review.h"

#include <algorithm>

#include "core/verify/portfolio.h"
#include "core/verify/vacuity/vacuity.h"

namespace reachflow {

VerificationResult check_result_applicability(const Model& model, VerificationResult result,
                                              const PortfolioConfiguration& configuration,
                                              const Deadline& deadline, WorkerPool& workers,
                                              std::vector<std::string>& notes) {
  if (const auto* const counterexample = std::get_if<Counterexample>(&result)) {
    if (std::ranges::contains(model.system.automaton->get_initial_sets(),
                              InitialSet::Origin::SavedOverApproximation, &InitialSet::origin))
      return Inconclusive{{PossiblySpuriousCounterexample{counterexample->time.get_midpoint()}}};
  }
  if (get_verdict(result) != Verdict::Safe || !may_chatter(model.system)) return result;
  if (model.system.is_relational) {
    notes.emplace_back(
        "runs with constraints on rates are not simulated, so chattering between two modes is not "
        "detected");
    return result;
  }
  const std::optional<SlidingExtension> extension = make_sliding_extension(model);
  if (!extension) return result;
  if (extension->model) {
    Portfolio portfolio(*extension->model, configuration, deadline, workers);
    if (get_verdict(portfolio.run_all_steps()) == Verdict::Safe) return result;
  }
  return Inconclusive{{extension->chatter}};
}

VerificationResult check_saved_result_applicability(
    const Specification& specification, VerificationResult result,
    const std::optional<VacuityAnnotation>& withdrawn_proof, bool is_unsafe_set_replaced) {
  if (!specification.has_unsafe_set() || get_verdict(result) == Verdict::Unsafe) return result;
  // The file's own unsafe set is not tested for emptiness: it omits the unvisited modes of a
  // network.
  if (is_unsafe_set_replaced && is_unsafe_set_empty(specification))
    return Inconclusive{{VacuityCause::EmptyUnsafeSet}};
  if (!withdrawn_proof || (is_unsafe_set_replaced && withdrawn_proof->is_unsafe_set_empty))
    return result;
  Inconclusive reviewed{{SavedFailureReason{withdrawn_proof->reason}}};
  if (const auto* const inconclusive = std::get_if<Inconclusive>(&result))
    reviewed.diagnoses.append_range(inconclusive->diagnoses);
  return reviewed;
}

}  // namespace reachflow
