#include "core/verify/portfolio.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "core/support/precondition.h"
#include "core/verify/strategies/registry.h"

namespace reachflow {
namespace {

constexpr WorkUnits min_budget = 1e3;
/// The minimum budget as a fraction of the accumulated work, so that any operation eventually fits.
constexpr double min_relative_budget = 0.125;
/// A step with a larger budget runs in parallel with the next step of the leader, if it allows.
constexpr WorkUnits max_sequential_budget = 2e4;

}  // namespace

void Portfolio::StrategyState::record_work(WorkUnits step_work) {
  work += step_work;
  const auto update_virtual_time = [&] {
    if (!allocation) return;
    virtual_time =
        std::max(allocation->start_time, (work - allocation->free_work) / allocation->weight);
  };
  // A strategy that has finished keeps the virtual time that its last allocation gives it.
  update_virtual_time();
  allocation = strategy->get_scheduling_parameters();
  REACHFLOW_EXPECTS(!allocation || allocation->weight > 0);
  update_virtual_time();
}

Portfolio::Portfolio(const Model& model, const PortfolioConfiguration& configuration,
                     const Deadline& deadline, WorkerPool& workers)
    : Portfolio(model, configuration, deadline, workers,
                list_strategy_factories(configuration.command)) {}

Portfolio::Portfolio(const Model& model, const PortfolioConfiguration& configuration,
                     const Deadline& deadline, WorkerPool& workers,
                     std::span<const StrategyFactory> factories)
    : context_{model, configuration, deadline.attach_cancellation(&is_cancelled_), workers,
               LazyValue<ScaleEstimate>([&model] { return ScaleEstimate(model); })} {
  for (const StrategyFactory make_strategy : factories) {
    if (std::unique_ptr<Strategy> strategy = make_strategy(context_))
      states_.emplace_back(std::move(strategy)).record_work(0);
  }
}

bool Portfolio::is_eligible(const StrategyState& state) const {
  if (!state.allocation) return false;
  if (state.allocation->is_required) return true;
  if (is_conclusive(result_) || context_.deadline.has_expired()) return false;
  const auto is_finished_ahead = [&](const StrategyState& other) {
    return !other.allocation && other.virtual_time > state.virtual_time;
  };
  return std::ranges::any_of(states_, &StrategyState::is_primary) ||
         state.work < state.allocation->max_work_alone ||
         std::ranges::any_of(states_, is_finished_ahead);
}

Portfolio::StrategyState* Portfolio::select_strategy() {
  StrategyState* selected = nullptr;
  for (StrategyState& state : states_) {
    if ((selected == nullptr || state.virtual_time < selected->virtual_time) && is_eligible(state))
      selected = &state;
  }
  return selected;
}

WorkUnits Portfolio::compute_budget(const StrategyState& state) const {
  std::optional<WorkUnits> target_time;
  for (const StrategyState& other : states_) {
    if (other.is_primary() && other.work > 0 && other.virtual_time > state.virtual_time)
      target_time = std::min(target_time.value_or(infinity), other.virtual_time);
  }
  return std::max({min_budget, min_relative_budget * state.work,
                   target_time.value_or(0) * state.allocation->weight - state.work});
}

void Portfolio::record_step(StrategyState& state, StepResult step) {
  // Without progress in virtual time, a strategy would starve the others.
  state.record_work(std::max(step.work, 1.0));
  if (!is_conclusive(result_)) result_ = std::move(step.result);
}

void Portfolio::run_strategy(StrategyState& state) {
  record_step(state, state.strategy->run_step(compute_budget(state), hints_));
}

void Portfolio::run_overlapped_steps(StrategyState& leader) {
  const WorkUnits budget = compute_budget(leader);
  SharedHints leader_hints = hints_;
  StepResult leader_step;
  PortfolioSummary leader_summary;
  leader_summary.requires_diagnoses = false;
  leader.strategy->extend_summary(leader_summary);

  context_.workers.run_jobs(2, [&](std::size_t job) {
    if (job == 1) {
      if (!is_cancelled_) leader_step = leader.strategy->run_step(budget, leader_hints);
      return;
    }
    for (StrategyState* state = select_strategy();
         state != nullptr && state->virtual_time < leader.virtual_time; state = select_strategy())
      run_strategy(*state);
    is_cancelled_ = is_conclusive(result_);
  });
  if (is_cancelled_) {
    // The thread count determines whether the step of `leader` ran, so it must have no effect.
    leader.allocation.reset();
    leader.strategy.reset();
    discarded_summary_ = std::move(leader_summary);
    return;
  }
  record_step(leader, std::move(leader_step));
}

bool Portfolio::run_next_step() {
  StrategyState* const state = select_strategy();
  if (state == nullptr) return false;
  const auto leader = std::ranges::find_if(states_, [&](const StrategyState& other) {
    return other.allocation && other.allocation->allows_overlap &&
           other.virtual_time > state->virtual_time;
  });
  if (leader != states_.end() && !is_conclusive(result_) &&
      compute_budget(*state) > max_sequential_budget) {
    run_overlapped_steps(*leader);
  } else {
    run_strategy(*state);
  }
  return true;
}

VerificationResult Portfolio::run_all_steps() {
  while (run_next_step()) {
  }
  return get_result();
}

VerificationResult Portfolio::get_result() const {
  if (is_conclusive(result_)) return result_;
  Inconclusive inconclusive{make_summary().diagnoses};
  // The diagnosis of a flowpipe that is output already names the cause.
  if (context_.configuration.output == nullptr) {
    const Deadline& deadline = context_.deadline;
    inconclusive.diagnoses.emplace(inconclusive.diagnoses.begin(),
                                   deadline.is_interrupted() ? PortfolioStopCause::Interrupt
                                   : deadline.has_expired()
                                       ? PortfolioStopCause::Timeout
                                       : PortfolioStopCause::StrategiesExhausted);
  }
  return inconclusive;
}

PortfolioSummary Portfolio::make_summary() const {
  PortfolioSummary summary = discarded_summary_;
  for (const StrategyState& state : states_) {
    if (state.strategy) state.strategy->extend_summary(summary);
  }
  return summary;
}

WorkUnits Portfolio::get_total_work() const {
  WorkUnits total = 0;
  for (const StrategyState& state : states_) total += state.work;
  return total;
}

}  // namespace reachflow
