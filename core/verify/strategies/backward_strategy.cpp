#include "core/verify/strategies/backward_strategy.h"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "core/backward/backward_analysis.h"
#include "core/verify/checkers/initial_partition.h"
#include "core/verify/segment_work.h"

namespace reachflow {
namespace {

/// The linear engine is exact for such a problem.
bool is_linear_flow(const BackwardProblem& problem) {
  const RelaxationGraph& flow = problem.modes.begin()->second.flow;
  return problem.jumps.empty() && std::ranges::all_of(flow.nodes, [](const auto& node) {
           using enum RelaxationGraph::NodeKind;
           return node.kind == Variable || node.kind == Sum;
         });
}

/// Taylor models are usually tighter for such a problem.
bool is_deterministic_flow(const BackwardProblem& problem) {
  return problem.jumps.empty() && !problem.modes.begin()->second.flow.tape.has_inputs();
}

class BackwardStrategy final : public Strategy {
 public:
  explicit BackwardStrategy(const StrategyContext& context)
      : context_(context),
        has_head_start_(has_expensive_flowpipe(context.model.system)),
        partition_(context.model.system) {
    for (const auto& [id, part] : partition_.get_unproved_subsets()) tasks_.emplace_back(id);
  }

  std::optional<SchedulingParameters> get_scheduling_parameters() const override {
    if (tasks_.empty()) return std::nullopt;
    if (has_head_start_)
      return SchedulingParameters{
          .weight = weight_, .free_work = head_start_work, .start_time = -0.5};
    return SchedulingParameters{.weight = weight_, .start_time = start_time};
  }

  StepResult run_step(WorkUnits budget, SharedHints& /*hints*/) override {
    StepResult step;
    while (step.work < budget && !tasks_.empty() && !context_.deadline.has_expired()) {
      if (!analysis_) {
        step.work += start_analysis();
        continue;
      }
      const WorkUnits previous_work = analysis_->get_work();
      if (analysis_->get_status() == BackwardAnalysis::Status::Running) analysis_->advance_step();
      const bool has_finished = analysis_->get_status() != BackwardAnalysis::Status::Running;
      if (has_finished) finish_task();
      step.work += analysis_->get_work() - previous_work;
      if (has_finished) analysis_.reset();
    }
    if (auto proof = SafetyProof::derive_partition_proof(partition_))
      step.result = std::move(*proof);
    return step;
  }

 private:
  struct Task {
    InitialPartition::SubsetId part{};
    int refinement_level = 0;
    int depth = 0;  ///< The number of bisections that produced `part`.
  };

  /// Problems that a flowpipe decides within this work never start the strategy.
  static constexpr WorkUnits start_time = 2e4;
  /// Where a flowpipe is expensive, the strategy precedes the first one for about one pass.
  static constexpr WorkUnits head_start_work = 1e6;
  static constexpr double deterministic_flow_weight = 0.25;
  static constexpr WorkUnits work_per_visit = 10;
  static constexpr int max_refinement_level = 3;
  static constexpr int max_depth = 24;
  /// A bisection that addresses a smaller fraction of the error is not tried.
  static constexpr double min_error_fraction = 0.05;
  /// The cost of halving the steps, relative to that of a bisection.
  static constexpr double step_refinement_cost = 1.5;

  WorkUnits start_analysis() {
    const Task& task = tasks_.front();
    const std::size_t index = partition_.get_unproved_subsets().at(task.part).initial_set_index;
    const Model& model = context_.model;
    const auto [iterator, inserted] = problems_.try_emplace(index);
    std::optional<BackwardProblem>& problem = iterator->second;
    if (inserted)
      problem = make_backward_problem(model, model.system.automaton->get_initial_sets()[index]);
    if (!problem || is_linear_flow(*problem)) {
      tasks_.clear();
      return 0;
    }
    if (is_deterministic_flow(*problem)) weight_ = deterministic_flow_weight;
    analysis_.emplace(*problem, enclose_initial_set(partition_.make_initial_set(task.part)),
                      task.refinement_level);
    return work_per_visit * static_cast<double>(inserted ? problem->schedule.visits.size() : 1);
  }

  /// Discharges the part of the first task, or refines it. Gives up if no refinement is promising.
  void finish_task() {
    const Task task = tasks_.front();
    tasks_.pop_front();
    if (const auto proof = SafetyProof::derive_back_substitution_proof(*analysis_)) {
      partition_.discharge_subset(task.part, *proof);
      return;
    }
    const ErrorSources sources = analysis_->estimate_error_sources();
    const InitialSet set = partition_.make_initial_set(task.part);
    std::vector<double> axis_scores(set.domain.size());
    for (std::size_t i = 0; i < set.image.size(); ++i) {
      set.image[i].for_each_variable([&](int axis) {
        if (!set.domain[axis].is_point()) axis_scores[axis] += sources.variables[i];
      });
    }
    const auto best_axis = std::ranges::max_element(axis_scores);
    const double axis_score = axis_scores.empty() || task.depth == max_depth ? 0 : *best_axis;
    const bool is_bisection_useful = axis_score >= min_error_fraction;
    if (task.refinement_level < max_refinement_level &&
        (!is_bisection_useful || sources.step_size > step_refinement_cost * axis_score)) {
      tasks_.emplace_front(task.part, task.refinement_level + 1, task.depth);
    } else if (!is_bisection_useful) {
      tasks_.clear();
    } else {
      const auto [lower, upper] =
          partition_.bisect_subset(task.part, best_axis - axis_scores.begin());
      tasks_.emplace_front(lower, task.refinement_level, task.depth + 1);
      tasks_.emplace_front(upper, task.refinement_level, task.depth + 1);
    }
  }

  const StrategyContext& context_;
  bool has_head_start_;
  InitialPartition partition_;
  std::map<std::size_t, std::optional<BackwardProblem>> problems_;  ///< By initial set.
  /// Depth first, so that a part without a proof ends the strategy early.
  std::deque<Task> tasks_;
  std::optional<BackwardAnalysis> analysis_;  ///< Of the first task.
  double weight_ = 1;
};

}  // namespace

std::unique_ptr<Strategy> make_backward_strategy(const StrategyContext& context) {
  return context.has_bounded_flowpipe() ? std::make_unique<BackwardStrategy>(context) : nullptr;
}

}  // namespace reachflow
