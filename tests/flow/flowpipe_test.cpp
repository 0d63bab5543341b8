#include <fmt/core.h>
#include <gmock/gmock.h>

#include <array>

#include "tests/support/oracle.h"
#include "tests/support/random.h"

namespace reachflow::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string make_van_der_pol_model(const std::string& settings) {
  return make_continuous_model("x, y", "time 5 " + settings, "x' = y  y' = (1 - x^2)*y - x",
                               "x in [1.25, 1.55]  y in [2.35, 2.45]");
}

std::string make_random_term(RandomSource& random) {
  constexpr std::array shapes{"{0}",           "{0}*{1}",      "sin({0})*{1}", "cos({0} + {1})",
                              "exp(-{0}^2)",   "tanh({0})",    "atan(2*{0})",  "1/(2 + {0}^2)",
                              "sqrt(4 + {0})", "log(5 + {1})", "tan({0}/4)",   "(5 + {0})^-0.3",
                              "[-0.1, 0.1]",   "[0.9, 1]*{0}", "{0}^3/4",      "2^({1}/2)"};
  const auto sample_variable = [&] { return std::string(1, "xyz"[random.draw_integer(0, 2)]); };
  const char* const shape = shapes[random.draw_integer(0, shapes.size() - 1)];
  return fmt::format("{:.2f}*", random.draw_uniform_real(-0.6, 0.6)) +
         fmt::format(fmt::runtime(shape), sample_variable(), sample_variable());
}

TEST(Flowpipe, ContainsTheRunsOfRandomSystems) {
  for (int seed = 0; seed < 40; ++seed) {
    RandomSource random(seed);
    std::string equations;
    std::string initial;
    for (const char name : {'x', 'y', 'z'}) {
      equations += fmt::format("{0}' = -0.3*{0} + {1} + {2}\n", name, make_random_term(random),
                               make_random_term(random));
      const double start = random.draw_uniform_real(-1, 1);
      initial += fmt::format("{} in [{:.3f}, {:.3f}] ", name, start,
                             start + 0.15 * random.draw_integer(0, 2));
    }
    const std::string settings = fmt::format(
        "time 1.5 fixed steps {} fixed orders {} remainder estimation 1 {} precondition",
        random.draw_bernoulli_flag(0.5) ? 0.25 : 0.02, random.draw_integer(1, 6),
        random.draw_bernoulli_flag(0.5) ? "QR" : "identity");
    const std::string text = make_continuous_model("x, y, z", settings, equations, initial);
    const RecordedAnalysis analysis = analyze_text(text);
    ASSERT_EQ(analysis.report.completed, true) << text << analysis.report.reason;
    ASSERT_EQ(find_uncovered_sample(analysis, 3), "") << text;
  }
}

TEST(Flowpipe, FinalWidthIsWithinFivePercentOfSimulations) {
  EXPECT_LT(compute_final_width_ratio(
                analyze_text(make_van_der_pol_model("fixed steps 0.02 fixed orders 6"))),
            1.02);
  EXPECT_LT(compute_final_width_ratio(analyze_text(make_van_der_pol_model(""))), 1.05);
}

TEST(Flowpipe, InputsAreTimeVaryingAndParametersAreConstant) {
  // Over one period, a time-varying input drives x to ±4, while any constant input returns it to 0.
  const std::string settings = "time 6.283185307179586 fixed steps 0.01";
  const Interval varying = get_final_interval(
      analyze_text(make_continuous_model("x, y", settings, "x' = y  y' = -x + [-1, 1]", "")));
  EXPECT_TRUE(varying.contains({-4, 4}) && varying.get_upper() < 4.1);
  const Interval constant = get_final_interval(analyze_text(
      make_continuous_model("x, y par { u in [-1, 1] }", settings, "x' = y  y' = -x + u", "")));
  EXPECT_TRUE(constant.contains(0) && constant.get_width() < 1e-3);
}

TEST(Flowpipe, EqualIntervalsAreIndependentInputs) {
  const Interval x = get_final_interval(analyze_text(
      make_continuous_model("x, y", "time 1", "x' = (y + [0, 1])^2 - (y + [0, 1])^2", "")));
  EXPECT_TRUE(x.contains({-1, 1}));
}

TEST(StepSettings, FixedStepSizeGivesOneSegmentPerStep) {
  const RecordedAnalysis analysis =
      analyze_text(make_continuous_model("x", "time 0.25 fixed steps 0.1", "x' = 1", ""));
  ASSERT_EQ(analysis.segments.size(), 3);
  EXPECT_NEAR(analysis.segments.back().time.get_upper(), 0.25, 1e-15);
  EXPECT_EQ(analyze_text(make_continuous_model("x", "time 0.3 fixed steps 0.1", "x' = 1", ""))
                .segments.size(),
            3);
  EXPECT_EQ(analyze_text(make_van_der_pol_model("fixed steps 0.01 fixed orders 4")).segments.size(),
            500);
  EXPECT_EQ(analyze_text(make_continuous_model("x", "time 0", "x' = 1", "")).segments.size(), 1);
}

