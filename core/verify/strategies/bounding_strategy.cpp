#include "core/verify/strategies/bounding_strategy.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/verify/approach_estimate.h"
#include "core/verify/portfolio.h"
#include "core/verify/strategies/falsification_strategy.h"
#include "core/verify/strategies/registry.h"

namespace reachflow {
namespace {

/// Returns `model` with each one-sided unsafe constraint tightened by `depth`. If that model is
/// safe, every state violates a constraint of each original region by at least -`depth`.
Model shrink_unsafe_set(Model model, const Rational& depth) {
  std::vector regions(std::from_range, model.specification.get_unsafe_regions());
  for (UnsafeRegion& region : regions) {
    for (Constraint& constraint : region.constraints) {
      if (constraint.lower && !constraint.upper) *constraint.lower += depth;
      if (constraint.upper && !constraint.lower) *constraint.upper -= depth;
    }
  }
  model.set_unsafe_regions(std::move(regions));
  return model;
}

/// Searches for the least depth with a proof. It quadruples the depth until the first proof, and
/// then bisects. Each failure doubles the work of the next attempt.
class BoundingStrategy final : public Strategy {
 public:
  explicit BoundingStrategy(const StrategyContext& context) : context_(context) {}

  std::optional<SchedulingParameters> get_scheduling_parameters() const override {
    if (attempt_count_ == max_attempt_count) return std::nullopt;
    return SchedulingParameters{.weight = 0.25, .start_time = 1e6, .max_work_alone = 0};
  }

  StepResult run_step(WorkUnits /*budget*/, SharedHints& hints) override {
    if (depth_ == 0) depth_ = estimate_initial_depth(hints);
    if (!std::isnormal(depth_)) {
      attempt_count_ = max_attempt_count;
      return {};
    }
    if (!portfolio_) start_attempt();
    const WorkUnits previous_work = portfolio_->get_total_work();
    const bool is_running = portfolio_->run_next_step();
    const WorkUnits work = portfolio_->get_total_work();
    if (!is_running || work > max_attempt_work_) finish_attempt();
    return {.work = work - previous_work};
  }

  void extend_summary(PortfolioSummary& summary) const override {
    if (proved_depth_) summary.diagnoses.emplace_back(ProvedBound{-*proved_depth_});
  }

 private:
  static constexpr int max_attempt_count = 12;
  /// Keeps the first flowpipe of an attempt from delaying the other strategies.
  static constexpr std::size_t max_attempt_root_segments = 1000;

  double estimate_initial_depth(const SharedHints& hints) const {
    const auto approach = estimate_closest_approach(context_.model, hints.nearest_run);
    if (!approach) return 0;
    return std::max(4 * std::abs(approach->distance),
                    approach->dominant_source ? approach->dominant_source->effect / 4 : 0);
  }

  void start_attempt() {
    weakened_model_ = shrink_unsafe_set(context_.model, Rational(depth_));
    std::vector<StrategyFactory> factories =
        list_strategy_factories(PortfolioConfiguration::Command::Verify);
    std::erase(factories, &make_falsification_strategy);
    portfolio_.emplace(weakened_model_,
                       PortfolioConfiguration{.max_root_segments = max_attempt_root_segments},
                       context_.deadline, context_.workers, factories);
  }

  void finish_attempt() {
    if (std::holds_alternative<SafetyProof>(portfolio_->get_result())) {
      proved_depth_ = depth_;
      depth_ /= 2;
    } else {
      depth_ = proved_depth_ ? (depth_ + *proved_depth_) / 2 : 4 * depth_;
      max_attempt_work_ *= 2;
    }
    portfolio_.reset();
    ++attempt_count_;
  }

  const StrategyContext& context_;
  double depth_ = 0;  ///< Of the current attempt; 0 before the first.
  std::optional<double> proved_depth_;
  WorkUnits max_attempt_work_ = 2e5;
  int attempt_count_ = 0;
  Model weakened_model_;  ///< The problem of `portfolio_`.
  std::optional<Portfolio> portfolio_;
};

}  // namespace

std::unique_ptr<Strategy> make_bounding_strategy(const StrategyContext& context) {
  if (!context.configuration.bounds_margin || !context.has_bounded_flowpipe()) return nullptr;
  return std::make_unique<BoundingStrategy>(context);
}

}  // namespace reachflow
