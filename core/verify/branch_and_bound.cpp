#include "core/verify/branch_and_bound.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/falsify/falsifier.h"

namespace reachflow {
namespace {

constexpr std::size_t min_batch_size = 8;
constexpr std::size_t max_batch_size = 64;
constexpr int max_bisection_depth = 60;
constexpr std::size_t max_candidate_axes = 6;
/// A trial of a higher level may use this work, plus a multiple of the segments of its parent.
constexpr WorkUnits min_level_trial_work = 2e5;
constexpr std::size_t level_trial_segment_factor = 4;
/// A rejected trial is repeated after other analyses have done this multiple of its work.
constexpr double level_trial_delay_factor = 2;
/// A higher level with this gain is taken without trials of the bisections, if those cost more.
constexpr double sufficient_level_gain = 1;
/// After this many bisections in a row with a lower gain, the level is raised.
constexpr int max_stalled_bisections = 3;
constexpr double min_bisection_gain = 0.005;
/// The gap of a bisection is that of its worse half. The other half only breaks ties.
constexpr double better_half_weight = 0.02;

/// No other strategy can preempt an analysis, so the first one of an initial set has this limit.
constexpr WorkUnits max_root_work = 1e6;
/// A root that reaches its limit is repeated with this multiple of its segments.
constexpr std::size_t root_restart_factor = 4;
/// A refined subproblem may use this work plus a multiple of the segments of its parent, so that a
/// set that splits without end does not block its batch.
constexpr WorkUnits min_subproblem_work = 1e6;
constexpr std::size_t subproblem_segment_factor = 16;

std::size_t compute_segment_budget(const SegmentWorkEstimator& estimator, WorkUnits work) {
  return static_cast<std::size_t>(work / estimator.estimate_work(1, {})) + 1;
}

/// The gain of a branching is the logarithm of the factor by which it reduces the gap, per doubling
/// of the cost.
double compute_branching_gain(double old_gap, double new_gap, double cost_factor) {
  const auto get_logarithm = [](double gap) {
    return std::log(std::clamp(gap, underflow_bound, overflow_threshold));
  };
  return (get_logarithm(old_gap) - get_logarithm(new_gap)) / std::log2(std::max(2.0, cost_factor));
}

}  // namespace

/// Splitting within a flowpipe resumes from where the set was still tight, but it aims at a
/// tolerance that the proof may not need. So it is left to bisection unless the integration has
/// failed.
RefinementLevel BranchAndBound::SubproblemGeneration::raise_level(
    RefinementLevel refinement) const {
  ++refinement.level;
  refinement.splits_for_accuracy = has_numerical_failure;
  return refinement;
}

BranchAndBound::BranchAndBound(const Model& model, const Deadline& deadline,
                               std::size_t max_root_segments)
    : model_(model),
      deadline_(deadline),
      partition_(model.system),
      work_estimator_(model),
      histories_(model.system.automaton->get_initial_sets().size()) {
  const std::size_t max_segments =
      std::min(max_root_segments, compute_segment_budget(work_estimator_, max_root_work));
  for (const auto& [id, part] : partition_.get_unproved_subsets())
    queue_.push_back({.part = id, .max_segments = max_segments});
}

std::vector<Subproblem> BranchAndBound::take_batch() {
  const std::size_t size = std::clamp(queue_.size() / 4, min_batch_size, max_batch_size);
  std::vector<Subproblem> batch;
  for (; !queue_.empty() && batch.size() < size; queue_.pop_front())
    batch.push_back(queue_.front());
  return batch;
}

void BranchAndBound::record_failure(Subproblem subproblem, const AnalysisAttempt& attempt) {
  const std::size_t segment_count = attempt.analysis.segment_count;
  if (subproblem.is_root() && segment_count >= subproblem.max_segments) {
    subproblem.max_segments = root_restart_factor * segment_count;
    return queue_.push_back(subproblem);
  }
  const std::size_t limit = compute_segment_budget(work_estimator_, min_subproblem_work) +
                            subproblem_segment_factor * segment_count;
  subproblem.max_segments = subproblem.is_root() ? limit : std::max(subproblem.max_segments, limit);
  if (const std::optional<int> bits =
          get_next_precision(model_, attempt.exploration, subproblem.refinement.bits)) {
    subproblem.refinement.bits = *bits;
    return queue_.push_back(subproblem);
  }
  const std::size_t index = get_initial_set_index(subproblem);
  histories_[index].level_trial_delay -=
      work_estimator_.estimate_work(segment_count, subproblem.refinement);
  SubproblemGeneration& generation = generations_[index];
  generation.subproblems.push_back(subproblem);
  const std::optional<EarlyTermination>& termination = attempt.exploration.get_termination();
  const double end_time = termination ? termination->time : infinity;
  if (generation.subproblems.size() > 1 && end_time >= generation.end_time) return;
  generation.hardest = subproblem;
  generation.end_time = end_time;
  generation.segment_count = segment_count;
  generation.has_numerical_failure = termination && termination->is_numerical_failure();
}

void BranchAndBound::branch_generation(const TrialRunner& run_trials, const SharedHints& hints) {
  for (const auto& [index, generation] : std::exchange(generations_, {})) {
    const std::optional<std::size_t> axis = select_branching(generation, run_trials, hints);
    for (Subproblem subproblem : generation.subproblems) {
      if (!partition_.get_unproved_subsets().contains(subproblem.part)) continue;
      if (axis) {
        enqueue_halves(subproblem, *axis);
      } else if (subproblem.refinement.level < RefinementLevel::max_level) {
        subproblem.refinement = generation.raise_level(subproblem.refinement);
        queue_.push_back(subproblem);
      }
    }
  }
}

std::optional<std::size_t> BranchAndBound::select_branching(const SubproblemGeneration& generation,
                                                            const TrialRunner& run_trials,
                                                            const SharedHints& hints) {
  const Subproblem& hardest = generation.hardest;
  const InitialSet initial_set = partition_.make_initial_set(hardest.part);
  BranchingHistory& history = histories_[get_initial_set_index(hardest)];
  const bool has_higher_level = hardest.refinement.level < RefinementLevel::max_level;
  if (hardest.depth >= max_bisection_depth ||
      std::ranges::all_of(initial_set.domain, &RationalRange::is_point) ||
      (has_higher_level && history.stalled_bisection_count >= max_stalled_bisections)) {
    history.stalled_bisection_count = 0;
    return std::nullopt;
  }
  std::optional<TrialResult> raised;
  if (has_higher_level && history.level_trial_delay <= 0) {
    raised = try_higher_level(generation, run_trials);
    if (raised->proof) return std::nullopt;
  }
  const std::vector<std::size_t> axes = list_candidate_axes(hardest, hints);
  if (!has_higher_level && axes.size() == 1) return axes.front();
  const TrialResult baseline = run_trials(std::array{BranchingTrial{hardest, initial_set}}).front();
  const WorkUnits baseline_work =
      work_estimator_.estimate_work(baseline.segment_count + 1, hardest.refinement);
  const WorkUnits bisection_work = 2 * baseline_work * static_cast<double>(axes.size());
  double level_gain = -infinity;
  if (raised) {
    const WorkUnits work = work_estimator_.estimate_work(
        raised->segment_count, generation.raise_level(hardest.refinement));
    level_gain = compute_branching_gain(baseline.gap, raised->gap, work / baseline_work);
    if (level_gain >= sufficient_level_gain && work < bisection_work) return std::nullopt;
    history.level_trial_delay = level_trial_delay_factor * work;
  }

  const Bisection best = find_best_bisection(hardest, axes, run_trials);
  const double bisection_gain = compute_branching_gain(baseline.gap, best.gap, 2);
  // A bisection that proves one half does not increase the cost of the next generation.
  if (!best.has_proved_half && level_gain > std::max(bisection_gain, min_bisection_gain)) {
    history.level_trial_delay = 0;
    return std::nullopt;
  }
  history.level_trial_delay -= bisection_work;
  history.stalled_bisection_count =
      bisection_gain < min_bisection_gain ? history.stalled_bisection_count + 1 : 0;
  return best.axis;
}

TrialResult BranchAndBound::try_higher_level(const SubproblemGeneration& generation,
                                             const TrialRunner& run_trials) {
  Subproblem raised = generation.hardest;
  raised.refinement = generation.raise_level(raised.refinement);
  raised.max_segments =
      level_trial_segment_factor * generation.segment_count +
      static_cast<std::size_t>(min_level_trial_work /
                               work_estimator_.estimate_work(1, raised.refinement));
  const BranchingTrial trial{raised, partition_.make_initial_set(raised.part)};
  TrialResult result = run_trials({&trial, 1}).front();
  if (result.proof) partition_.discharge_subset(raised.part, *result.proof);
  return result;
}

std::vector<std::size_t> BranchAndBound::list_candidate_axes(const Subproblem& subproblem,
                                                             const SharedHints& hints) {
  const InitialPartition::InitialSubset& part =
      partition_.get_unproved_subsets().at(subproblem.part);
  const std::vector<RationalRange>& root_domain =
      model_.system.automaton->get_initial_sets()[part.initial_set_index].domain;
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < root_domain.size(); ++axis) {
    if (!root_domain[axis].is_point()) axes.push_back(axis);
  }
  std::vector<double>& sensitivities = histories_[part.initial_set_index].sensitivities;
  if (sensitivities.empty()) {
    sensitivities = axes.size() <= max_candidate_axes
                        ? std::vector(root_domain.size(), 1.0)
                        : Falsifier(model_, deadline_)
                              .estimate_sensitivities(part.initial_set_index, hints.nearest_run);
  }
  // With this offset, a coordinate whose estimated sensitivity is zero is eventually tried too.
  const double offset = std::ranges::max(sensitivities) / 16 + underflow_bound;
  std::vector<double> scores(root_domain.size());
  for (const std::size_t axis : axes) {
    const Rational relative_width = part.domain[axis].get_radius() / root_domain[axis].get_radius();
    scores[axis] = (sensitivities[axis] + offset) * relative_width.get_d();
  }
  std::ranges::stable_sort(axes, std::greater(), [&](std::size_t axis) { return scores[axis]; });
  axes.resize(std::min(axes.size(), max_candidate_axes));
  return axes;
}

