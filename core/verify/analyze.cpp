#include "core/verify/analyze.h"

#include <utility>

#include "core/numeric/floating_point_environment.h"
#include "core/support/precondition.h"
#include "core/verify/explanation.h"
#include "core/verify/make_report.h"
#include "core/verify/portfolio.h"
#include "core/verify/review.h"
#include "core/verify/strategies/refinement_schedule.h"
#include "core/verify/vacuity/vacuity.h"

namespace reachflow {

Report analyze_flowpipes(const Model& model, const AnalysisOptions& options,
                         FlowpipeOutput& output) {
  REACHFLOW_EXPECTS(!model.specification.bounds.is_unbounded());
  const ScopedFloatingPointEnvironment environment;
  const Stopwatch stopwatch;
  constexpr auto command = PortfolioConfiguration::Command::Plain;
  WorkerPool workers(options.thread_count);
  Portfolio portfolio(
      model,
      {.command = command, .output = &output, .computes_final_box = options.computes_final_box},
      options.deadline, workers);
  VerificationResult result = portfolio.run_all_steps();
  PortfolioSummary summary = portfolio.make_summary();
  FlowpipeAnalysis analysis = std::move(summary.flowpipe.value());
  // Without a complete flowpipe, the cause of its failure is the whole explanation.
  if (analysis.incompleteness) {
    explain_integration_failure(model, *analysis.incompleteness);
  } else {
    explain_result(model, portfolio.get_hints(), options.deadline, result);
  }
  if (model.specification.has_unsafe_set() && !analysis.incompleteness &&
      get_verdict(result) != Verdict::Unsafe) {
    if (const std::optional<VacuityCause> vacuity = find_vacuity(model))
      result = Inconclusive{{*vacuity}};
  }
  const PortfolioConfiguration review_configuration{
      .command = command, .max_root_segments = compute_retry_segment_limit(analysis.segment_count)};
  analysis.result = check_result_applicability(model, std::move(result), review_configuration,
                                               options.deadline, workers, summary.notes);
  const double output_seconds = analysis.output_seconds;
  Report report = make_flowpipe_report(model, std::move(analysis));
  report.notes = std::move(summary.notes);
  report.seconds = stopwatch.get_elapsed_seconds() - output_seconds;
  return report;
}

}  // namespace reachflow
