#include "core/verify/strategies/refinement_schedule.h"

#include <fmt/core.h>

#include <utility>

#include "core/support/precondition.h"

namespace reachflow {
namespace {

/// In more dimensions, splitting costs far more than a higher degree, which is tried first.
constexpr int max_dimension_for_early_splitting = 4;
constexpr int max_failed_retry_count = 2;
/// The highest level for an attempt that follows a completed one.
constexpr int max_tightening_level = 2;

/// True if all dynamics are affine and no setting fixes the step size. Shorter steps are then an
/// inexpensive way to decide the property.
bool has_automatic_linear_steps(const Model& model) {
  const int dimension = model.system.get_dimension();
  return !model.system.network->has_location([&](const Location& location) {
    return model.solver.get_accuracy(location.accuracy_index).steps ||
           !compile_tape(location.flow.apply_update_to(std::vector(dimension, Expression())),
                         dimension)
                .is_affine();
  });
}

std::vector<std::string> format_diagnostic_notes(const IntegrationDiagnostics& diagnostics,
                                                 bool was_retried, int bits) {
  std::vector<std::string> notes;
  if (bits > RefinementLevel().bits)
    notes.push_back(
        fmt::format("rounding limited the result, so it was computed with {} bits", bits));
  if (was_retried) {
    notes.emplace_back(
        "the analysis failed with the given settings, so it was repeated with higher orders and "
        "tighter error control");
  }
  if (diagnostics.used_shorter_steps)
    notes.emplace_back("some steps are shorter than the settings allow");
  if (diagnostics.used_higher_order)
    notes.emplace_back("some steps have a higher order than the settings allow");
  if (diagnostics.used_lower_order)
    notes.emplace_back("the order in time was lowered to the maximum for double precision");
  if (diagnostics.was_split)
    notes.emplace_back("the set was split into pieces, whose segments are written consecutively");
  if (diagnostics.lowered_degree > 0) {
    notes.push_back(
        fmt::format("the degree in the initial variables was lowered to {} to limit the cost",
                    diagnostics.lowered_degree));
  }
  return notes;
}

}  // namespace

bool RefinementSchedule::record_attempt(AnalysisAttempt attempt) {
  REACHFLOW_EXPECTS(next_refinement_.has_value());
  const RefinementLevel refinement = *next_refinement_;
  const ExplorationResult& last = attempt.exploration;
  const std::optional<EarlyTermination>& termination = last.get_termination();
  if (refinement.level == 0)
    max_segments_ = compute_retry_segment_limit(attempt.analysis.segment_count);

  const bool was_retried = reached_time_ >= 0 && reached_time_ < infinity;
  const bool has_progressed =
      !termination || (termination->cause != EarlyTermination::Cause::Aborted &&
                       termination->time > 1.01 * reached_time_);
  const bool is_best = reached_time_ < 0 || is_improved_analysis(attempt.analysis, has_progressed);
  if (has_progressed) {
    reached_time_ = termination ? termination->time : infinity;
    failed_retry_count_ = 0;
  } else if (refinement.splits_for_accuracy) {
    ++failed_retry_count_;
  }
  if (is_best) {
    best_analysis_ = std::move(attempt.analysis);
    notes_ = format_diagnostic_notes(last.get_diagnostics(), was_retried, refinement.bits);
  }

  next_refinement_ = choose_repair(refinement, last);
  if (!next_refinement_ && may_refine_for_verdict(refinement, last)) {
    next_refinement_ = {refinement.level + 1, refinement.bits};
    is_refining_for_verdict_ = true;
  }
  return is_best;
}

bool RefinementSchedule::is_improved_analysis(const FlowpipeAnalysis& analysis,
                                              bool has_progressed) const {
  // A verdict outweighs a tighter or a longer flowpipe.
  const Verdict best_verdict = get_verdict(best_analysis_.result);
  const Verdict verdict = get_verdict(analysis.result);
  if (best_verdict == Verdict::Unknown) return has_progressed || verdict == Verdict::Unsafe;
  return has_progressed && verdict == best_verdict;
}

std::optional<RefinementLevel> RefinementSchedule::choose_repair(
    const RefinementLevel& refinement, const ExplorationResult& last) const {
  const std::optional<EarlyTermination>& termination = last.get_termination();
  if (model_.system.is_relational || (termination && !termination->is_numerical_failure()))
    return std::nullopt;
  const auto [level, bits, splits_for_accuracy] = refinement;
  if (const std::optional<int> more_bits = get_next_precision(model_, last, bits))
    return RefinementLevel{level, *more_bits};
  const bool is_loose = last.get_diagnostics().is_truncation_dominated;
  if (level == 0 && is_loose) {
    return RefinementLevel{1, bits,
                           model_.system.get_dimension() <= max_dimension_for_early_splitting};
  }
  if (!splits_for_accuracy && (termination || is_loose)) return RefinementLevel{1, bits};
  const bool raises_level = termination ? level < RefinementLevel::max_level &&
                                              failed_retry_count_ < max_failed_retry_count &&
                                              reached_time_ < infinity
                                        : is_loose && level < max_tightening_level;
  return raises_level ? std::optional(RefinementLevel{level + 1, bits}) : std::nullopt;
}

bool RefinementSchedule::may_refine_for_verdict(const RefinementLevel& refinement,
                                                const ExplorationResult& last) const {
  return model_.specification.has_unsafe_set() && !model_.system.is_relational &&
         !last.get_termination() && refinement.level < max_tightening_level &&
         !is_conclusive(best_analysis_.result) && has_automatic_linear_steps(model_);
}

}  // namespace reachflow