BranchAndBound::Bisection BranchAndBound::find_best_bisection(const Subproblem& subproblem,
                                                              std::span<const std::size_t> axes,
                                                              const TrialRunner& run_trials) const {
  std::vector<BranchingTrial> trials;
  for (const std::size_t axis : axes) {
    for (const auto bound : {&RationalRange::lo, &RationalRange::hi}) {
      InitialSet half = partition_.make_initial_set(subproblem.part);
      half.domain[axis].*bound = half.domain[axis].get_midpoint();
      trials.push_back({subproblem, std::move(half)});
    }
  }
  const std::vector<TrialResult> results = run_trials(trials);
  std::vector<Bisection> bisections;
  for (std::size_t i = 0; i < results.size(); i += 2) {
    const auto [better, worse] = std::minmax(results[i].gap, results[i + 1].gap);
    bisections.push_back({.axis = axes[i / 2],
                          .gap = (1 - better_half_weight) * worse + better_half_weight * better,
                          .has_proved_half = results[i].proof || results[i + 1].proof});
  }
  return std::ranges::min(bisections, {}, &Bisection::gap);
}

void BranchAndBound::enqueue_halves(Subproblem subproblem, std::size_t axis) {
  ++subproblem.depth;
  const auto [lower, upper] = partition_.bisect_subset(subproblem.part, axis);
  for (const InitialPartition::SubsetId half : {lower, upper}) {
    subproblem.part = half;
    queue_.push_back(subproblem);
  }
}

std::size_t BranchAndBound::get_initial_set_index(const Subproblem& subproblem) const {
  return partition_.get_unproved_subsets().at(subproblem.part).initial_set_index;
}

}  // namespace reachflow
