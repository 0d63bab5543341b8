#include <gmock/gmock.h>

#include "tests/support/oracle.h"

namespace reachflow::testing {
namespace {

TEST(PoincareMap, StaysTightOverManyJumps) {
  EXPECT_LT(compute_final_width_ratio(
                analyze_text(read_file("models/bouncing_ball.model"), {"time 8.3"})),
            1.02);
  EXPECT_LT(compute_final_width_ratio(analyze_text(read_file("models/neuron.model")), 20), 1.1);
  EXPECT_LT(compute_final_width_ratio(
                analyze_text(read_file("models/sampled_controller.model"), {"time 4.95"}), 40),
            1.3);
}

TEST(PoincareMap, SupportsNonlinearGuardsAndResets) {
  const RecordedAnalysis billiard = analyze_text(
      make_hybrid_model("x, y, u, v", "fixed steps 0.1 time 7 max jumps 10",
                        "disc { poly ode { x' = u  y' = v } inv { x^2 + y^2 <= 1 } }",
                        "disc -> disc guard { x^2 + y^2 = 1  x*u + y*v >= 0 } reset { u' := u - "
                        "2*(x*u + y*v)*x  v' := v - 2*(x*u + y*v)*y }",
                        "disc { x in [0.3, 0.32]  y = 0  u in [0.1, 0.11]  v = 1 }"));
  EXPECT_EQ(get_max_jump_count(billiard), 4);
  EXPECT_EQ(find_uncovered_sample(billiard), "");
  EXPECT_LT(compute_final_width_ratio(billiard), 1.05);
}

TEST(PoincareMap, ClockGuardAddsOnlyRoundingError) {
  const RecordedAnalysis analysis = analyze_text(make_hybrid_model(
      "x, c", "fixed steps 0.07 fixed orders 12 time 99.95 max jumps 2000",
      "m { poly ode { x' = -x  c' = 1 } inv { c <= 0.1 } }",
      "m -> m guard { c >= 0.1 } reset { x' := x*exp(0.1)  c' := 0 }", "m { x in [1, 2]  c = 0 }"));
  const Interval x = analysis.report.final.value_or(Box(1)).front();
  EXPECT_EQ(get_max_jump_count(analysis), 999);
  EXPECT_NEAR(x.get_lower(), std::exp(-0.05), 1e-7);
  EXPECT_NEAR(x.get_upper(), 2 * std::exp(-0.05), 1e-7);
}

TEST(PoincareMap, GuardConstrainsInputGeneratorsAfterJump) {
  const RecordedAnalysis analysis = analyze_text(
      make_hybrid_model("x, c", "time 6 max jumps 12",
                        "up { ode { x' = 1 + [-0.5, 0.5]  c' = 1 } inv { c <= 0.5 } } "
                        "down { ode { x' = -1 + [-0.5, 0.5]  c' = 1 } inv { c <= 0.5 } }",
                        "up -> up guard { c = 0.5  x <= 1 } reset { c' := 0 } "
                        "up -> down guard { c = 0.5  x >= 1 } reset { c' := 0 } "
                        "down -> down guard { c = 0.5  x >= 0 } reset { c' := 0 } "
                        "down -> up guard { c = 0.5  x <= 0 } reset { c' := 0 }",
                        "up { x in [0, 0.1]  c = 0 }") +
      "unsafe { { x <= -0.8 } { x >= 1.8 } }");
  EXPECT_EQ(find_uncovered_sample(analysis, 30), "");
  // A run overshoots by at most one period at the maximum rate.
  EXPECT_EQ(analysis.report.verdict, Verdict::Safe);
  EXPECT_TRUE(Interval(-0.76, 1.76).contains(analysis.report.final->at(0)));
}

TEST(PoincareMap, EnclosesTangentialCrossing) {
  const RecordedAnalysis analysis =
      analyze_text(make_hybrid_model("x, y", "fixed steps 0.02 time 2.5 max jumps 1",
                                     "air { poly ode { x' = y  y' = -1 } inv { x <= 1 } }",
                                     "air -> air guard { x = 1  y >= 0 } reset { y' := -0.75*y }",
                                     "air { x in [0, 0.1]  y in [1.35, 1.4] }"));
  EXPECT_EQ(find_uncovered_sample(analysis, 30), "");
  EXPECT_LT(compute_final_width_ratio(analysis), 1.3);
}

}  // namespace
}  // namespace reachflow::testing
