#include "core/verify/strategies/flowpipe_strategy.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/numeric/polyhedron.h"
#include "core/verify/segment_work.h"
#include "core/verify/strategies/guided_search.h"
#include "core/verify/strategies/refinement_schedule.h"

namespace reachflow {
namespace {

constexpr GuidedSearchBudget flowpipe_search_budget{
    .gradient = 3e5, .path = 5e3, .descent = 2e4, .mutation = 2e4};
/// Under `verify` the other strategies are usually better, so this one starts late and has a small
/// weight. It is there so that `verify` decides every model that the plain command decides.
constexpr SchedulingParameters fallback_allocation{.weight = 1.0 / 16, .start_time = 1e5};
/// An attempt that exceeds its budget is restarted with a budget that is this many times as large.
constexpr double restart_growth_factor = 4;

class FlowpipeStrategy final : public Strategy {
 public:
  explicit FlowpipeStrategy(const StrategyContext& context)
      : context_(context),
        output_(context.configuration.output),
        model_(context.model),
        schedule_(model_, is_plain_command() ? context.configuration.max_root_segments : SIZE_MAX) {
    if (const SolverSettings* const settings = context.configuration.flowpipe_settings)
      model_.solver = *settings;
  }

  std::optional<SchedulingParameters> get_scheduling_parameters() const override {
    if (!schedule_.get_next_refinement()) return std::nullopt;
    if (!is_plain_command()) return fallback_allocation;
    // Shorter steps wait for the other strategies, which cost less.
    if (schedule_.is_refining_for_verdict())
      return SchedulingParameters{.free_work = infinity, .start_time = 1};
    return SchedulingParameters{.free_work = infinity, .is_required = output_ != nullptr};
  }

  StepResult run_step(WorkUnits budget, SharedHints& /*hints*/) override {
    if (std::exchange(is_first_step_, false)) projection_ = make_projection();
    const WorkUnits max_work =
        is_plain_command() ? infinity : std::max(budget, min_attempt_budget_);
    const bool is_first_level = schedule_.get_next_refinement()->level == 0;
    StepResult step;
    AnalysisAttempt attempt = run_attempt(max_work, step.work);
    if (attempt.exploration.get_termination() && step.work >= max_work) {
      min_attempt_budget_ = restart_growth_factor * step.work;
      return step;
    }
    if (const std::optional<ProvedBound>& bound = attempt.analysis.proved_bound)
      proved_bounds_.push_back(*bound);
    output_seconds_ += attempt.analysis.output_seconds;
    if (schedule_.record_attempt(std::move(attempt))) {
      if (output_ != nullptr) output_->keep_attempt();
      has_searched_best_ = false;
    }
    const bool is_last = !schedule_.get_next_refinement();
    if (output_ != nullptr && !is_last && !schedule_.is_refining_for_verdict()) return step;
    // The search costs far less than an attempt with shorter steps.
    if (is_last || is_first_level) search_counterexample();
    step.result = schedule_.get_best_analysis().result;
    return step;
  }

  void extend_summary(PortfolioSummary& summary) const override {
    summary.diagnoses.append_range(proved_bounds_);
    if (output_ == nullptr) return;
    const FlowpipeAnalysis& analysis = schedule_.get_best_analysis();
    if (const auto* const inconclusive = std::get_if<Inconclusive>(&analysis.result))
      summary.diagnoses.append_range(inconclusive->diagnoses);
    summary.notes.append_range(schedule_.get_notes());
    summary.flowpipe = analysis;
    summary.flowpipe->output_seconds = output_seconds_;
  }

 private:
  bool is_plain_command() const {
    return context_.configuration.command == PortfolioConfiguration::Command::Plain;
  }

  std::optional<OutputProjection> make_projection() const {
    if (context_.configuration.computes_final_box) return std::nullopt;
    const std::optional<std::vector<int>> axes =
        output_ != nullptr ? output_->get_required_axes() : std::vector<int>();
    return axes ? OutputProjection::make_output_projection(model_, *axes) : std::nullopt;
  }

  /// Runs the next attempt of the schedule, which terminates early once it has used `max_work`.
  /// Sets `work` to the work that it used.
  AnalysisAttempt run_attempt(WorkUnits max_work, WorkUnits& work) {
    std::size_t max_segments = schedule_.get_max_segments();
    const WorkUnits segment_work =
        SegmentWorkEstimator(model_).estimate_work(1, *schedule_.get_next_refinement());
    if (max_work < segment_work * static_cast<double>(max_segments))
      max_segments = static_cast<std::size_t>(max_work / segment_work) + 1;
    const AttemptOptions options{
        {*schedule_.get_next_refinement(), context_.deadline, max_segments},
        {.computes_final_box = context_.configuration.computes_final_box,
         .stops_if_inconclusive = is_plain_command() && output_ == nullptr}};
    ExplorationSink* const sink =
        output_ == nullptr
            ? nullptr
            : output_->begin_attempt(projection_ ? projection_->get_projected_model() : model_);
    std::optional<ScopedTimeout> polyhedral_limit;
    if (model_.system.is_relational)
      polyhedral_limit.emplace([max_work](WorkUnits used) { return used > max_work; });
    AnalysisAttempt attempt =
        run_analysis_attempt(model_, projection_, options, context_.workers, sink);
    work = segment_work * static_cast<double>(attempt.analysis.segment_count) +
           (polyhedral_limit ? polyhedral_limit->get_work() : 0);
    return attempt;
  }

  /// Also runs if a segment has proved UNSAFE, because that proof does not include the run.
  void search_counterexample() {
    FlowpipeAnalysis& analysis = schedule_.get_best_analysis();
    if (std::exchange(has_searched_best_, true) || !model_.specification.has_unsafe_set() ||
        model_.system.is_relational || get_verdict(analysis.result) == Verdict::Safe)
      return;
    if (auto found = search_counterexample_near_intersection(
            model_, analysis.hints, flowpipe_search_budget, context_.deadline))
      analysis.result = std::move(*found);
  }

  const StrategyContext& context_;
  FlowpipeOutput* output_;
  Model model_;
  RefinementSchedule schedule_;
  std::optional<OutputProjection> projection_;
  bool is_first_step_ = true;
  bool has_searched_best_ = false;
  WorkUnits min_attempt_budget_ = 0;
  std::vector<ProvedBound> proved_bounds_;
  double output_seconds_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> make_flowpipe_strategy(const StrategyContext& context) {
  if (context.model.specification.bounds.is_unbounded()) return nullptr;
  return std::make_unique<FlowpipeStrategy>(context);
}

}  // namespace reachflow
