#include <gmock/gmock.h>

#include "tests/support/analysis.h"

namespace reachflow::testing {
namespace {

TEST(IntersectionCheck, WitnessLiesInUnsafeSet) {
  const std::string model =
      make_continuous_model("x, y", "time 1", "x' = y", "x in [0, 1]  y in [1, 2]");
  const Report report = analyze_text(model + "unsafe { exp(x) >= exp(2.99) }").report;
  ASSERT_EQ(report.verdict, Verdict::Unsafe);
  const Counterexample& run = report.counterexample.value();
  EXPECT_TRUE(Interval(2.99, 3).contains(run.state[0].second));
  EXPECT_EQ(analyze_text(model + "unsafe { exp(x) >= exp(3.01) }").report.verdict, Verdict::Safe);
}

TEST(IntersectionCheck, BoundaryOfStrictConstraintIsNotUnsafe) {
  EXPECT_NE(analyze_text(make_continuous_model("x", "time 1", "x' = 0", "x in [0, 1]") +
                         "unsafe { x > 1 }")
                .report.verdict,
            Verdict::Unsafe);
  EXPECT_NE(analyze_text(make_continuous_model("x", "time 1", "x' = 0", "0 <= x < 1") +
                         "unsafe { x >= 1 }")
                .report.verdict,
            Verdict::Unsafe);
}

TEST(IntersectionCheck, UsesInitialSetConstraints) {
  const auto compute_verdict = [](const std::string& initial, const std::string& unsafe) {
    return analyze_text(make_continuous_model("x, y", "time 1", "x' = -x  y' = -y", initial) +
                        "unsafe { " + unsafe + " }")
        .report.verdict;
  };
  EXPECT_EQ(compute_verdict("x^2 + y^2 <= 1", "x + y >= 1.6"), Verdict::Safe);
  EXPECT_EQ(compute_verdict("x^2 + y^2 <= 1", "x + y >= 1"), Verdict::Unsafe);
  EXPECT_EQ(compute_verdict("x + y in [-1, 1]  x - y in [-1, 1]", "x + 0.9*y >= 1.01"),
            Verdict::Safe);
  EXPECT_NE(compute_verdict("x + y in [-1, 1]  x - y in [-1, 1]", "x >= 0.999"), Verdict::Safe);
}

}  // namespace
}  // namespace reachflow::testing
