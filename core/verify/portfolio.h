#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/verify/strategy.h"

namespace reachflow {

/// Returns the strategy for `context`, or null if it does not apply.
using StrategyFactory = std::unique_ptr<Strategy> (*)(const StrategyContext& context);

/// The scheduler of every analysis: weighted fair queuing of strategies by their work. The sequence
/// of steps, and therefore the result, depends on neither the machine nor the thread count, except
/// where the deadline ends it.
class Portfolio {
 public:
  /// Uses the strategies that are registered for `configuration.command`. `model` and `workers`
  /// must outlive this object.
  Portfolio(const Model& model, const PortfolioConfiguration& configuration,
            const Deadline& deadline, WorkerPool& workers);
  /// Uses `factories`. Of two strategies with equal virtual times, the earlier runs first.
  Portfolio(const Model& model, const PortfolioConfiguration& configuration,
            const Deadline& deadline, WorkerPool& workers,
            std::span<const StrategyFactory> factories);
  Portfolio(const Portfolio&) = delete;
  Portfolio& operator=(const Portfolio&) = delete;

  /// Runs the next step. Returns false, and runs nothing, if the portfolio has finished.
  bool run_next_step();
  /// Runs all remaining steps, and returns `get_result()`.
  VerificationResult run_all_steps();

  /// The first conclusive result of a strategy, or else the diagnoses of all of them.
  VerificationResult get_result() const;
  PortfolioSummary make_summary() const;
  WorkUnits get_total_work() const;
  const SharedHints& get_hints() const { return hints_; }

 private:
  struct StrategyState {
    std::unique_ptr<Strategy> strategy;  ///< Null once `run_overlapped_steps` has discarded it.
    std::optional<SchedulingParameters> allocation;  ///< Absent once the strategy has finished.
    WorkUnits work = 0;
    WorkUnits virtual_time = 0;

    bool is_primary() const { return allocation && !allocation->max_work_alone; }
    void record_work(WorkUnits step_work);
  };

  bool is_eligible(const StrategyState& state) const;
  /// Returns the eligible strategy with the lowest virtual time, or null.
  StrategyState* select_strategy();
  /// Returns the work that `state` needs to reach the next higher virtual time of a primary
  /// strategy.
  WorkUnits compute_budget(const StrategyState& state) const;
  void run_strategy(StrategyState& state);
  /// Runs one step of `leader`, and in parallel all other strategies up to its virtual time. If
  /// those decide the problem, discards `leader`, whose step is skipped or cancelled.
  void run_overlapped_steps(StrategyState& leader);
  void record_step(StrategyState& state, StepResult step);

  /// Set if an overlapped step is no longer needed. It expires `context_.deadline`.
  std::atomic<bool> is_cancelled_ = false;
  StrategyContext context_;
  std::vector<StrategyState> states_;
  SharedHints hints_;
  VerificationResult result_;
  PortfolioSummary discarded_summary_;  ///< Of the discarded leader, before its last step.
};

}  // namespace reachflow
