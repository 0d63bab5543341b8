#include "core/verify/strategies/abstraction_strategy.h"

#include <fmt/core.h>

#include <utility>

#include "core/model/transforms/abstraction.h"
#include "core/verify/portfolio.h"

namespace reachflow {
namespace {

/// The author of an abstraction expects it to be the easier proof, so it runs alone for this long.
constexpr WorkUnits exclusive_abstraction_work = 3e6;

class AbstractionStrategy final : public Strategy {
 public:
  explicit AbstractionStrategy(const StrategyContext& context)
      : context_(context), abstract_model_(context.model) {}

  std::optional<SchedulingParameters> get_scheduling_parameters() const override {
    if (has_finished_) return std::nullopt;
    return SchedulingParameters{.free_work = exclusive_abstraction_work};
  }

  StepResult run_step(WorkUnits /*budget*/, SharedHints& /*hints*/) override {
    if (!portfolio_) start_next_obligation();
    const WorkUnits previous_work = portfolio_->get_total_work();
    if (portfolio_->run_next_step()) return {.work = portfolio_->get_total_work() - previous_work};
    VerificationResult result = portfolio_->get_result();
    const std::size_t segment_count = portfolio_->make_summary().segment_count;
    portfolio_.reset();
    auto* const proof = std::get_if<SafetyProof>(&result);
    has_finished_ = proof == nullptr || !has_unproved_simulation();
    if (proof == nullptr) {
      if (auto* const found = std::get_if<Counterexample>(&result))
        counterexample_ = std::move(*found);
      return {};
    }
    if (has_unproved_simulation()) {
      simulation_proofs_.push_back(std::move(*proof));
      abstract_model_ = substitute_abstraction(abstract_model_);
      return {};
    }
    proof_segment_count_ = segment_count;
    return {.result =
                SafetyProof::derive_abstraction_proof(context_.model, simulation_proofs_, *proof)};
  }

  void extend_summary(PortfolioSummary& summary) const override {
    for (std::size_t i = 0; i < simulation_proofs_.size(); ++i)
      summary.notes.push_back(describe_simulation(i, "is proved to simulate", ""));
    summary.notes.push_back(describe_last_obligation());
    summary.segment_count += proof_segment_count_.value_or(0);
  }

 private:
  bool has_unproved_simulation() const {
    return !abstract_model_.system.network->abstractions.empty();
  }

  void start_next_obligation() {
    PortfolioConfiguration configuration{.max_root_segments = max_root_segments_with_abstractions};
    if (has_unproved_simulation()) {
      obligation_ = make_simulation_check_model(abstract_model_);
    } else {
      obligation_ = abstract_model_;
      configuration.method = context_.configuration.method;
    }
    portfolio_.emplace(obligation_, configuration, context_.deadline, context_.workers);
  }

  std::string describe_simulation(std::size_t index, std::string_view predicate,
                                  std::string_view suffix) const {
    const Network& network = *context_.model.system.network;
    const Abstraction& abstraction = network.abstractions[index];
    return fmt::format("abstraction {} {} automaton {}{}", abstraction.automaton.name, predicate,
                       network.components[abstraction.replaced_component].name, suffix);
  }

  std::string describe_last_obligation() const {
    if (proof_segment_count_) return "the proof is that of the network with its abstractions";
    if (!has_unproved_simulation())
      return "the network with its abstractions was not proved safe, so they were not used";
    const std::size_t index = simulation_proofs_.size();
    if (!counterexample_)
      return describe_simulation(index, "was not proved to simulate", ", so it was not used");
    return describe_simulation(
        index, "does not simulate",
        fmt::format(" (counterexample at t = {:g} in mode {}), so it was not used",
                    counterexample_->time.get_midpoint(), counterexample_->mode));
  }

  const StrategyContext& context_;
  /// The model with the abstractions of `simulation_proofs_` substituted.
  Model abstract_model_;
  std::vector<SafetyProof> simulation_proofs_;
  Model obligation_;  ///< The problem of `portfolio_`.
  std::optional<Portfolio> portfolio_;
  /// Violates the last obligation. It is not a run of the concrete model.
  std::optional<Counterexample> counterexample_;
  std::optional<std::size_t> proof_segment_count_;  ///< Set once the abstract model is proved safe.
  bool has_finished_ = false;
};

}  // namespace

std::unique_ptr<Strategy> make_abstraction_strategy(const StrategyContext& context) {
  if (!context.configuration.uses_abstractions ||
      context.model.system.network->abstractions.empty())
    return nullptr;
  return std::make_unique<AbstractionStrategy>(context);
}

}  // namespace reachflow
