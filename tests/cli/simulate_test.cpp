// `reachflow simulate`: accuracy at any scale, how runs end, and replay.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <ranges>

#include "tests/support/analysis.h"
#include "tests/support/command.h"

namespace reachflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

struct SimulatedRow {
  std::string mode;
  double time = 0;
  std::vector<double> state;
};

/// The rows of each run, by its number.
std::map<int, std::vector<SimulatedRow>> simulate_model(const std::string& model,
                                                        const std::string& options) {
  const CommandResult outcome =
      TemporaryWorkspace().run_command("reachflow simulate " + options, model);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
  const std::vector<std::string> lines = split_text(outcome.out, "\n");
  std::map<int, std::vector<SimulatedRow>> runs;
  for (const std::string& line : lines | std::views::drop(1)) {
    const std::vector<std::string> fields = split_text(line, ",");
    EXPECT_EQ(fields.size(), split_text(lines.front(), ",").size()) << line;
    SimulatedRow& row = runs[std::stoi(fields.at(0))].emplace_back();
    row.mode = fields.at(1);
    row.time = std::stod(fields.at(2));
    for (const std::string& field : fields | std::views::drop(3))
      row.state.push_back(std::stod(field));
  }
  return runs;
}

TEST(SimulatedRuns, HaveTheSameRelativeErrorAtAnyAmplitude) {
  for (const double amplitude : {1.0, 1e-20, 1e-200}) {
    const auto runs = simulate_model(
        make_continuous_model("x, y, c", "time 1", "x' = 1000*y  y' = -1000*x  c' = 1",
                              fmt::format("x = {}  y = 0  c = 0", amplitude)),
        "--runs 1");
    ASSERT_EQ(runs.at(1).back().time, 1);
    for (const SimulatedRow& row : runs.at(1))
      ASSERT_NEAR(row.state[0] / amplitude, std::cos(1000 * row.time), 1e-6) << amplitude;
  }
}

TEST(SimulatedRuns, TakeNoShortStepsForAComponentThatIsRoundingNoise) {
  const auto runs =
      simulate_model(make_continuous_model("x, y, e", "time 1", "x' = -x  y' = -y  e' = 3*x - y",
                                           "x = 0.1  y = 0.3  e = 0"),
                     "--runs 1");
  EXPECT_EQ(runs.at(1).back().time, 1);
  EXPECT_LT(runs.at(1).size(), 250U);
}

/// A ball that falls from `height` and first bounces at time 1.
std::string make_ball_model(double height) {
  return fmt::format(R"(hybrid reachability {{
    state var x, v  setting {{ time 1.5  max jumps 5 }}
    modes {{ fall {{ ode {{ x' = v  v' = -2*{0} }} inv {{ x >= 0 }} }} }}
    jumps {{ fall -> fall  guard {{ x = 0  v <= 0 }}  reset {{ v' := -v/2 }} }}
    init {{ fall {{ x = {0}  v = 0 }} }} }})",
                     height);
}

TEST(SimulatedRuns, LocateEventsAtAnyScale) {
  for (const double height : {1e-20, 1.0, 3e9}) {
    for (const auto& [number, rows] : simulate_model(make_ball_model(height), "--runs 3")) {
      EXPECT_NEAR(rows.back().time, 1.5, 1e-9) << height;
      EXPECT_NEAR(rows.back().state[0] / height, 0.25, 1e-8) << height;
    }
  }
}

TEST(SimulatedRuns, YieldACounterexampleAtASmallScale) {
  EXPECT_EQ(TemporaryWorkspace()
                .run_command("reachflow verify --timeout 20",
                             make_ball_model(1e-20) + "unsafe { x >= 0.2e-20  v >= 0.1e-20 }")
                .status,
            10);
}

TEST(SimulatedRuns, DoNotChatterAtTwoWayGuards) {
  const std::string pendulum = R"(hybrid reachability {
    state var th, w, n  setting { time 5  max jumps 10 }
    modes {
      lin { ode { th' = w  w' = 9.81*sin(th) - 20*th - 6*w }  inv { 20*th + 6*w <= 8 } }
      sat { ode { th' = w  w' = 9.81*sin(th) - 8 }  inv { 20*th + 6*w >= 8 } }
    }
    jumps { lin -> sat  guard { GUARD }  reset { RESET }  sat -> lin  guard { GUARD }  reset { RESET } }
    init { sat { th in [0.4, 0.5]  w in [0.1, 0.8]  n = 0 } } })";
  for (const char* const guard : {"20*th + 6*w = 8", ""}) {
    for (const char* const reset : {"", "n' := n + 1"}) {
      const auto runs =
          simulate_model(replace_all_occurrences(replace_all_occurrences(pendulum, "GUARD", guard),
                                                 "RESET", reset),
                         "--runs 20");
      ASSERT_EQ(runs.size(), 20U);
      for (const auto& [number, rows] : runs) {
        EXPECT_EQ(rows.back().mode, "lin") << guard << reset;
        EXPECT_NEAR(rows.back().time, 5, 1e-9);
      }
    }
  }
}

