#include <gmock/gmock.h>

#include "tests/support/oracle.h"

namespace reachflow::testing {
namespace {

TEST(PassedList, BidirectionalGuardsDoNotMultiplyNodes) {
  const RecordedAnalysis analysis = analyze_text(make_hybrid_model(
      "x, y", "fixed steps 0.05 time 19 max jumps 1000000",
      "soft { poly ode { x' = y  y' = -x - 0.1*y } inv { x <= 0.1 } }  hard { poly "
      "ode { x' = y  y' = -4*x - 0.1*y } inv { x >= 0.1 } }",
      "soft -> hard guard { x = 0.1 }  hard -> soft guard { x = 0.1 }",
      "soft { x in [-1.1, -1]  y in [0, 0.1] }"));
  EXPECT_LE(get_max_jump_count(analysis), 9);
  EXPECT_LT(analysis.segments.size(), 450);
  EXPECT_EQ(find_uncovered_sample(analysis), "");
}

TEST(PassedList, TangencyToBidirectionalGuardTerminates) {
  const std::string flow = "ode { x' = 0.065 - 0.17*(x - y)  y' = 0.17*x - 0.21*y }";
  const RecordedAnalysis analysis = analyze_text(make_hybrid_model(
      "x, y", "time 5 fixed steps 0.05 max jumps 400",
      "above { " + flow + " inv { y >= 0.2 } } below { " + flow + " inv { y <= 0.2 } }",
      "above -> below guard { y <= 0.2 } below -> above guard { y >= 0.2 }",
      "above { x in [0.2, 0.25]  y in [0.2, 0.25] }"));
  EXPECT_LT(get_max_jump_count(analysis), 60);
  EXPECT_EQ(find_uncovered_sample(analysis, 30), "");
}

TEST(PassedList, ZeroTimeCycleTerminates) {
  const std::string flow = "{ poly ode { x' = -x  c' = 1 } inv { c <= 0 } }";
  const RecordedAnalysis analysis = analyze_text(make_hybrid_model(
      "x, c", "time 1 max jumps 1000000", "a " + flow + " b " + flow + " d " + flow,
      "a -> b guard { c = 0 }  b -> d guard { c = 0 }  d -> a guard { c = 0 }",
      "a { x in [1, 2]  c = 0 }"));
  EXPECT_FALSE(analysis.report.cut_by_jump_bound);
  EXPECT_LT(analysis.segments.size(), 10);
}

TEST(PassedList, DropsSubsumedSets) {
  const RecordedAnalysis analysis = analyze_text(
      make_hybrid_model("x", "fixed steps 0.25 time 1 max jumps 1000000",
                        "m { poly ode { x' = 0 } }", "m -> m reset { x' := 0.5*x + [0, 0.5] }",
                        "m { x in [0, 1] }") +
      "unsafe { x >= 1.1 }");
  EXPECT_EQ(analysis.report.verdict, Verdict::Safe);
  EXPECT_FALSE(analysis.report.cut_by_jump_bound);
  EXPECT_LT(get_max_jump_count(analysis), 6);
  EXPECT_EQ(find_uncovered_sample(analysis), "");
}

TEST(PassedList, ClustersSetsAboveLimit) {
  const RecordedAnalysis analysis = analyze_text(make_hybrid_model(
      "x, c", "fixed steps 0.5 time 40 max jumps 40",
      "m { poly ode { x' = -0.1*x  c' = 1 } inv { c <= 1 } }",
      "m -> m guard { c = 1 } reset { x' := x + 1  c' := 0 }  m -> m guard { c = 1 "
      "} reset { x' := x - 0.7  c' := 0 }",
      "m { x = 0  c = 0 }"));
  EXPECT_LT(analysis.segments.size(), 40 * 16 * 4);
  EXPECT_EQ(find_uncovered_sample(analysis), "");
  EXPECT_LT(analysis.report.final.value_or(Box(1, 99)).front().get_upper(), 10.4);
}

TEST(ZenoRuns, BouncingBallIsEnclosedPastZenoTime) {
  const RecordedAnalysis analysis =
      analyze_text(read_file("models/bouncing_ball.model"), {"time 12", "max jumps 300"});
  EXPECT_EQ(analysis.report.verdict, Verdict::Safe);
  EXPECT_EQ(find_uncovered_sample(analysis, 3), "");
}

}  // namespace
}  // namespace reachflow::testing
