#include <gmock/gmock.h>

#include "tests/support/command.h"
#include "tests/support/example_models.h"

namespace reachflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::string get_verdict(const TemporaryWorkspace& workspace, const std::string& command,
                        const std::string& input = "") {
  const CommandResult outcome = workspace.run_command(command + " --json", input);
  return outcome.status == 0 ? split_text(outcome.out, "\"").at(3) : outcome.err;
}

/// Expects that each bound in the CSV text `reread` is within `tolerance` of that in `run`.
void expect_same_bounds(const std::string& run, const std::string& reread, double tolerance) {
  const std::vector<std::string> before = split_text(run, "\n");
  const std::vector<std::string> after = split_text(reread, "\n");
  ASSERT_EQ(before.size(), after.size());
  for (std::size_t row = 1; row < before.size(); ++row) {
    const std::vector<std::string> a = split_text(before[row], ",");
    const std::vector<std::string> b = split_text(after[row], ",");
    EXPECT_EQ(a[0] + a[1], b[0] + b[1]);
    for (std::size_t i = 2; i < a.size(); ++i)
      EXPECT_NEAR(std::stod(a[i]), std::stod(b.at(i)), tolerance) << before[row];
  }
}

TEST(SavedFlow, ReproducesSegmentBounds) {
  for (const auto& [model, tolerance] :
       {std::pair(make_oscillator_model(), 1e-4), std::pair(make_tank_model(), 0.06)}) {
    const TemporaryWorkspace workspace;
    workspace.run_command("reachflow --bounds run.csv", model);
    const std::string saved = workspace.read_text("outputs/out.flow");
    ASSERT_EQ(workspace.run_command("reachflow --bounds reread.csv < outputs/out.flow").status, 0);
    expect_same_bounds(workspace.read_text("run.csv"), workspace.read_text("reread.csv"),
                       tolerance);
    EXPECT_EQ(workspace.read_text("outputs/out.flow"), saved);
  }
}

TEST(SavedFlow, PreservesVerdictAndAcceptsNewUnsafeSet) {
  const TemporaryWorkspace workspace;
  EXPECT_EQ(
      get_verdict(workspace, "reachflow",
                  make_oscillator_model() + "unsafe { y >= 3e-3 } unsafe { 1/3 - x >= sin(0) }"),
      "SAFE");
  EXPECT_EQ(get_verdict(workspace, "reachflow outputs/out.flow"), "SAFE");
  EXPECT_EQ(get_verdict(workspace, "reachflow outputs/out.flow --unsafe 'x <= 0.55'"), "UNSAFE");
  EXPECT_EQ(get_verdict(workspace, "sed 's/y >= 0.003/y >= -0.5/' outputs/out.flow | reachflow"),
            "UNSAFE");
  EXPECT_THAT(
      workspace
          .run_command(
              "sed 's/gnuplot interval x , y/matlab grid 3 t, y/' outputs/out.flow | reachflow")
          .out,
      AllOf(HasSubstr("Result of safety verification: SAFE"), HasSubstr("Wrote outputs/out.m")));
  EXPECT_THAT(get_verdict(workspace, "reachflow outputs/out.flow --set 'time 9'"),
              HasSubstr("run the model"));
}

TEST(SavedFlow, HasNoWitnessAfterJump) {
  const TemporaryWorkspace workspace;
  workspace.run_command("reachflow", make_tank_model());
  EXPECT_EQ(get_verdict(workspace, "reachflow outputs/out.flow --unsafe 'fill { h <= 0.5 }'"),
            "UNSAFE");
  EXPECT_EQ(get_verdict(workspace, "reachflow outputs/out.flow --unsafe 'drain { }'"), "UNKNOWN");
  EXPECT_EQ(get_verdict(workspace, "reachflow outputs/out.flow --unsafe 'h >= 1.001'"), "SAFE");
}

TEST(SavedFlow, PreservesIncompleteStatus) {
  const TemporaryWorkspace workspace;
  workspace.run_command(
      "reachflow",
      "continuous reachability { state var x setting { time 2 } poly ode { x' = x^2 } init { "
      "x = 1 } } unsafe { x <= -1e30 }");
  EXPECT_THAT(workspace.run_command("reachflow outputs/out.flow").out,
              AllOf(HasSubstr("Computation not completed"), Not(HasSubstr("SAFE"))));
  EXPECT_EQ(get_verdict(workspace, "grep -v '^#' outputs/out.flow | reachflow"), "UNKNOWN");
}

