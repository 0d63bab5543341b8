// The interface between the portfolio and the methods that it schedules.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/invariant/scale_estimate.h"
#include "core/simulate/decision_variables.h"
#include "core/support/lazy.h"
#include "core/verify/checkers/flowpipe_analysis.h"
#include "core/verify/flowpipe_output.h"

namespace reachflow {

/// The unit of scheduling: a count of operations that is the same on every machine and for every
/// thread count, scaled to about one microsecond.
using WorkUnits = double;

inline constexpr WorkUnits work_per_segment = 10;
inline constexpr WorkUnits work_per_simulator_operation = 1e-3;

/// The `max_root_segments` of a model with abstractions and of their proof obligations. Any of
/// these may be too large for one flowpipe.
inline constexpr std::size_t max_root_segments_with_abstractions = 20'000;

/// Selects the strategies of a portfolio.
struct PortfolioConfiguration {
  enum class Command : std::uint8_t {
    Plain,   ///< The flowpipe that the model asks for, and bounded attempts to decide the rest.
    Verify,  ///< Those strategies and all others, with no bound on work.
  };

  Command command = Command::Verify;
  /// If set, the only method for inductive invariants of an unbounded or relational model.
  std::optional<ProofMethod> method = {};
  bool uses_abstractions = false;
  /// If true, a hard problem also gets work for the `ProvedBound` that explains an UNKNOWN.
  bool bounds_margin = false;
  /// Limits the first flowpipe of each initial set, which no other strategy can preempt. `Verify`
  /// repeats that flowpipe with a higher limit, and `Plain` does not.
  std::size_t max_root_segments = SIZE_MAX;
  /// The settings of the plain command's flowpipe, if they are not those of the model.
  const SolverSettings* flowpipe_settings = nullptr;
  /// If set, it receives that flowpipe, which is then computed whole even after a verdict.
  FlowpipeOutput* output = nullptr;
  bool computes_final_box = false;
};

/// The problem and the resources that all strategies of a portfolio share. It outlives them.
struct StrategyContext {
  const Model& model;
  PortfolioConfiguration configuration;
  Deadline deadline;
  WorkerPool& workers;
  LazyValue<ScaleEstimate> scale_estimate;

  /// True if validated integration up to a horizon applies to the model.
  bool has_bounded_flowpipe() const {
    return !model.specification.bounds.is_unbounded() && !model.system.is_relational;
  }
};

/// How much work a strategy asks for. After `work`, its virtual time is
/// max(start_time, (work - free_work) / weight), and the strategy with the lowest one runs next.
struct SchedulingParameters {
  double weight = 1;
  WorkUnits free_work = 0;
  WorkUnits start_time = 0;
  /// If set, the strategy is auxiliary. Once all others have finished, it runs only until it has
  /// reached their virtual time and has done this much work.
  std::optional<WorkUnits> max_work_alone = {};
  /// If true, the strategy continues after the portfolio has a verdict.
  bool is_required = false;
  /// If true, its steps may run in parallel with those of other strategies, on a copy of the hints.
  bool allows_overlap = false;
};

/// Estimates that strategies pass to each other. No proof depends on them.
struct SharedHints {
  /// The latest time at which a proof attempt came near the unsafe set.
  double unsafe_time = 0;
  /// The choices of the simulated run that came nearest to the unsafe set.
  std::optional<DecisionVariables::DecisionAssignment> nearest_run;
  /// The horizon under which that run was simulated, if the model has none.
  std::optional<double> nearest_run_horizon;
};

struct StepResult {
  WorkUnits work = 0;
  VerificationResult result = {};  ///< Diagnoses are reported by `extend_summary`, not here.
};

/// What the strategies of a portfolio report besides its result.
struct PortfolioSummary {
  /// If false, a strategy may omit diagnoses that are expensive to compute.
  bool requires_diagnoses = true;
  std::vector<Diagnosis> diagnoses;
  std::vector<std::string> notes;
  std::size_t segment_count = 0;
  bool has_reached_jump_bound = false;
  std::optional<double> proved_fraction;
  /// The flowpipe that `PortfolioConfiguration::output` kept.
  std::optional<FlowpipeAnalysis> flowpipe;
};

/// An incremental method for deciding safety. It is untrusted: it obtains a conclusive result only
/// from a checker. Its behavior may depend on the clock only through `StrategyContext::deadline`.
class Strategy {
 public:
  virtual ~Strategy() = default;

  /// Returns nullopt once the strategy has finished.
  virtual std::optional<SchedulingParameters> get_scheduling_parameters() const = 0;
  /// Runs one step. `budget` is the work that the strategy is owed; a step may use less or more.
  virtual StepResult run_step(WorkUnits budget, SharedHints& hints) = 0;
  virtual void extend_summary(PortfolioSummary& /*summary*/) const {}
};

}  // namespace reachflow
