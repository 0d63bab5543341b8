#include "core/verify/decide.h"

#include <functional>
#include <utility>

#include "core/numeric/floating_point_environment.h"
#include "core/support/precondition.h"
#include "core/verify/explanation.h"
#include "core/verify/make_report.h"
#include "core/verify/portfolio.h"
#include "core/verify/review.h"
#include "core/verify/vacuity/vacuity.h"

namespace reachflow {
namespace {

struct SolverOutcome {
  VerificationResult result;
  PortfolioSummary summary = {};
  std::optional<double> end_time = {};
};

void restrict_bounds_to_shard(Inconclusive& inconclusive) {
  for (Diagnosis& diagnosis : inconclusive.diagnoses) {
    if (auto* const bound = std::get_if<ProvedBound>(&diagnosis)) bound->is_for_shard = true;
  }
}

/// Calls `solve` unless the problem is vacuous, and reviews its result.
DecisionResult solve_and_review(const Model& model, const DecisionOptions& options,
                                const std::function<SolverOutcome(WorkerPool&)>& solve) {
  REACHFLOW_EXPECTS(model.specification.has_unsafe_set());
  const ScopedFloatingPointEnvironment environment;
  const Stopwatch stopwatch;
  WorkerPool workers(options.thread_count);
  const std::optional<VacuityCause> vacuity =
      find_vacuity(options.unsharded != nullptr ? *options.unsharded : model);
  auto [result, summary, end_time] =
      vacuity ? SolverOutcome{Inconclusive{{*vacuity}}} : solve(workers);
  const bool was_proved = get_verdict(result) == Verdict::Safe;
  if (was_proved) {
    summary.has_reached_jump_bound =
        std::get<SafetyProof>(result).get_claims().coverage == Coverage::CutByJumpBound;
  }
  result = check_result_applicability(model, std::move(result),
                                      {.flowpipe_settings = options.file_settings},
                                      options.deadline, workers, summary.notes);
  const auto* const proof = std::get_if<SafetyProof>(&result);
  DecisionResult decision{
      .report = {}, .certificate = proof != nullptr ? proof->get_certificate() : std::nullopt};
  if (was_proved && summary.proved_fraction)
    summary.proved_fraction = proof != nullptr ? std::optional(1.0) : std::nullopt;
  Report& report = decision.report = make_report(model, std::move(result));
  report.cut_by_jump_bound = report.cut_by_jump_bound || summary.has_reached_jump_bound;
  report.segment_count = summary.segment_count;
  report.proved_fraction = summary.proved_fraction;
  report.end_time = end_time;
  report.notes = std::move(summary.notes);
  report.seconds = stopwatch.get_elapsed_seconds();
  return decision;
}

}  // namespace

DecisionResult decide(const Model& model, const DecisionOptions& options) {
  return solve_and_review(model, options, [&](WorkerPool& workers) {
    const bool has_abstractions = !model.system.network->abstractions.empty();
    Portfolio portfolio(
        model,
        {.method = options.method,
         .uses_abstractions = true,
         .bounds_margin = true,
         .max_root_segments = has_abstractions ? max_root_segments_with_abstractions : SIZE_MAX,
         .flowpipe_settings = options.file_settings},
        options.deadline, workers);
    SolverOutcome decision{portfolio.run_all_steps(), portfolio.make_summary()};
    explain_result(model, portfolio.get_hints(), options.deadline, decision.result);
    if (options.unsharded != nullptr && !is_conclusive(decision.result))
      restrict_bounds_to_shard(std::get<Inconclusive>(decision.result));
    const auto* const proof = std::get_if<SafetyProof>(&decision.result);
    if (proof != nullptr) decision.end_time = proof->get_claims().end_time;
    if (proof == nullptr || !(decision.end_time || proof->get_claims().has_tracked_run_ends))
      decision.end_time = find_end_time(model, options.deadline);
    return decision;
  });
}

Report decide_by_certificate(const Model& model, const Certificate& certificate,
                             const DecisionOptions& options, std::vector<StateCell>* reach_tube) {
  const auto check = [&](WorkerPool& workers) {
    auto proof = SafetyProof::derive_certificate_proof(model, certificate, options.deadline,
                                                       workers, reach_tube);
    SolverOutcome decision{proof ? VerificationResult(std::move(*proof))
                                 : Inconclusive{{proof.error()}}};
    decision.summary.segment_count = certificate.cells.size();
    return decision;
  };
  return solve_and_review(model, options, check).report;
}

}  // namespace reachflow
