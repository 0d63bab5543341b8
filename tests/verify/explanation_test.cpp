#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "core/verify/approach_estimate.h"
#include "core/verify/diagnosis_text.h"
#include "core/verify/explanation.h"
#include "core/verify/strategies/bounding_strategy.h"
#include "tests/support/analysis.h"
#include "writers/json_writer.h"

namespace reachflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using Proximity = SimulatedApproach::Proximity;
using SourceKind = UncertaintySource::Kind;

/// The maximum of x is 4, at t = 2π. The fixed steps are so long that the flowpipe exceeds it.
std::string make_coarse_oscillator_model(const std::string& unsafe) {
  return make_continuous_model("x, v", "time 6.3  fixed steps 0.9", "x' = v  v' = -x + [-1, 1]",
                               "x = 0  v = 0") +
         fmt::format("unsafe {{ {} }}", unsafe);
}

TEST(Explanation, BracketsTrueExtremeInUnitsOfConstraint) {
  for (const double scale : {1.0, 1000.0, -0.125}) {
    const Report report =
        analyze_text(make_coarse_oscillator_model(fmt::format(
                         "{}*x {} {}", scale, scale > 0 ? ">=" : "<=", 4.015625 * scale)))
            .report;
    ASSERT_EQ(report.verdict, Verdict::Unknown) << scale;
    ASSERT_TRUE(report.proved_margin && report.closest_approach) << report.reason;
    EXPECT_LT(*report.proved_margin, 0);
    EXPECT_GT(*report.proved_margin, -2 * std::abs(scale));
    const SimulatedApproach& approach = *report.closest_approach;
    EXPECT_NEAR(approach.distance / std::abs(scale), 0.015625, 2e-3);
    EXPECT_NEAR(approach.function_value / scale, 4, 2e-3);
    EXPECT_NEAR(approach.time, 2 * std::numbers::pi, 0.05);
    EXPECT_THAT(report.reason, AllOf(HasSubstr("proved: no run enters"), HasSubstr("estimated: "),
                                     HasSubstr("the input in v'"), Not(HasSubstr("no margin"))));
    EXPECT_THAT(format_verdict_json(report),
                AllOf(HasSubstr(R"("proved_margin":-)"),
                      HasSubstr(R"("dominant_uncertainty":{"kind":"input","name":"v")")));
  }
}

TEST(Explanation, ProvedBoundContainsRunThatCannotBeValidated) {
  // The invariant has an interval coefficient, so no run is validated. The maximum of x is 2.
  const Report report =
      analyze_text(make_hybrid_model("x", "time 1  max jumps 1",
                                     "a { ode { x' = [0, 1] } inv { x <= [2, 3] } }", "",
                                     "a { x in [0, 1] }") +
                   "unsafe { 3*x >= 5.9 }")
          .report;
  ASSERT_EQ(report.verdict, Verdict::Unknown);
  ASSERT_TRUE(report.proved_margin && report.closest_approach) << report.reason;
  EXPECT_LE(*report.proved_margin, -0.1);
  EXPECT_GE(*report.proved_margin, -0.11);
  EXPECT_EQ(report.closest_approach->proximity, Proximity::Inside);
  EXPECT_THAT(report.reason, AllOf(HasSubstr("so 3 * x <= 6"), HasSubstr("probably false")));
}

TEST(Explanation, WeakerPropertiesBoundTrueDepthTightly) {
  // The runs span x in [-2, 2] at t = 1, so they enter each unsafe set by exactly 0.5.
  for (const char* const unsafe : {"x >= 1.5", "2*x <= -3.5", "{ x >= 1.75 } { x <= -1.5 }"}) {
    const Model model =
        parse_test_model(make_continuous_model("x", "time 1", "x' = [-1, 1]", "x in [-1, 1]") +
                         fmt::format("unsafe {{ {} }}", unsafe))
            .model;
    WorkerPool workers(1);
    const StrategyContext context{
        model, {.bounds_margin = true}, {}, workers, LazyValue<ScaleEstimate>([&] {
          return ScaleEstimate(model);
        })};
    const std::unique_ptr<Strategy> strategy = make_bounding_strategy(context);
    SharedHints hints;
    while (strategy->get_scheduling_parameters())
      ASSERT_FALSE(is_conclusive(strategy->run_step(1e3, hints).result));
    PortfolioSummary summary;
    strategy->extend_summary(summary);
    ASSERT_EQ(summary.diagnoses.size(), 1U) << unsafe;
    const double margin = std::get<ProvedBound>(summary.diagnoses.front()).margin;
    EXPECT_LE(margin, -0.5) << unsafe;
    EXPECT_GE(margin, -0.6) << unsafe;
  }
}

