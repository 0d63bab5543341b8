#include "core/verify/strategies/regridding_strategy.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/regrid/grid_exploration.h"

namespace reachflow {
namespace {

class RegriddingStrategy final : public Strategy {
 public:
  explicit RegriddingStrategy(const StrategyContext& context) : context_(context) {}

  std::optional<SchedulingParameters> get_scheduling_parameters() const override {
    if (has_finished_) return std::nullopt;
    const bool is_promising = !system_ || system_->get_dimension() < regrid::max_dimension;
    return SchedulingParameters{.weight = is_promising ? 2 : 0.25,
                                .start_time = start_time,
                                .max_work_alone = is_promising ? max_work_alone : 0};
  }

  StepResult run_step(WorkUnits budget, SharedHints& /*hints*/) override {
    if (!system_) return {.work = set_up_system()};
    if (!exploration_) {
      exploration_.emplace(*system_, make_grid(),
                           nominal_occupancy * std::pow(resolution_, system_->get_dimension()));
    }
    const WorkUnits previous_work = exploration_->get_work();
    while (!exploration_->has_finished() && exploration_->get_work() - previous_work < budget)
      exploration_->advance_earliest_polytopes(context_.deadline, context_.workers);
    StepResult step{.work = exploration_->get_work() - previous_work};
    if (auto proof = SafetyProof::derive_grid_proof(*exploration_)) {
      step.result = std::move(*proof);
      has_finished_ = true;
    } else if (exploration_->has_finished()) {
      resolution_ *= refinement_factor;
      has_finished_ = resolution_ > max_resolution ||
                      exploration_->get_failure() == regrid::GridFailure::ResourceLimit;
      exploration_.reset();
    }
    return step;
  }

  void extend_summary(PortfolioSummary& summary) const override {
    if (exploration_) summary.segment_count += exploration_->get_propagation_count();
  }

 private:
  /// The virtual time after which a problem counts as hard enough for a grid.
  static constexpr WorkUnits start_time = 3e4;
  static constexpr WorkUnits max_work_alone = 8e6;
  static constexpr WorkUnits simulation_work = 4e3;
  /// The cost of a grid grows with the power dimension + 1 of its resolution, so the failed grids
  /// together cost about as much as the last one.
  static constexpr double refinement_factor = 1.3;
  static constexpr double max_resolution = 4096;
  /// The fraction of the tiles within the ranges that the set at one time is expected to meet.
  static constexpr double nominal_occupancy = 0.25;

  WorkUnits set_up_system() {
    system_ = regrid::make_grid_system(context_.model);
    has_finished_ = !system_;
    if (!system_) return 0;
    ranges_ = estimate_run_ranges(context_.model);
    return simulation_work;
  }

  regrid::Grid make_grid() const {
    // A few simulations may underestimate the ranges by any factor, so the margin grows too.
    const double margin_in_ranges = std::max(2.0, resolution_ / 8);
    regrid::Grid grid{.tile_count = static_cast<int>((2 * margin_in_ranges + 1) * resolution_) + 1};
    for (int j = 0; j < system_->get_dimension(); ++j) {
      const Interval& range = ranges_[system_->variables[j]];
      const double width = std::max(range.get_width(), 1e-6 * range.get_magnitude());
      const double extent = width > 1 / regrid::max_magnitude ? width : 1;
      grid.tile_size[j] = extent / resolution_;
      // The shift keeps a point or a face of the initial set off the boundaries of the tiles.
      grid.origin[j] = range.get_lower() -
                       (std::floor(margin_in_ranges * resolution_) + 0.01) * grid.tile_size[j];
    }
    return grid;
  }

  const StrategyContext& context_;
  std::optional<regrid::GridSystem> system_;  ///< Absent before the first step.
  Box ranges_;                                ///< By variable of the model.
  double resolution_ = 3;                     ///< The number of tiles across each range.
  std::optional<regrid::GridExploration> exploration_;
  bool has_finished_ = false;
};

}  // namespace

std::unique_ptr<Strategy> make_regridding_strategy(const StrategyContext& context) {
  if (!context.has_bounded_flowpipe() || context.model.system.is_discrete()) return nullptr;
  return std::make_unique<RegriddingStrategy>(context);
}

}  // namespace reachflow