TEST(SimulatedRuns, ReportTheCauseOfEarlyTermination) {
  const std::string counter = R"(hybrid reachability {
    state var c  setting { time 10  max jumps 1 }
    modes { count { ode { c' = 1 }  inv { c <= 1 } } }
    jumps { count -> count  guard { c = 1 }  reset { c' := 0 } }
    init { count { c = 0 } } })";
  const auto expect_end = [](const std::string& model, const std::string& cause, double time) {
    const SimulatedRow last = simulate_model(model, "--runs 1").at(1).back();
    EXPECT_EQ(last.mode, "(ended: " + cause + ")");
    EXPECT_NEAR(last.time, time, 1e-6) << cause;
  };
  expect_end(counter, "jump bound reached", 2);
  expect_end(replace_all_occurrences(counter, "c = 1", "c = 3"),
             "time cannot pass and no jump is enabled", 1);
  expect_end(replace_all_occurrences(counter, "time 10", "time 10  local time 0.5"),
             "local time bound reached", 0.5);
  expect_end(replace_all_occurrences(replace_all_occurrences(counter, "jumps 1", "jumps 1000000"),
                                     "c' := 0", "c' := 1"),
             "jump limit of the simulator reached", 1);
  expect_end(make_continuous_model("x", "time 2", "x' = x^2", "x = 1"),
             "the solution diverges or is undefined", 1);

  const TemporaryWorkspace workspace;
  EXPECT_THAT(workspace.run_command("reachflow simulate --runs 3 --image a.svg", counter).out,
              HasSubstr("3 of 3 runs ended early: jump bound reached"));
  EXPECT_THAT(workspace.read_text("a.svg"), HasSubstr(">ended early<"));
}

class CounterexampleReplay : public ::testing::Test {
 protected:
  /// The state converges to 1 for every k, so only the trajectory distinguishes the runs.
  CounterexampleReplay() {
    workspace_.write_file(
        "m.model",
        replace_all_occurrences(
            make_continuous_model("x, c", "time 30", "x' = k*(1 - x)  c' = 1", "x = 0  c = 0"),
            "setting", "par { k = 1 } setting") +
            "unsafe { c >= 29 }");
    workspace_.write_file("start.init", "init { x = 0.5  c = 0 }");
  }

  void save_run(const std::string& options, const std::string& filter = "cat") const {
    workspace_.run_command(
        fmt::format("reachflow verify m.model --json {} | {} >run.json", options, filter));
  }
  CommandResult replay_run(const std::string& options) const {
    return workspace_.run_command("reachflow simulate m.model --replay run.json " + options);
  }

 private:
  TemporaryWorkspace workspace_;
};

TEST_F(CounterexampleReplay, IsRejectedWithDifferentParameters) {
  save_run("--par k=2");
  EXPECT_EQ(replay_run("--par k=2").status, 0);
  const CommandResult rejection = replay_run("");
  EXPECT_EQ(rejection.status, 2);
  EXPECT_EQ(rejection.out, "");
  EXPECT_THAT(rejection.err, HasSubstr("--par"));
}

TEST_F(CounterexampleReplay, NeedsNeitherTheInitialSetNorTheUnsafeSet) {
  const std::string options = "--init start.init --unsafe 'c >= 20'";
  save_run(options);
  EXPECT_THAT(replay_run("").out, AllOf(HasSubstr("\n1,,0,0.5,0\n"), replay_run(options).out));
}

TEST_F(CounterexampleReplay, ChecksTheFinalStateOfAFileWithNoFingerprint) {
  save_run("--par k=0.1", "jq 'del(.counterexample.dynamics)'");
  EXPECT_EQ(replay_run("--par k=0.1").status, 0);
  const CommandResult rejection = replay_run("");
  EXPECT_EQ(rejection.status, 2);
  EXPECT_EQ(rejection.out, "");
  EXPECT_THAT(rejection.err, HasSubstr("the saved run ends with x = 0.9"));
}

}  // namespace
}  // namespace reachflow::testing
