#include "core/verify/strategies/subdivision_strategy.h"

#include <algorithm>
#include <utility>

#include "core/model/transforms/reparameterization.h"
#include "core/model/transforms/restart.h"
#include "core/model/transforms/variable_roles.h"
#include "core/verify/branch_and_bound.h"
#include "core/verify/gap_estimator.h"
#include "core/verify/strategies/guided_search.h"

namespace reachflow {
namespace {

constexpr WorkUnits work_per_batch = 1e3;
/// Up to this much of the work above `work_per_segment` is free, so that the other strategies do
/// not delay a proof that takes a few expensive analyses.
constexpr WorkUnits max_free_segment_work = 3e5;
/// If the horizon is too long for any step, an analysis fails after very few segments. It is
/// charged this much, so that the strategies for long horizons start.
constexpr WorkUnits work_per_early_failure = 5e4;
/// Unproved parts are the likeliest to have a counterexample, so one in this many is searched.
constexpr std::size_t search_period = 16;

class SubdivisionStrategy final : public Strategy {
 public:
  explicit SubdivisionStrategy(const StrategyContext& context)
      : context_(context), model_(context.model) {}

  std::optional<SchedulingParameters> get_scheduling_parameters() const override {
    if (search_ && !search_->has_open_subproblems()) return std::nullopt;
    return SchedulingParameters{.free_work = std::min(excess_work_, max_free_segment_work),
                                .allows_overlap = true};
  }

  StepResult run_step(WorkUnits /*budget*/, SharedHints& hints) override {
    if (!search_) start_search();
    StepResult step{.work = work_per_batch};
    if (!search_->has_queued_subproblems()) {
      search_->branch_generation(
          [&](std::span<const BranchingTrial> trials) { return run_trials(trials, step); }, hints);
    }
    analyze_batch(step);
    if (auto proof = SafetyProof::derive_partition_proof(search_->get_partition()))
      step.result = std::move(*proof);
    return step;
  }

  void extend_summary(PortfolioSummary& summary) const override {
    summary.segment_count += segment_count_;
    summary.proved_fraction = 0;
    if (!search_) return;
    const InitialPartition& partition = search_->get_partition();
    summary.proved_fraction = partition.get_proved_fraction();
    if (partition.get_proved_claims().coverage == Coverage::CutByJumpBound)
      summary.has_reached_jump_bound = true;
    if (summary.requires_diagnoses && partition.has_unproved_subsets())
      summary.diagnoses.emplace_back(diagnose_partition());
  }

 private:
  void start_search() {
    search_.emplace(model_, context_.deadline, context_.configuration.max_root_segments);
    // Counters would prevent the sets of a Zeno run from subsuming each other.
    const bool has_counters =
        !model_.system.is_discrete() && !find_counters(model_.system, model_.specification).empty();
    reparameterization_.emplace(has_counters ? reduce_model_to_cone_of_influence(model_) : model_);
    is_transformed_ = has_counters || !reparameterization_->is_identity();
  }

  void analyze_batch(StepResult& step) {
    const std::vector<Subproblem> batch = search_->take_batch();
    std::vector<AnalysisAttempt> attempts(batch.size());
    context_.workers.run_jobs(batch.size(), [&](std::size_t i) {
      attempts[i] = analyze_subproblem(batch[i], (attempt_count_ + i + 1) % search_period == 0);
    });
    attempt_count_ += batch.size();
    for (std::size_t i = 0; i < batch.size(); ++i)
      record_attempt(batch[i], std::move(attempts[i]), step);
  }

  std::vector<TrialResult> run_trials(std::span<const BranchingTrial> trials, StepResult& step) {
    std::vector<TrialResult> results(trials.size());
    context_.workers.run_jobs(trials.size(),
                              [&](std::size_t i) { results[i] = run_trial(trials[i]); });
    for (std::size_t i = 0; i < trials.size(); ++i)
      record_segments(trials[i].subproblem, results[i].segment_count, step);
    return results;
  }

  TrialResult run_trial(const BranchingTrial& trial) const {
    const Subproblem& subproblem = trial.subproblem;
    const Model enclosed = make_enclosed_model(trial.initial_set);
    const std::optional<OutputProjection> projection =
        OutputProjection::make_output_projection(enclosed, {});
    const Model& measured = projection ? projection->get_projected_model() : enclosed;
    GapEstimator gap_estimator(
        measured, projection ? Box(measured.system.get_dimension()) : enclose_root_set(subproblem),
        subproblem.max_segments);
    const AnalysisAttempt attempt = run_analysis_attempt(
        enclosed, projection,
        {{subproblem.refinement, context_.deadline, subproblem.max_segments}, {}}, context_.workers,
        &gap_estimator);
    TrialResult result{.gap = gap_estimator.estimate_gap(attempt.exploration),
                       .segment_count = attempt.analysis.segment_count};
    if (const auto* const proof = std::get_if<SafetyProof>(&attempt.analysis.result))
      result.proof = *proof;
    return result;
  }

  /// Contains the whole initial set of `subproblem`, in the variables of the enclosed model.
  Box enclose_root_set(const Subproblem& subproblem) const {
    const std::size_t index =
        search_->get_partition().get_unproved_subsets().at(subproblem.part).initial_set_index;
    return enclose_initial_set(
        reparameterization_->get_model().system.automaton->get_initial_sets()[index]);
  }

