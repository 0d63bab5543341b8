#include "core/verify/strategies/falsification_strategy.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>

#include "core/falsify/falsifier.h"
#include "core/model/transforms/restart.h"
#include "core/verify/segment_work.h"

namespace reachflow {
namespace {

StepResult make_search_result(WorkUnits work, std::optional<Counterexample> counterexample) {
  if (!counterexample) return {.work = work};
  return {.work = work, .result = std::move(*counterexample)};
}

/// Divides its work equally between descent and mutation. A promising descent has priority over
/// all other strategies, and so have its first iterations if the flowpipe is expensive.
class BoundedFalsificationStrategy final : public Strategy {
 public:
  explicit BoundedFalsificationStrategy(const StrategyContext& context)
      : falsifier_(context.model, context.deadline),
        // Saturation can hide the effect of a variable at the first iterate.
        initial_iteration_count_(has_expensive_flowpipe(context.model.system) ? 2 : 0) {}

  std::optional<SchedulingParameters> get_scheduling_parameters() const override {
    constexpr WorkUnits max_work_alone = 1.6e7;
    if (!has_priority()) return SchedulingParameters{.max_work_alone = max_work_alone};
    return SchedulingParameters{
        .free_work = infinity, .start_time = -1, .max_work_alone = max_work_alone};
  }

  StepResult run_step(WorkUnits budget, SharedHints& hints) override {
    const double previous_operation_count = falsifier_.get_work();
    const bool is_priority_step = has_priority();
    const bool uses_descent = is_priority_step || descent_work_ <= mutation_work_;
    std::optional<Counterexample> found;
    if (is_priority_step) {
      --initial_iteration_count_;
      found =
          falsifier_.advance_descent(max_priority_iteration_work / work_per_simulator_operation);
    } else if (uses_descent) {
      found = falsifier_.run_descent_search(budget / work_per_simulator_operation);
    } else {
      found = falsifier_.run_mutation_search(budget / work_per_simulator_operation);
    }
    const WorkUnits work =
        std::max(is_priority_step ? 0 : budget,
                 work_per_simulator_operation * (falsifier_.get_work() - previous_operation_count));
    (uses_descent ? descent_work_ : mutation_work_) += work;
    hints.nearest_run = falsifier_.get_nearest_run();
    return make_search_result(work, std::move(found));
  }

 private:
  static constexpr WorkUnits max_priority_work = 5e5;
  static constexpr WorkUnits max_priority_iteration_work = 5e4;

  bool has_priority() const {
    return initial_iteration_count_ > 0 ||
           (descent_work_ < max_priority_work && falsifier_.is_descent_promising());
  }

  Falsifier falsifier_;
  int initial_iteration_count_;  ///< The remaining iterations that have priority in any case.
  WorkUnits descent_work_ = 0;
  WorkUnits mutation_work_ = 0;
};

/// Alternates between horizons that grow by a factor of 4. It adds one whenever the step count has
/// grown by that factor, or the longest horizon is not well beyond `SharedHints::unsafe_time`.
class UnboundedFalsificationStrategy final : public Strategy {
 public:
  explicit UnboundedFalsificationStrategy(const StrategyContext& context) : context_(context) {}

  std::optional<SchedulingParameters> get_scheduling_parameters() const override {
    return SchedulingParameters{.weight = 0.5, .max_work_alone = 2e6};
  }

  StepResult run_step(WorkUnits /*budget*/, SharedHints& hints) override {
    constexpr double operation_count = step_work / work_per_simulator_operation;
    ++step_count_;
    const int exponent = 2 * static_cast<int>(models_.size());
    const double longest_horizon = std::ldexp(context_.scale_estimate->time_scale, exponent);
    const bool adds_horizon =
        longest_horizon < 4 * hints.unsafe_time || step_count_ >> exponent > 0;
    if (!adds_horizon || models_.size() == max_horizon_count) {
      const std::size_t index = step_count_ % falsifiers_.size();
      std::optional<Counterexample> found = falsifiers_[index].run_mutation_search(operation_count);
      if (falsifiers_[index].get_nearest_distance() < nearest_distance_) {
        nearest_distance_ = falsifiers_[index].get_nearest_distance();
        hints.nearest_run = falsifiers_[index].get_nearest_run();
        hints.nearest_run_horizon = models_[index].specification.bounds.get_horizon().get_d();
      }
      return make_search_result(step_work, std::move(found));
    }
    const double horizon = 4 * longest_horizon;
    const Model& bounded = models_.emplace_back(replace_horizon(context_.model, horizon));
    Falsifier& falsifier = falsifiers_.emplace_back(bounded, context_.deadline);
    return make_search_result(
        step_work, falsifier.run_gradient_search(std::array{horizon}, 4 * operation_count));
  }

 private:
  static constexpr WorkUnits step_work = 2e3;
  static constexpr std::size_t max_horizon_count = 7;

  const StrategyContext& context_;
  std::deque<Model> models_;
  std::deque<Falsifier> falsifiers_;
  std::size_t step_count_ = 0;
  double nearest_distance_ = infinity;
};

}  // namespace

std::unique_ptr<Strategy> make_falsification_strategy(const StrategyContext& context) {
  // The simulator does not support constraints on derivatives.
  if (context.model.system.is_relational) return nullptr;
  if (context.model.specification.bounds.is_unbounded())
    return std::make_unique<UnboundedFalsificationStrategy>(context);
  return std::make_unique<BoundedFalsificationStrategy>(context);
}

}  // namespace reachflow
