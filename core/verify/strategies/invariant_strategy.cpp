#include "core/verify/strategies/invariant_strategy.h"

#include <algorithm>

#include <utility>

#include "core/counterexample/path_validator.h"
#include "core/invariant/invariant_search.h"

namespace reachflow {
namespace {

/// Polyhedra are exact on a linear model, so there they run alone for this much work.
constexpr WorkUnits exclusive_polyhedral_work = 3e6;
/// The limit on polyhedral work in the plain command.
constexpr WorkUnits max_plain_polyhedral_work = 5e6;
/// The virtual time at which the paving search starts on a problem with a horizon.
constexpr WorkUnits bounded_paving_start_time = 5e4;
constexpr int max_bounded_paving_dimension = 4;

/// Runs an `InvariantSearch`, and passes its candidates to the checkers.
class InvariantStrategy final : public Strategy {
 public:
  InvariantStrategy(const StrategyContext& context, ProofMethod method,
                    const SchedulingParameters& allocation, WorkUnits max_work)
      : context_(context), method_(method), allocation_(allocation), max_work_(max_work) {}

  std::optional<SchedulingParameters> get_scheduling_parameters() const override {
    const bool has_finished =
        search_ && (search_->get_status() != InvariantSearch::SearchStatus::Running ||
                    search_->get_work() >= max_work_);
    return has_finished ? std::nullopt : std::optional(allocation_);
  }

  StepResult run_step(WorkUnits /*budget*/, SharedHints& hints) override {
    if (!search_) search_ = make_search();
    const WorkUnits previous_work = search_->get_work();
    search_->run_iteration(context_.workers);
    VerificationResult result = check_candidate();
    hints.unsafe_time = std::max(hints.unsafe_time, search_->get_failure_time());
    return {.work = search_->get_work() - previous_work, .result = std::move(result)};
  }

  void extend_summary(PortfolioSummary& summary) const override {
    // Where a flowpipe is the main method, it gives the counts and the diagnosis.
    if (!search_ || context_.has_bounded_flowpipe() || context_.configuration.output != nullptr)
      return;
    summary.segment_count += search_->get_image_count();
    if (!search_->get_failure_reason().empty()) {
      summary.diagnoses.emplace_back(
          InvariantNotFound{search_->get_method(), search_->get_failure_reason()});
    }
  }

 private:
  std::unique_ptr<InvariantSearch> make_search() const {
    const Model& model = context_.model;
    if (method_ != ProofMethod::Polyhedra)
      return make_paving_search(model, *context_.scale_estimate, method_, context_.deadline);
    const bool is_only_search =
        model.system.is_relational ||
        (context_.configuration.method && model.specification.bounds.is_unbounded());
    return make_polyhedral_search(model, context_.scale_estimate, context_.deadline,
                                  is_only_search);
  }

  VerificationResult check_candidate() {
    if (search_->get_status() == InvariantSearch::SearchStatus::Converged) {
      auto proof = SafetyProof::derive_certificate_proof(
          context_.model, search_->make_certificate(), context_.deadline, context_.workers);
      if (proof) return std::move(*proof);
      search_->reject_certificate();
    } else if (const std::optional<ExactRun>& run = search_->get_unsafe_run()) {
      if (auto counterexample = validate_path(context_.model, *run, context_.deadline))
        return std::move(*counterexample);
    }
    return Inconclusive();
  }

  const StrategyContext& context_;
  ProofMethod method_;
  SchedulingParameters allocation_;
  WorkUnits max_work_;

  /// Null before the first step, because a search may be expensive to set up.
  std::unique_ptr<InvariantSearch> search_;
};

/// Returns nullopt if polyhedra do not apply.
std::optional<SchedulingParameters> choose_polyhedral_scheduling(const StrategyContext& context) {
  const Model& model = context.model;
  const std::optional<ProofMethod> method = context.configuration.method;
  if (model.system.is_discrete() || !model.specification.has_unsafe_set()) return std::nullopt;
  if (context.has_bounded_flowpipe()) {
    if (!model.system.is_hybrid() || !model.is_linear()) return std::nullopt;
    return SchedulingParameters{.weight = 40, .free_work = exclusive_polyhedral_work};
  }
  if (!model.system.is_relational && method && method != ProofMethod::Polyhedra)
    return std::nullopt;
  if (model.is_linear())
    return SchedulingParameters{.weight = 8, .free_work = exclusive_polyhedral_work};
  // Polyhedra are also the best method for runs that slide along guards.
  const bool has_jumps = model.system.network->has_location(
      [](const Location& location) { return !location.edges.empty(); });
  return SchedulingParameters{.weight = has_jumps ? 3.0 : 1.0};
}

/// Returns nullopt if `method` does not apply.
std::optional<SchedulingParameters> choose_paving_scheduling(const StrategyContext& context,
                                                             ProofMethod method) {
  const System& system = context.model.system;
  if (system.is_relational) return std::nullopt;
  if (context.has_bounded_flowpipe()) {
    // Over a long horizon, a proof for all time may be the easier one.
    if (method != ProofMethod::Paving || system.declared_count > max_bounded_paving_dimension)
      return std::nullopt;
    return SchedulingParameters{.weight = system.has_modes() ? 2 : 0.5,
                                .start_time = bounded_paving_start_time,
                                .max_work_alone = 0};
  }
  // A map has only one post operator, so `Constraints` would duplicate `Paving`.
  const std::optional<ProofMethod> requested = context.configuration.method;
  const bool is_used =
      requested ? method == requested : !system.is_discrete() || method != ProofMethod::Constraints;
  return is_used ? std::optional(SchedulingParameters()) : std::nullopt;
}

}  // namespace

std::unique_ptr<Strategy> make_invariant_strategy(const StrategyContext& context,
                                                  ProofMethod method,
                                                  const SchedulingParameters& allocation,
                                                  WorkUnits max_work) {
  return std::make_unique<InvariantStrategy>(context, method, allocation, max_work);
}

std::unique_ptr<Strategy> make_polyhedral_strategy(const StrategyContext& context) {
  const std::optional<SchedulingParameters> allocation = choose_polyhedral_scheduling(context);
  if (!allocation) return nullptr;
  if (context.configuration.command == PortfolioConfiguration::Command::Verify)
    return make_invariant_strategy(context, ProofMethod::Polyhedra, *allocation);
  return make_invariant_strategy(context, ProofMethod::Polyhedra, {.free_work = infinity},
                                 max_plain_polyhedral_work);
}

std::unique_ptr<Strategy> make_paving_strategy(const StrategyContext& context, ProofMethod method) {
  const std::optional<SchedulingParameters> allocation = choose_paving_scheduling(context, method);
  return allocation ? make_invariant_strategy(context, method, *allocation) : nullptr;
}

}  // namespace reachflow
