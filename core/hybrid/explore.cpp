#include "core/hybrid/explore.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "core/hybrid/heuristics/hints.h"
#include "core/hybrid/initial_set.h"
#include "core/hybrid/passed_list.h"
#include "core/model/transforms/variable_roles.h"

namespace reachflow {
namespace {

class ReachTreeExplorer {
 public:
  ReachTreeExplorer(const Model& model, const ExplorationLimits& limits, WorkerPool& workers,
                    ExplorationSink& sink)
      : model_(model),
        bounds_(model.system, model.specification.bounds, limits),
        workers_(workers),
        sink_(sink),
        modes_(model),
        passed_list_(limits.refinement, bounds_.horizon,
                     !model.specification.bounds.has_jump_bound()
                         ? find_counters(model.system, model.specification)
                         : std::vector<int>()) {}

  ExplorationResult explore_all_depths() {
    for (const InitialSet& initial_set : model_.system.automaton->get_initial_sets())
      enqueue_initial_set(initial_set);
    while (!waiting_list_.empty()) {
      while (!waiting_list_.empty()) process_batch();
      if (termination_) break;
      for (SymbolicState& state : passed_list_.subsume_and_cluster(std::exchange(successors_, {})))
        enqueue_state(std::move(state));
      if (passed_list_.is_diverging() && !waiting_list_.empty()) {
        const ReachTreeNode& node = *waiting_list_.front().node;
        termination_ = {.cause = EarlyTermination::Cause::ZenoDivergence,
                        .mode = node.mode,
                        .time = node.entry_time.get_lower()};
        break;
      }
    }
    return {std::move(termination_), has_reached_jump_bound_, diagnostics_};
  }

 private:
  void enqueue_initial_set(const InitialSet& initial_set) {
    std::optional<ConstrainedImageSet> states =
        enclose_initial_set(model_.system, model_.solver, initial_set, bounds_.refinement);
    if (!states) return;
    ReachTreeNode node;
    node.mode = initial_set.mode;
    EntryConstraints entry;
    entry.box = states->get_bounding_box();
    const WitnessGuarantee witness_guarantee =
        initial_set.origin == InitialSet::Origin::SavedOverApproximation
            ? WitnessGuarantee::None
            : WitnessGuarantee::EveryPoint;
    SymbolicState state{node, std::move(*states), witness_guarantee, std::move(entry)};
    if (bounds_.refinement.bits > RefinementLevel().bits)
      state.exact_start = get_exact_values(initial_set);
    enqueue_state(std::move(state));
  }

  void enqueue_state(SymbolicState state) {
    state.node.index = node_count_++;
    const CompiledMode& mode = modes_[state.node.mode];
    if (std::optional<FlowpipeTask> task =
            start_flowpipe(std::move(state), mode, bounds_, diagnostics_))
      waiting_list_.push_back(std::move(*task));
  }

  void process_batch() {
    std::vector<FlowpipeTask> tasks;
    std::vector<std::unique_ptr<NodeSink>> sinks;
    const int batch_size = std::max(1, suggest_hybrid_work_limits().batch_size);
    for (; !waiting_list_.empty() && std::ssize(tasks) < batch_size; waiting_list_.pop_front()) {
      FlowpipeTask& task = tasks.emplace_back(std::move(waiting_list_.front()));
      // No coverage is claimed after the termination time, so later segments are not computed.
      if (termination_)
        task.flowpipe->limit_duration(termination_->time - task.node->entry_time.get_lower());
      sinks.push_back(sink_.open_node(task.node));
    }
    std::vector<FlowpipeTaskResult> results(tasks.size());
    workers_.run_jobs(tasks.size(), [&](std::size_t i) {
      results[i] = compute_successors(tasks[i], bounds_, *sinks[i]);
      tasks[i].flowpipe.reset();  // A GLPK problem must be destroyed on its own thread.
    });
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      if (results[i].segment_count > 0) sinks[i]->close_node(results[i].summary);
      merge_task_result(tasks[i], std::move(results[i]));
    }
    if (segment_count_ > bounds_.max_segments && !(waiting_list_.empty() && successors_.empty()))
      termination_ = {.cause = EarlyTermination::Cause::Aborted, .mode = tasks.back().node->mode};
    if (termination_ && !termination_->is_numerical_failure()) waiting_list_.clear();
  }

  void merge_task_result(const FlowpipeTask& task, FlowpipeTaskResult result) {
    segment_count_ += result.segment_count;
    diagnostics_.merge_diagnostics(result.diagnostics);
    has_reached_jump_bound_ = has_reached_jump_bound_ || result.has_reached_jump_bound;
    if (result.termination && (!termination_ || result.termination->time < termination_->time ||
                               !result.termination->is_numerical_failure())) {
      termination_ = std::move(result.termination);
    }
    std::ranges::move(result.successors, std::back_inserter(successors_));
    // Split tasks are processed first, which keeps the waiting list short. Each gets its own node
    // with the same path.
    for (FlowpipeTask& split_task : result.split_tasks) {
      auto node = std::make_shared<ReachTreeNode>(*task.node);
      node->index = node_count_++;
      split_task.node = std::move(node);
      waiting_list_.push_front(std::move(split_task));
    }
  }

  const Model& model_;
  ExplorationBounds bounds_;
  WorkerPool& workers_;
  ExplorationSink& sink_;
  CompiledModeCache modes_;
  PassedList passed_list_;
  std::deque<FlowpipeTask> waiting_list_;
  std::vector<SymbolicState> successors_;  ///< The successors of the tasks at the current depth.
  std::size_t node_count_ = 0;
  std::size_t segment_count_ = 0;
  std::optional<EarlyTermination> termination_;
  bool has_reached_jump_bound_ = false;
  IntegrationDiagnostics diagnostics_;
};

}  // namespace

ExplorationResult explore_reach_tree(const Model& model, const ExplorationLimits& limits,
                                     WorkerPool& workers, ExplorationSink& sink) {
  return ReachTreeExplorer(model, limits, workers, sink).explore_all_depths();
}

}  // namespace reachflow