TEST(SavedFlow, DetectsTruncationAndPreservesOutputFiles) {
  const TemporaryWorkspace workspace;
  workspace.run_command("reachflow", make_oscillator_model() + "unsafe { x >= 9 }");
  const std::string saved = workspace.read_text("outputs/out.flow");
  const std::string plot = workspace.read_text("outputs/out.plt");
  EXPECT_EQ(workspace.run_command("reachflow", saved.substr(0, saved.size() - 100)).status, 2);
  EXPECT_EQ(workspace.read_text("outputs/out.plt"), plot);
  EXPECT_EQ(get_verdict(workspace, "reachflow", saved.substr(0, saved.rfind("{\nx = ")) + "}"),
            "UNKNOWN");
  EXPECT_THAT(get_verdict(workspace, "sed 's/format 1/format 99/' outputs/out.flow | reachflow"),
              HasSubstr("newer version"));
}

TEST(FlowstarFile, RequiresCompletedAnnotationForSafe) {
  const std::string text = R"(state var x
gnuplot interval x , x
order 3
cutoff 1.000000e-12
output demo
unsafe set { (-1.000000) * x <= -2.000000 }
continuous flowpipes { tm var local_var_1
{ x = [1.0e0 , 1.0e0] + [1.0e-1 , 1.0e-1] * local_var_1 + [1.0e0 , 1.0e0] * local_t + [-0 , 1.0e-6]
  local_t in [0 , 5.0e-1]  local_var_1 in [-1.0e0 , 0] } }
)";
  const TemporaryWorkspace workspace;
  EXPECT_EQ(get_verdict(workspace, "reachflow", text), "UNKNOWN");
  EXPECT_EQ(get_verdict(workspace, "reachflow --unsafe 'x >= 1.51'", text + "#: completed"),
            "SAFE");
  EXPECT_EQ(get_verdict(workspace, "reachflow --unsafe 'x >= 1.39'", text), "UNSAFE");
}

TEST(FlowstarFile, ComposesLinearFlowpipesWithEachInitialSet) {
  const TemporaryWorkspace workspace;
  workspace.run_command("reachflow --bounds b.csv", R"(state var x
gnuplot interval x , x  step 0.500000  order 3  cutoff 1e-12  output demo  time-inv { p }
init { tm var local_var_1
  { x = [1 , 1] * local_var_1 + [0 , 0]  local_t in [0 , 0]  local_var_1 in [-1 , 1] }
  { x = [5 , 5] + [0 , 0]  local_t in [0 , 0]  local_var_1 in [-1 , 1] } }
linear continuous flowpipes { tm var x0,p
  { x = [2 , 2] * x0 + [1 , 1] * local_t * p + [0 , 0] } })");
  const std::string header = "mode,jumps,start,end,x_lo,x_hi\n";
  expect_same_bounds(header + ",0,0,0.5,-2.5,2.5\n,0,0,0.5,9.5,10.5\n",
                     workspace.read_text("b.csv"), 1e-5);
}

TEST(FlowstarFile, DerivesEntryTimesFromComputationPaths) {
  const TemporaryWorkspace workspace;
  workspace.run_command("reachflow --bounds run.csv", make_tank_model());
  ASSERT_EQ(
      workspace.run_command("grep -v '^#' outputs/out.flow | reachflow --bounds reread.csv").status,
      0);
  expect_same_bounds(workspace.read_text("run.csv"), workspace.read_text("reread.csv"), 0.06);
}

TEST(SavedFlow, OmitsLastMapOfStoppedAnalysis) {
  // x = t was proved up to t = 1.25, and the map of that last quarter step is invalid afterwards.
  const std::string file =
      "state var x\ngnuplot interval t , x\nstep 1\norder 2\noutput out\n"
      "#: reachflow-format 1\n#: stopped out of time at t = 1.25\n#: horizon 5\n#: segments 2\n"
      "time-inv { } init { tm var local_var_1 { x = [0,0] + [0,0]  local_t in [0,0]  local_var_1 "
      "in "
      "[-1,1] } } linear continuous flowpipes { tm var x0 { x = [1,1] * local_t + [0,0] } "
      "{ x = [1,1] + [1,1] * local_t + [100,100] * local_t^9 + [-0.001,0.001] } }";
  const TemporaryWorkspace workspace;
  EXPECT_EQ(get_verdict(workspace, "reachflow --unsafe 'x >= 10'", file), "UNKNOWN");
  EXPECT_EQ(get_verdict(workspace, "reachflow --unsafe 'x >= 0.5'", file), "UNSAFE");
}

TEST(SavedFlow, AssumesJumpBoundReachedWithoutAnnotation) {
  const TemporaryWorkspace workspace;
  workspace.run_command("reachflow", make_tank_model());
  const std::string command =
      "(grep -v '^#:' outputs/out.flow; echo '#: completed') | reachflow --unsafe 'h >= 100'";
  EXPECT_THAT(workspace.run_command(command + " --json").out,
              AllOf(HasSubstr(R"("verdict":"SAFE")"), HasSubstr(R"("jump_bound_reached":true)")));
  EXPECT_THAT(workspace.run_command(command).out, Not(HasSubstr("any number of jumps")));
}

}  // namespace
}  // namespace reachflow::testing
