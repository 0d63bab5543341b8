#include "core/verify/diagnosis_text.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>
#include <vector>

#include "core/model/domain_violation.h"
#include "core/numeric/decimal.h"
#include "core/verify/analysis_attempt.h"

namespace reachflow {
namespace {

constexpr std::size_t max_listed_variable_count = 12;

/// Visits a `Diagnosis`.
class DiagnosisFormatter {
 public:
  explicit DiagnosisFormatter(const Model& model) : model_(model), system_(model.system) {}

  std::string operator()(PortfolioStopCause stop) const {
    switch (stop) {
      case PortfolioStopCause::Timeout: return "timeout";
      case PortfolioStopCause::Interrupt: return "interrupted";
      case PortfolioStopCause::StrategiesExhausted: return "all strategies are exhausted";
    }
    std::unreachable();
  }

  std::string operator()(const IncompleteExploration& incomplete) const {
    const EarlyTermination& termination = incomplete.termination;
    const std::string when =
        fmt::format("at t = {:g}{}", termination.time, format_mode_suffix(termination.mode));
    switch (termination.cause) {
      case EarlyTermination::Cause::Timeout:
        return (incomplete.was_interrupted ? "interrupted " : "timeout ") + when;
      case EarlyTermination::Cause::Aborted: return "aborted " + when;
      case EarlyTermination::Cause::ZenoDivergence:
        return fmt::format(
            "runs may take infinitely many jumps {}, and those jumps keep changing a variable that "
            "no constraint reads; bound `max jumps`, or use `reachflow verify`",
            when);
      case EarlyTermination::Cause::UnboundedReset:
        return "a reset may be undefined or unbounded " + when;
      case EarlyTermination::Cause::IntegrationFailed:
        return format_integration_failure(incomplete, when);
    }
    std::unreachable();
  }

  std::string operator()(const SavedFailureReason& reason) const { return reason.text; }

  std::string operator()(const UnsafeIntersection& intersection) const {
    // Adding zero prints a negative zero without its sign.
    return fmt::format(
        "the flowpipe intersects the unsafe set from t = {:g}{}, but no counterexample was "
        "validated; try `reachflow verify`, or smaller steps, higher orders or a smaller initial "
        "set",
        intersection.time + 0.0, format_mode_suffix(intersection.mode));
  }

  std::string operator()(const PartialProof& proof) const {
    return fmt::format("{}% of the initial set is proved safe{}{}",
                       format_lower_bound(round_product_down(100, proof.proved_fraction)),
                       format_remaining_states(proof),
                       proof.failure ? "; " + (*this)(*proof.failure) : "");
  }

  std::string operator()(const ProvedBound& bound) const {
    const std::span<const UnsafeRegion> regions = model_.specification.get_unsafe_regions();
    const double depth = 0.0 - bound.margin;
    std::string text =
        fmt::format("proved: no run{} enters the unsafe set by more than {}",
                    bound.is_for_shard ? " of this shard" : "", format_upper_bound(depth));
    if (regions.size() != 1 || !regions.front().locations.empty() ||
        regions.front().constraints.size() != 1)
      return text;
    const auto& [value, lower, upper, is_strict] = regions.front().constraints.front();
    if (lower.has_value() == upper.has_value() || value.has_ranges()) return text;
    return fmt::format("{}, so {}{} {} {}", text, bound.is_for_shard ? "there " : "",
                       value.to_string(system_.variables, max_function_text_length),
                       lower ? "<=" : ">=",
                       lower ? format_upper_bound((enclose_rational(*lower) + depth).get_upper())
                             : format_lower_bound((enclose_rational(*upper) - depth).get_lower()));
  }

  std::string operator()(const SimulatedApproach& approach) const {
    using Proximity = SimulatedApproach::Proximity;
    const std::string when = fmt::format("t = {:g}{}", approach.time,
                                         system_.is_hybrid() ? " in mode " + approach.mode : "");
    const std::string state =
        approach.function.empty()
            ? "a simulated run enters the unsafe set at " + when
            : fmt::format(
                  "estimated: the closest simulated run has {} at {:g} when {}, {:.3g} {} "
                  "the unsafe set",
                  approach.function, approach.function_value, when, std::abs(approach.distance),
                  approach.distance < 0 ? "inside" : "outside");
    switch (approach.proximity) {
      case Proximity::Inside:
        return state + "; that run is not validated, but the property is probably false";
      case Proximity::Marginal:
        return state +
               "; the property holds or fails with almost no margin, so move its bound slightly";
      case Proximity::Outside: return state + format_refinement_advice(approach.dominant_source);
    }
    std::unreachable();
  }

  std::string operator()(const InvariantNotFound& failure) const {
    return fmt::format("method {}: {}", get_method_name(failure.method), failure.reason);
  }

  std::string operator()(const CheckFailure& failure) const {
    return "the certificate is rejected: " + format_check_failure(failure);
  }

