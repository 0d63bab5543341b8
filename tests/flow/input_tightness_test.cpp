// Compares flowpipes under inputs with the closed forms of their extreme runs.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/analysis.h"
#include "tests/support/random.h"

namespace reachflow::testing {
namespace {

RecordedAnalysis analyze_scalar_flow(const std::string& derivative, double start) {
  return analyze_text(
      make_continuous_model("x", "time 1", "x' = " + derivative, fmt::format("x = {}", start)));
}

/// The final interval must contain `exact`, and be at most `max_ratio` times as wide.
void expect_final_interval(const std::string& derivative, double start, const Interval& exact,
                           double max_ratio) {
  const Interval result = get_final_interval(analyze_scalar_flow(derivative, start));
  EXPECT_TRUE(result.contains(exact)) << derivative;
  EXPECT_LT(result.get_width(), max_ratio * exact.get_width()) << derivative;
}

// The extreme runs of a scalar flow have constant inputs, if it is monotonic in them.
TEST(InputTightness, InputInsideAMonotonicFunction) {
  RandomSource random(1);
  for (int trial = 0; trial < 5; ++trial) {
    const double lo = random.draw_integer(1, 8) / 8.0;
    const double hi = lo + random.draw_integer(1, 10);
    const auto solve_reciprocal = [](double u) { return std::sqrt((1 + u) * (1 + u) + 2) - u; };
    expect_final_interval(fmt::format("1/(x + [{}, {}])", lo, hi), 1,
                          {solve_reciprocal(hi), solve_reciprocal(lo)}, 1.5);
    const auto solve_exponential = [](double u) { return std::log(std::exp(1) + std::exp(-u)); };
    expect_final_interval(fmt::format("exp(-x - [{}, {}])", lo, hi), 1,
                          {solve_exponential(hi), solve_exponential(lo)}, 1.5);
    const auto solve_root = [](double u) { return std::pow(2 + std::sqrt(u) / 2, 2); };
    expect_final_interval(fmt::format("sqrt([{}, {}]*x)", lo, hi), 4,
                          {solve_root(lo), solve_root(hi)}, 1.6);
  }
}

TEST(InputTightness, PoleBetweenTheEndpointsOfAnInputStopsTheFlowpipe) {
  EXPECT_FALSE(get_final_interval(analyze_scalar_flow("0.001/(x + [-3, 2])", 1)).is_finite());
}

TEST(InputTightness, DivisorThatIsNeverZeroIsNotReportedAsTheCause) {
  const RecordedAnalysis analysis = analyze_scalar_flow("1/(0.859 + 17.08*sin(x)^2) + [-3, 3]", 0);
  EXPECT_FALSE(analysis.report.reason.contains("divide by zero")) << analysis.report.reason;
  EXPECT_TRUE(
      analyze_scalar_flow("1/(x + 0.1) + [-30, 30]", 0).report.reason.contains("divide by zero"));
}

TEST(InputTightness, DomainErrorQuotesTheExpressionOfTheModel) {
  const std::string reason = analyze_scalar_flow("log(x*[0, 1])", 1).report.reason;
  EXPECT_TRUE(reason.contains("[0,1]")) << reason;
}

TEST(InputTightness, InputInsideASinusoidReachesItsInteriorMaximum) {
  const Interval result =
      get_final_interval(analyze_scalar_flow("sin(0.000001*x + [0.5, 2.5])", 0));
  EXPECT_GE(result.get_upper(), 0.999);
}

// Generators that are half a period apart are parallel, but depend differently on the frequency.
TEST(InputTightness, OscillatorWithAnUncertainFrequencyStaysTightWithShortSteps) {
  const Interval result = get_final_interval(
      analyze_text(make_continuous_model("x, y, z", "time 20  fixed steps 0.01",
                                         "x' = 2*y*z - 0.05*x*z  y' = -2*x*z - 0.05*y*z + [-1, 1]",
                                         "x = 0  y = 0  z in [0.99, 1.01]")));
  // The resonant input gives the integral of |exp(-0.05·t)·sin(2·t)| up to 20.
  EXPECT_TRUE(result.contains(Interval(-8, 8)));
  EXPECT_LT(result.get_upper(), 12);
}

TEST(InputTightness, GrowingModeDoesNotWidenTheOthersOfALargeSystem) {
  std::string variables = "x0";
  std::string equations = "x0' = x0";
  std::string initial = "x0 in [1, 2]";
  for (int i = 1; i < 64; ++i) {
    variables += fmt::format(", x{}", i);
    equations += fmt::format("  x{0}' = -x{0}", i);
    initial += fmt::format("  x{} = 1", i);
  }
  const Interval result = get_final_interval(
      analyze_text(make_continuous_model(variables, "time 50", equations, initial)), 1);
  EXPECT_TRUE(result.contains(std::exp(-50)));
  EXPECT_LT(result.get_width(), 1e-6);
}

}  // namespace
}  // namespace reachflow::testing
