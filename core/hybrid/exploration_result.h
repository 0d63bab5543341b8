// What an exploration claims about the runs that its segments contain.
#pragma once

#include <cstdint>
#include <expected>
#include <optional>
#include <utility>

#include "core/flow/flowpipe.h"
#include "core/model/automaton.h"

namespace reachflow {

/// The runs that a finished analysis covers, within its horizon.
enum class Coverage : std::uint8_t {
  Complete,        ///< All runs, with any number of jumps.
  CutByJumpBound,  ///< Each run up to the jump bound. A further jump may be enabled.
};

/// The reason why an exploration ended before it covered every run.
struct EarlyTermination {
  enum class Cause : std::uint8_t {
    IntegrationFailed,
    UnboundedReset,
    Timeout,
    Aborted,         ///< By the sink or by `ExplorationLimits::max_segments`.
    ZenoDivergence,  ///< A zero-time cycle keeps changing a variable.
  };

  Cause cause = Cause::Aborted;
  ModeId mode{};
  double time = 0;                  ///< Approximate total elapsed time.
  IntegrationFailure failure = {};  ///< Set if `cause` is `IntegrationFailed`.

  /// True if an enclosure could not be computed. Other runs can still be explored up to `time`, and
  /// a higher refinement level may succeed.
  bool is_numerical_failure() const {
    return cause == Cause::IntegrationFailed || cause == Cause::UnboundedReset;
  }
};

/// The immutable result of an exploration: either its coverage, or why it has none.
class ExplorationResult {
 public:
  /// The result of an exploration that never started. It has no coverage.
  ExplorationResult() : termination_(EarlyTermination{}) {}
  /// `has_reached_jump_bound` must be true if a jump may have been enabled for a run that had
  /// reached the jump bound.
  ExplorationResult(std::optional<EarlyTermination> termination, bool has_reached_jump_bound,
                    const IntegrationDiagnostics& diagnostics = {})
      : termination_(std::move(termination)),
        has_reached_jump_bound_(has_reached_jump_bound),
        diagnostics_(diagnostics) {}

  /// The runs that the segments contain. A proof of safety requires a value here.
  std::expected<Coverage, EarlyTermination> get_coverage() const {
    if (termination_) return std::unexpected(*termination_);
    return has_reached_jump_bound_ ? Coverage::CutByJumpBound : Coverage::Complete;
  }

  /// The error of `get_coverage`, if it has one.
  const std::optional<EarlyTermination>& get_termination() const { return termination_; }
  /// For reports, which state this after an early termination too.
  bool has_reached_jump_bound() const { return has_reached_jump_bound_; }
  const IntegrationDiagnostics& get_diagnostics() const { return diagnostics_; }

 private:
  std::optional<EarlyTermination> termination_;
  bool has_reached_jump_bound_ = false;
  IntegrationDiagnostics diagnostics_;
};

}  // namespace reachflow