TEST(Explanation, ReportsNoBoundFromIncompleteFlowpipe) {
  const Report report =
      analyze_text(make_continuous_model("x, y", "time 2", "x' = x^2  y' = 0", "x = 1  y = 0") +
                   "unsafe { y >= 1 }")
          .report;
  EXPECT_FALSE(report.proved_margin);
  EXPECT_THAT(report.reason, HasSubstr("the solution may blow up"));
}

TEST(Explanation, DistinguishesDivergenceOfEnclosureFromBlowUp) {
  const auto explain_failure = [](const std::string& equation) {
    const Model model =
        parse_test_model(make_continuous_model("x", "time 3", equation, "x in [0, 1]")).model;
    Diagnosis diagnosis =
        IncompleteExploration{{.cause = EarlyTermination::Cause::IntegrationFailed, .time = 0.5}};
    explain_integration_failure(model, diagnosis);
    return format_diagnosis(model, diagnosis);
  };
  EXPECT_THAT(explain_failure("x' = -x^3 + [-1, 1]"),
              AllOf(HasSubstr("simulated runs stay bounded"), Not(HasSubstr("blow up"))));
  EXPECT_THAT(explain_failure("x' = x^3 + [-1, 1]"), HasSubstr("may blow up"));
}

TEST(Explanation, NamesDominantUncertainty) {
  // The effects on x at t = 1 are the widths of the four ranges.
  for (const auto& [widths, kind, name] :
       {std::tuple(std::array{4, 1, 1, 1}, SourceKind::Parameter, "p"),
        std::tuple(std::array{1, 4, 1, 1}, SourceKind::InitialValue, "x"),
        std::tuple(std::array{1, 1, 4, 1}, SourceKind::Input, "y"),
        std::tuple(std::array{1, 1, 1, 4}, SourceKind::ResetValue, "y")}) {
    const Model model = parse_test_model(fmt::format(
                                             R"(hybrid reachability {{
      state var x, y, t  par {{ p in [0, {0}] }}  setting {{ time 1  max jumps 1 }}
      modes {{ a {{ ode {{ x' = p + 1  y' = [0, {2}]  t' = 1 }} inv {{ t <= 0.5 }} }}
               b {{ ode {{ x' = p + 1  y' = [0, {2}]  t' = 1 }} }} }}
      jumps {{ a -> b guard {{ t = 0.5 }} reset {{ y' := y + [0, {3}] }} }}
      init {{ a {{ x in [0, {1}]  y = 0  t = 0 }} }} }}
      unsafe {{ x + y >= 10 }})",
                                             widths[0], widths[1], widths[2], widths[3]))
                            .model;
    const std::optional<SimulatedApproach> approach = estimate_closest_approach(model, {});
    ASSERT_TRUE(approach && approach->dominant_source);
    EXPECT_NEAR(approach->distance, 2, 1e-6);
    EXPECT_EQ(approach->proximity, Proximity::Outside);
    EXPECT_EQ(approach->dominant_source->kind, kind);
    EXPECT_EQ(approach->dominant_source->name, name);
    EXPECT_NEAR(approach->dominant_source->effect, 4, 1e-3);
  }
}

TEST(Explanation, TreatsSimulationErrorAsMarginal) {
  const Model model =
      parse_test_model(make_continuous_model("x, y", "time 20", "x' = -y  y' = x", "x = 1  y = 0") +
                       "unsafe { x^2 > 1 - y^2 }")
          .model;
  const std::optional<SimulatedApproach> approach = estimate_closest_approach(model, {});
  ASSERT_TRUE(approach);
  EXPECT_EQ(approach->proximity, Proximity::Marginal);
  EXPECT_THAT(format_diagnosis(model, ProvedBound{.margin = -1, .is_for_shard = true}),
              HasSubstr("no run of this shard"));
}

TEST(Explanation, SaysNoMarginOnlyForTangentRun) {
  const Model model = parse_test_model(make_continuous_model("x, y", "time 2", "x' = -y  y' = x",
                                                             "x in [0, 1]  y = 0") +
                                       "unsafe { y > 1 }")
                          .model;
  VerificationResult result = Inconclusive{{ProvedBound{-0.5}, ProvedBound{-0.25}}};
  explain_result(model, {}, {}, result);
  EXPECT_THAT(format_diagnoses(model, std::get<Inconclusive>(result).diagnoses),
              AllOf(HasSubstr("so y <= 1.25;"), Not(HasSubstr("1.5 ")), HasSubstr("no margin")));
}

}  // namespace
}  // namespace reachflow::testing