TEST(StepSettings, AdaptiveStepSizesStayInTheirRange) {
  const RecordedAnalysis analysis =
      analyze_text(make_van_der_pol_model("adaptive steps { min 0.01, max 0.1 } fixed orders 4"));
  const auto [shortest, longest] =
      std::ranges::minmax(std::span(analysis.segments).first(analysis.segments.size() - 1), {},
                          [](const SegmentRecord& row) { return row.time.get_width(); });
  EXPECT_GE(shortest.time.get_width(), 0.01);
  EXPECT_LE(longest.time.get_width(), 0.1 + 1e-12);
  EXPECT_GT(longest.time.get_width(), 1.5 * shortest.time.get_width());
}

TEST(StepSettings, EachAccuracySettingAffectsTheFinalWidth) {
  const auto compute_width = [](const std::string& settings) {
    return get_final_interval(analyze_text(make_van_der_pol_model("fixed steps 0.02 " + settings)))
        .get_width();
  };
  EXPECT_LT(compute_width("fixed orders 6"), compute_width("fixed orders { x: 6, y: 3 }"));
  EXPECT_LT(compute_width("fixed orders { x: 6, y: 3 }"), compute_width("fixed orders 3"));
  EXPECT_LT(compute_width("fixed orders 6 cutoff 1e-12"),
            compute_width("fixed orders 6 cutoff 1e-5"));
  EXPECT_LT(compute_width("fixed orders 3 remainder estimation 1e-9"),
            compute_width("fixed orders 3 remainder estimation 1e-2"));
  // A rotation along thin, oblique ellipses, for which axis-aligned boxes are loose.
  const auto compute_spiral_width = [](const std::string& precondition) {
    return get_final_interval(
               analyze_text(make_continuous_model(
                   "x, y", "time 300 fixed steps 0.05 fixed orders 4 " + precondition,
                   "x' = -29*x + 30*y  y' = -28.1*x + 29*y", "x in [1, 1]")))
        .get_width();
  };
  EXPECT_LT(compute_spiral_width("QR precondition"), compute_spiral_width("identity precondition"));
}

TEST(StepRecovery, ShortensAStepThatFailsValidation) {
  const RecordedAnalysis analysis = analyze_text(make_continuous_model(
      "x", "time 1 fixed steps 0.5 fixed orders 3", "x' = -200*x + 200", "x in [0, 2]"));
  EXPECT_THAT(analysis.report.notes, Contains(HasSubstr("shorter")));
  EXPECT_TRUE(get_final_interval(analysis).contains(1) &&
              get_final_interval(analysis).get_width() < 1e-3);
}

TEST(StepRecovery, SplitsASetWithLargeTruncationError) {
  const RecordedAnalysis analysis = analyze_text(
      make_continuous_model("x, y", "time 7 fixed steps 0.05 fixed orders 3",
                            "x' = y  y' = (1 - x^2)*y - x", "x in [0.5, 2]  y in [1, 2.5]"));
  EXPECT_THAT(analysis.report.notes, Contains(HasSubstr("split")));
  EXPECT_EQ(find_uncovered_sample(analysis), "");
  EXPECT_LT(compute_final_width_ratio(analysis), 1.3);
}

TEST(StepRecovery, RetriesATruncationDominatedResult) {
  const RecordedAnalysis analysis = analyze_text(
      make_continuous_model("x, y", "time 3 adaptive steps { min 0.01, max 0.5 } fixed orders 15",
                            "x' = x - x^3  y' = 0", "x in [0.1, 0.9]  y = 0"));
  EXPECT_EQ(find_uncovered_sample(analysis, 10), "");
  EXPECT_LT(compute_final_width_ratio(analysis, 20), 1.2);
}

TEST(StepRecovery, AddsNoNoteIfTheSettingsSuffice) {
  EXPECT_THAT(analyze_text(make_van_der_pol_model("fixed steps 0.02 fixed orders 5")).report.notes,
              IsEmpty());
}

TEST(FailureReason, ReportsTheTimeAndTheCause) {
  const auto get_failure_reason = [](const std::string& equations, const std::string& initial) {
    const Report report =
        analyze_text(make_continuous_model("x, y", "time 2 fixed steps 0.05", equations, initial) +
                     "unsafe { y <= -1e200 }")
            .report;
    EXPECT_EQ(report.completed, false);
    EXPECT_EQ(report.verdict, Verdict::Unknown);
    EXPECT_FALSE(report.final);
    return report.reason;
  };
  EXPECT_THAT(get_failure_reason("x' = x^2", "x in [1, 1]"),
              ::testing::ContainsRegex("without bound at t = (1;|0.999)"));
  EXPECT_THAT(get_failure_reason("x' = -1  y' = sqrt(x)", "x in [1, 1]"),
              ::testing::ContainsRegex("sqrt\\(x\\) may reach zero .* t = (1$|0.999)"));
  EXPECT_THAT(get_failure_reason("y' = 1/x", "x in [-1, 2]"),
              HasSubstr("1/x may divide by zero at t = 0"));
}

}  // namespace
}  // namespace reachflow::testing