  /// Returns a model whose safety implies that of the runs from `initial_set`.
  Model make_enclosed_model(const InitialSet& initial_set) const {
    return replace_initial_sets(reparameterization_->get_model(),
                                reparameterization_->transform_initial_set(initial_set));
  }

  void record_segments(const Subproblem& subproblem, std::size_t segment_count, StepResult& step) {
    segment_count_ += segment_count;
    const WorkUnits work =
        search_->get_work_estimator().estimate_work(segment_count, subproblem.refinement);
    step.work += work;
    excess_work_ += work - work_per_segment * static_cast<double>(segment_count);
  }

  /// Encloses the runs of `subproblem`. If that proves nothing, searches them for a counterexample,
  /// provided that `is_search_due` or one is likely.
  AnalysisAttempt analyze_subproblem(const Subproblem& subproblem, bool is_search_due) const {
    const InitialSet initial_set = search_->get_partition().make_initial_set(subproblem.part);
    const Model model = replace_initial_sets(model_, initial_set);
    const Model enclosed = make_enclosed_model(initial_set);
    // The first batch of a continuous model continues, to find the deepest intersection.
    const AttemptOptions options{
        {subproblem.refinement, context_.deadline, subproblem.max_segments},
        {.stops_if_inconclusive = attempt_count_ > 0 || model.system.has_modes()}};
    AnalysisAttempt attempt =
        run_analysis_attempt(enclosed, OutputProjection::make_output_projection(enclosed, {}),
                             options, context_.workers, nullptr);
    FlowpipeAnalysis& analysis = attempt.analysis;
    const Verdict verdict = get_verdict(analysis.result);
    const bool has_witness = verdict == Verdict::Unsafe;
    // A run of a transformed model need not be a run of the model.
    if (has_witness && is_transformed_) analysis.result = Inconclusive();
    if (verdict == Verdict::Safe || !(has_witness || is_search_due || subproblem.is_root()))
      return attempt;
    // The times at which such an enclosure intersects the unsafe set say nothing about the runs.
    if (has_failed_early(attempt)) analysis.hints = {};
    const GuidedSearchBudget budget{
        .gradient = 2e6, .path = 4e3, .mutation = subproblem.depth > 0 || has_witness ? 2e4 : 0};
    if (auto found = search_counterexample_near_intersection(model, analysis.hints, budget,
                                                             context_.deadline))
      analysis.result = std::move(*found);
    return attempt;
  }

  bool has_failed_early(const AnalysisAttempt& attempt) const {
    const std::optional<EarlyTermination>& termination = attempt.exploration.get_termination();
    return termination && is_early_integration_failure(model_, *termination);
  }

  void record_attempt(const Subproblem& subproblem, AnalysisAttempt attempt, StepResult& step) {
    FlowpipeAnalysis& analysis = attempt.analysis;
    record_segments(subproblem, analysis.segment_count, step);
    if (const auto* const proof = std::get_if<SafetyProof>(&analysis.result)) {
      InitialPartition& partition = search_->get_partition();
      partition.discharge_subset(subproblem.part, *proof);
      context_.deadline.report_progress(&ProgressCounters::proved_fraction,
                                        partition.get_proved_fraction());
      return;
    }
    if (is_conclusive(step.result)) return;
    if (is_conclusive(analysis.result)) {
      step.result = std::move(analysis.result);
      return;
    }
    const std::optional<EarlyTermination>& termination = attempt.exploration.get_termination();
    if (termination && termination->is_numerical_failure()) last_failure_ = {*termination};
    if (has_failed_early(attempt)) step.work += work_per_early_failure;
    search_->record_failure(subproblem, attempt);
  }

  PartialProof diagnose_partition() const {
    const InitialPartition& partition = search_->get_partition();
    const auto& parts = partition.get_unproved_subsets();
    PartialProof diagnosis{.proved_fraction = partition.get_proved_fraction(),
                           .initial_set_index = parts.begin()->second.initial_set_index,
                           .remaining_states = {},
                           .failure = last_failure_};
    for (const auto& [id, part] : parts) {
      if (part.initial_set_index == diagnosis.initial_set_index)
        extend_hull(diagnosis.remaining_states,
                    enclose_initial_set(partition.make_initial_set(id)));
    }
    return diagnosis;
  }

  const StrategyContext& context_;
  const Model& model_;
  /// Of `model_`, or of its cone of influence if it has counters outside that cone.
  std::optional<Reparameterization> reparameterization_;
  bool is_transformed_ = false;  ///< Whether the enclosed model differs from `model_`.
  std::optional<BranchAndBound> search_;
  std::size_t attempt_count_ = 0;
  std::size_t segment_count_ = 0;
  WorkUnits excess_work_ = 0;  ///< The work of all segments above `work_per_segment` each.
  std::optional<IncompleteExploration> last_failure_;
};

}  // namespace

std::unique_ptr<Strategy> make_subdivision_strategy(const StrategyContext& context) {
  return context.has_bounded_flowpipe() ? std::make_unique<SubdivisionStrategy>(context) : nullptr;
}

}  // namespace reachflow
