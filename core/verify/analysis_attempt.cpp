#include "core/verify/analysis_attempt.h"

#include <algorithm>
#include <utility>

#include "core/certificate/explore_polyhedra.h"
#include "core/invariant/enclosure_search.h"

namespace reachflow {
namespace {

ExplorationResult run_exploration_engine(const Model& model,
                                         const std::optional<OutputProjection>& projection,
                                         const ExplorationLimits& limits, WorkerPool& workers,
                                         ExplorationSink& sink) {
  if (projection) return projection->compute_flowpipes(limits, sink);
  if (!model.system.is_relational) return explore_reach_tree(model, limits, workers, sink);
  return explore_polyhedra(model, find_polyhedral_enclosure(model, limits.deadline),
                           limits.deadline, sink);
}

}  // namespace

bool is_early_integration_failure(const Model& model, const EarlyTermination& termination) {
  return termination.cause == EarlyTermination::Cause::IntegrationFailed &&
         !model.system.is_relational && !termination.failure.call &&
         termination.time < 1e-6 * model.specification.bounds.get_horizon().get_d();
}

std::optional<int> get_next_precision(const Model& model, const ExplorationResult& exploration,
                                      int bits) {
  const IntegrationDiagnostics& diagnostics = exploration.get_diagnostics();
  if (!diagnostics.is_error_dominated ||
      !(exploration.get_termination() || diagnostics.is_limited_by_rounding))
    return std::nullopt;
  const ModeId first_mode = model.system.automaton->get_initial_sets().front().mode;
  const int max_bits = model.solver.get_accuracy(model.system, first_mode).precision.value_or(0);
  const auto* const next = std::ranges::upper_bound(supported_precisions, bits);
  return next != supported_precisions.end() && *next <= max_bits ? std::optional(*next)
                                                                 : std::nullopt;
}

AnalysisAttempt run_analysis_attempt(const Model& model,
                                     const std::optional<OutputProjection>& projection,
                                     const AttemptOptions& options, WorkerPool& workers,
                                     ExplorationSink* output) {
  SafetyChecker checker(projection ? projection->get_projected_model() : model, output,
                        options.checker_options);
  ExplorationResult exploration =
      run_exploration_engine(model, projection, options.limits, workers, checker);
  const auto diagnose = [&](const EarlyTermination& termination) -> Diagnosis {
    return IncompleteExploration{termination, options.limits.deadline.is_interrupted()};
  };
  FlowpipeAnalysis analysis = checker.conclude_analysis(
      exploration.get_coverage().transform_error(diagnose), exploration.has_reached_jump_bound());
  analysis.output_seconds /= workers.get_thread_count();
  return {std::move(exploration), std::move(analysis)};
}

}  // namespace reachflow
