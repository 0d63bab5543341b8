#include <gmock/gmock.h>

#include "tests/support/oracle.h"
#include "tests/support/random_automaton.h"
#include "tests/support/random_models.h"

namespace reachflow::testing {
namespace {

TEST(RandomAutomata, FlowpipesEncloseSimulatedRuns) {
  const int model_count = get_random_model_count(80);
  int jumping_model_count = 0;
  for (int seed = 0; seed < model_count; ++seed) {
    const std::string text = make_random_automaton(seed);
    const RecordedAnalysis analysis = analyze_text(text);
    EXPECT_EQ(analysis.report.completed, true) << text << analysis.report.reason;
    if (analysis.segments.empty() || analysis.report.completed != true) continue;
    jumping_model_count += get_max_jump_count(analysis) > 0 ? 1 : 0;
    EXPECT_THAT(find_uncovered_sample(analysis, 10),
                ::testing::AnyOf("", "no run could be simulated"))
        << seed << '\n'
        << text;
  }
  EXPECT_GT(jumping_model_count, model_count / 3);
}

TEST(Exploration, ResultIsIndependentOfThreadCount) {
  std::vector<std::string> texts{
      read_file("models/sampled_controller.model"),
      make_continuous_model("x, y", "time 5 fixed steps 0.05 fixed orders 3",
                            "x' = y  y' = (1 - x^2)*y - x", "x in [0.5, 2]  y in [1, 2.5]")};
  for (int seed = 0; seed < 10; ++seed) texts.push_back(make_random_automaton(seed));
  for (const std::string& text : texts) {
    const RecordedAnalysis sequential = analyze_text(text, {}, 1);
    const RecordedAnalysis parallel = analyze_text(text, {}, 3);
    EXPECT_TRUE(sequential.segments == parallel.segments) << text;
    EXPECT_EQ(sequential.report.final, parallel.report.final);
  }
}

/// Runs near the diagonal x = y jump at any time to a mode with zero dynamics.
RecordedAnalysis analyze_diagonal_model(const std::string& aggregation) {
  return analyze_text(R"(hybrid reachability {
    state var x, y
    setting { fixed steps 0.1  time 1  max jumps 1 }
    modes { moving { poly ode { x' = 1  y' = 1 + 0.01*x^2 } }  resting { poly ode { x' = 0  y' = 0 } } }
    jumps { moving -> resting guard { x^2 >= 0.01 } )" +
                      aggregation + R"( }
    init { moving { x in [0, 0.01]  y in [0, 0] } }
  } unsafe { resting { x - y >= 0.2 } })");
}

TEST(Aggregation, ParallelotopePreservesLinearDependence) {
  for (const char* const aggregation :
       {"parallelotope aggregation { }", "parallelotope aggregation { [x: 1, y: -1] }"}) {
    EXPECT_EQ(analyze_diagonal_model(aggregation).report.verdict, Verdict::Safe);
    EXPECT_EQ(find_uncovered_sample(analyze_diagonal_model(aggregation)), "");
  }
  EXPECT_EQ(find_uncovered_sample(analyze_diagonal_model("interval aggregation")), "");
}

TEST(Exploration, ReportsWhetherJumpBoundIsReached) {
  const std::string ball = read_file("models/bouncing_ball.model");
  EXPECT_TRUE(analyze_text(ball, {"max jumps 1"}).report.cut_by_jump_bound);
  EXPECT_FALSE(analyze_text(ball, {"max jumps 1", "time 2"}).report.cut_by_jump_bound);
  EXPECT_FALSE(analyze_text(ball, {"max jumps 1"}).report.final);
}

TEST(Exploration, ResetsLtvClockAtModeEntry) {
  const RecordedAnalysis analysis = analyze_text(R"(hybrid reachability {
    state var x, c
    setting { time 2  max jumps 1 }
    modes { m { ltv ode { x' = (2*t)  c' = (1) } inv { c <= 1 } } }
    jumps { m -> m guard { c >= 1 } reset { c' := 0 } }
    init { m { x = 0  c = 0 } }
  })");
  EXPECT_NEAR(analysis.report.final.value_or(Box(1)).front().get_upper(), 2, 1e-9);
}

}  // namespace
}  // namespace reachflow::testing