  std::string operator()(VacuityCause vacuity) const {
    switch (vacuity) {
      case VacuityCause::NoInitialState:
        return "no run starts, since no state satisfies both `init` and the invariant of its mode";
      case VacuityCause::EmptyUnsafeSet:
        return "no state satisfies the unsafe set; its constraints must all hold at once, so for a "
               "union put each part in braces of its own";
    }
    std::unreachable();
  }

  std::string operator()(const UnprovedSliding& sliding) const {
    return fmt::format(
        "a simulated run ends at about t = {:g} by chattering between two modes, {} and {}, whose "
        "flows both point across their boundary, and sliding along that boundary is not proved "
        "safe; add a mode for the sliding motion, or hysteresis",
        sliding.time, get_mode_name(sliding.modes[0]), get_mode_name(sliding.modes[1]));
  }

  std::string operator()(const PossiblySpuriousCounterexample& start) const {
    return fmt::format(
        "a run from the saved initial set reaches the unsafe set at t = {:g}, but that set is an "
        "over-approximation and the run's start may be unreachable; start from the model's own "
        "initial set with a longer horizon",
        start.time);
  }

 private:
  const std::string& get_mode_name(ModeId mode) const {
    return system_.automaton->get_mode(mode).name;
  }

  std::string format_mode_suffix(ModeId mode) const {
    return system_.is_hybrid() ? " in mode " + get_mode_name(mode) : "";
  }

  static std::string format_source(const UncertaintySource& source) {
    using enum UncertaintySource::Kind;
    switch (source.kind) {
      case Parameter: return "the parameter " + source.name;
      case InitialValue: return "the initial value of " + source.name;
      case Input: return fmt::format("the input in {}'", source.name);
      case ResetValue: return "the range in the reset of " + source.name;
      case JumpTime: return "the time of the jump from mode " + source.name;
    }
    std::unreachable();
  }

  std::string format_refinement_advice(const std::optional<UncertaintySource>& source) const {
    const std::string sensitivity =
        source ? fmt::format(", and is most sensitive to {}, whose range moves it by about {:.2g}",
                             format_source(*source), source->effect)
               : "";
    return fmt::format(
        "{}; the property may well hold, but the enclosures are too wide to prove it: try {}{}, or "
        "`verify` with a longer --timeout",
        sensitivity, source ? "narrowing that range, " : "",
        model_.specification.bounds.is_unbounded() ? "a finite horizon" : "a shorter horizon");
  }

  std::string format_integration_failure(const IncompleteExploration& incomplete,
                                         const std::string& when) const {
    const EarlyTermination& termination = incomplete.termination;
    if (system_.is_relational) {
      return fmt::format("a variable may be unbounded {}; bound it in `inv`, or use `verify`",
                         when);
    }
    if (is_early_integration_failure(model_, termination)) {
      return fmt::format(
          "no step can be validated {}: the dynamics may be too fast for the minimum step size of "
          "horizon {:g}; try a shorter horizon or `time unbounded`, or else a smaller initial set",
          when, model_.specification.bounds.get_horizon().get_d());
    }
    const IntegrationFailure& failure = termination.failure;
    if (failure.call) {
      return fmt::format(
          "{} {}{}", describe_domain_violation(*failure.call, failure.function, system_.variables),
          when,
          incomplete.has_bounded_runs ? " in the enclosure, although simulated runs continue" : "");
    }
    if (incomplete.has_bounded_runs) {
      return fmt::format(
          "the enclosure diverges {} although simulated runs stay bounded, so the likely cause is "
          "over-approximation of wide initial ranges, parameters or inputs",
          when);
    }
    return fmt::format(
        "the flowpipe grows without bound {}; the solution may blow up there, or else try a "
        "smaller initial set or a shorter horizon",
        when);
  }

  std::string format_remaining_states(const PartialProof& proof) const {
    std::vector<std::string> ranges;
    for (int i = 0; i < system_.get_dimension() && ranges.size() < max_listed_variable_count; ++i) {
      const Interval range = proof.remaining_states[i];
      if (range.get_width() > 1e-12 * range.get_magnitude()) {
        ranges.push_back(fmt::format("{} in [{:g}, {:g}]", system_.variables[i], range.get_lower(),
                                     range.get_upper()));
      }
    }
    if (ranges.empty()) return "";
    const bool has_several_sets = system_.automaton->get_initial_sets().size() > 1;
    return fmt::format(
        "; approximate bounding box of the rest{}: {}",
        has_several_sets ? fmt::format(" of set {}", proof.initial_set_index + 1) : "",
        fmt::join(ranges, ", "));
  }

  const Model& model_;
  const System& system_;
};

}  // namespace

std::string format_diagnosis(const Model& model, const Diagnosis& diagnosis) {
  return std::visit(DiagnosisFormatter(model), diagnosis);
}

std::string format_diagnoses(const Model& model, std::span<const Diagnosis> diagnoses) {
  std::vector<std::string> clauses;
  for (const Diagnosis& diagnosis : diagnoses)
    clauses.push_back(format_diagnosis(model, diagnosis));
  return fmt::to_string(fmt::join(clauses, "; "));
}

}  // namespace reachflow
