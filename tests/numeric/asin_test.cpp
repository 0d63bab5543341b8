// asin through every reader, engine and writer. function_table_test.cpp checks its row against
// MPFR.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numbers>

#include "core/numeric/elementary.h"
#include "tests/support/analysis.h"
#include "tests/support/command.h"
#include "tests/support/exact_evaluation.h"
#include "tests/support/spaceex_strings.h"
#include "writers/model_writer.h"

namespace reachflow::testing {
namespace {

using ::testing::HasSubstr;

Rational evaluate_asin(const Rational& x) {
  return evaluate_reference_value(ElementaryFunction::Asin, x);
}

/// An antiderivative of asin.
Rational integrate_asin(const Rational& x) {
  return x * evaluate_asin(x) + evaluate_reference_value(ElementaryFunction::Sqrt, 1 - x * x);
}

TEST(Asin, IntervalEnclosureIsExactAtTheDomainEndpoints) {
  const double half_pi = get_next_double(std::numbers::pi / 2);
  EXPECT_EQ(enclose_function(ElementaryFunction::Asin, {-1, 1}), Interval(-half_pi, half_pi));
  EXPECT_EQ(enclose_function(ElementaryFunction::Asin, 0), Interval(0));
  EXPECT_EQ(enclose_function(ElementaryFunction::Asin, {0, get_next_double(1)}), std::nullopt);
  EXPECT_EQ(enclose_function(ElementaryFunction::Asin, {get_previous_double(-1), 0}), std::nullopt);
}

TEST(Asin, SeriesBoundsAreTightNearTheDomainEndpoints) {
  for (const double center : {0.5, -0.99, 1 - 0x1p-40, -1 + 0x1p-50}) {
    const double distance = 1 - std::abs(center);
    const double radius = distance / 4;
    TaylorSeries<double> series = make_taylor_series<double>(ElementaryFunction::Asin);
    series.set_center(center);
    auto reference = make_taylor_series<MpfrNumber<256>>(ElementaryFunction::Asin);
    reference.set_center(MpfrNumber<256>(center));
    const Rational offset = std::copysign(radius, center);
    Rational sum;
    for (int j = 3; j >= 0; --j) {
      Rational coefficient;
      mpfr_get_q(coefficient.get_mpq_t(), reference.get_coefficient(j).midpoint.get_pointer());
      sum = sum * offset + coefficient;
      EXPECT_LT(series.get_coefficient(j).radius, 1e-13 * std::abs(coefficient.get_d())) << center;
    }
    const Rational error = abs(evaluate_asin(center + offset) - sum);
    EXPECT_GE(series.bound_remainder(4, radius), error) << center;
    EXPECT_LT(series.bound_remainder(4, radius), 1.5 * error.get_d()) << center;
    EXPECT_EQ(series.bound_remainder(4, distance), infinity);
    EXPECT_EQ(series.bound_derivative(compute_hull(Interval(center), std::copysign(1, center))),
              infinity);
  }
}

TEST(Asin, FlowpipeEnclosesTheClosedFormTightly) {
  const std::string model =
      make_continuous_model("x, y", "time 1.49", "x' = asin(y)  y' = 1", "x = 0  y = -0.5");
  const Rational expected = integrate_asin(Rational(99, 100)) - integrate_asin(Rational(-1, 2));
  for (const char* const precision : {"precision 53", "precision 128"}) {
    const Interval x = get_final_interval(analyze_text(model, {precision}));
    EXPECT_TRUE(contains_rational(x, expected)) << precision;
    EXPECT_LT(x.get_width(), 1e-5) << precision;
  }
}

TEST(Asin, FlowpipeEnclosesTheImageOfASetTightly) {
  const Interval x = get_final_interval(analyze_text(
      make_continuous_model("x, y", "time 1", "x' = asin(y)  y' = 0", "x = 0  y in [0.6, 0.8]")));
  EXPECT_TRUE(contains_rational(x, evaluate_asin(Rational(3, 5))));
  EXPECT_TRUE(contains_rational(x, evaluate_asin(Rational(4, 5))));
  EXPECT_LT(x.get_width(), 1.02 * (std::asin(0.8) - std::asin(0.6)));
}

TEST(Asin, FlowpipeStopsAtTheDomainEndpoint) {
  const Report report =
      analyze_text(make_continuous_model("x, y", "time 2", "x' = asin(y)  y' = 1", "x = 0  y = 0") +
                   "unsafe { x >= 5 }")
          .report;
  EXPECT_EQ(report.verdict, Verdict::Unknown);
  EXPECT_THAT(report.reason,
              HasSubstr("the argument of asin(y) may leave the open interval (-1, 1)"));
}

TEST(Asin, DecidesAGuardAndAReset) {
  // The jump is at x = sin(0.5) = 0.4794, and sets y to asin(2x) = 1.2830.
  const std::string model = make_hybrid_model(
      "x, y", "time 1  max jumps 1",
      "a { ode { x' = 1  y' = 0 } inv { asin(x) <= 0.5 } }  b { ode { x' = 0  y' = 0 } }",
      "a -> b  guard { asin(x) >= 0.5 }  reset { y' := asin(2*x) }", "a { x = 0  y = 0 }");
  EXPECT_EQ(decide_text(model + "unsafe { y >= 1.29 }").verdict, Verdict::Safe);
  EXPECT_EQ(decide_text(model + "unsafe { y >= 1.28 }").verdict, Verdict::Unsafe);
}

TEST(Asin, ProvesAnUnboundedTimeProperty) {
  const std::string model =
      make_continuous_model("x", "time unbounded", "x' = 0.5 - asin(x)", "x in [0, 0.1]");
  EXPECT_EQ(decide_text(model + "unsafe { x >= 0.6 }").verdict, Verdict::Safe);
  EXPECT_EQ(decide_text(model + "unsafe { x >= 0.45 }").verdict, Verdict::Unsafe);
}

TEST(Asin, SimulationMatchesTheClosedForm) {
  const CommandResult result = TemporaryWorkspace().run_command(
      "reachflow simulate --runs 1",
      make_continuous_model("y, x", "time 0.9", "x' = asin(y)  y' = 1", "x = 0  y = 0"));
  const double x = std::stod(split_text(split_text(result.out, "\n").back(), ",").back());
  EXPECT_NEAR(x, integrate_asin(Rational(9, 10)).get_d() - 1, 1e-7);
}

TEST(Asin, WrittenModelParsesToTheSameText) {
  const std::string text = format_model(
      parse_test_model(make_continuous_model("x", "time 1", "x' = asin(x/2)^2", "x = 0")).model);
  EXPECT_THAT(text, HasSubstr("asin(x * 0.5)^2"));
  EXPECT_EQ(format_model(parse_test_model(text).model), text);
}

TEST(Asin, RemainsAValidVariableName) {
  // The parenthesis starts a second constraint.
  const std::string model = make_continuous_model(
      "asin, x", "time 1", "asin' = -asin  x' = asin(asin)", "asin = 0.5  x = 0");
  EXPECT_EQ(decide_text(model + "unsafe { 0.4 <= asin (x - 0.2) >= 0 }").verdict, Verdict::Safe);
  EXPECT_EQ(decide_text(model + "unsafe { 0.4 <= asin (x - 0.05) >= 0 }").verdict, Verdict::Unsafe);
}

TEST(Asin, SpacedCallHasASpecificError) {
  const CommandResult result = TemporaryWorkspace().run_command(
      "reachflow check", make_continuous_model("x", "time 1", "x' = asin (x)", "x = 0"));
  EXPECT_THAT(result.err, HasSubstr("a call of 'asin' must have no space before its '('"));
}

TEST(Asin, SpaceExEliminationPreservesBothDomainEndpoints) {
  using namespace spaceex_strings;
  for (const int sign : {1, -1}) {
    const std::string xml =
        format_system("xy", format_location("a", "y == asin (x)", fmt::format("x' == {}", sign)));
    const auto verify_threshold = [&](double threshold) {
      return verify_spaceex_strings(
          xml, format_configuration("x == 0", fmt::format("{}*x >= {}", sign, threshold)));
    };
    EXPECT_EQ(verify_threshold(0.9), Verdict::Unsafe) << sign;
    EXPECT_EQ(verify_threshold(1.1), Verdict::Safe) << sign;
  }
}

}  // namespace
}  // namespace reachflow::testing
