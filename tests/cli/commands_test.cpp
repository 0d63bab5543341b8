#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/command.h"
#include "tests/support/example_models.h"

namespace reachflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::StartsWith;

TEST(JsonReport, IsTheOnlyOutput) {
  const CommandResult outcome = TemporaryWorkspace().run_command(
      "reachflow --json", make_oscillator_model("output out", "on"));
  EXPECT_THAT(
      outcome.out,
      MatchesRegex(
          R"(\{"verdict":null,"completed":true,"reason":null,"segments":4,"analysis_seconds":[0-9.e-]+,)"
          R"("final":\{"x":\[0\.54[0-9]*,0\.59[0-9]*\],"y":[^}]*\},"counterexample":null,"notes":\[\].*\}.)"));
}

TEST(CommandLine, OptionsOverrideTheModel) {
  const TemporaryWorkspace workspace;
  workspace.write_file(
      "decay.model",
      "continuous reachability { state var x par { k = 1 } setting { time 1 } poly ode { x' "
      "= -k*x } init { x = 1 } }");
  EXPECT_THAT(
      workspace.run_command("reachflow decay.model --json --set 'time 2' --par k=2 --out results")
          .out,
      HasSubstr(R"("x":[0.0183156)"));
  EXPECT_THAT(workspace.list_files(), Contains("results/outputs/decay.plt"));
  EXPECT_THAT(
      workspace.run_command("reachflow --par 'k=[1,2]' --unsafe 'x <= 0.14' decay.model").out,
      HasSubstr(": UNSAFE"));
  EXPECT_THAT(workspace.run_command("reachflow --auto --set 'fixed steps 1' decay.model").out,
              HasSubstr("100 flowpipe"));
  EXPECT_THAT(workspace.run_command("reachflow check decay.model").out, HasSubstr("1 variable: x"));
}

TEST(VerifyCommand, ExitStatusEncodesTheVerdict) {
  const TemporaryWorkspace workspace;
  workspace.write_file("tank.model", make_tank_model());
  EXPECT_EQ(workspace.run_command("reachflow verify tank.model --unsafe 'h >= 1.01'").status, 0);
  EXPECT_EQ(workspace.run_command("reachflow verify tank.model --unsafe 'h >= 0.99'").status, 10);
  EXPECT_EQ(workspace.run_command("reachflow verify tank.model --unsafe 'h >= 1.01' --timeout 1e-9")
                .status,
            20);
  const CommandResult without_property = workspace.run_command("reachflow verify tank.model");
  EXPECT_EQ(without_property.status, 2);
  EXPECT_THAT(without_property.err, HasSubstr("unsafe"));
}

TEST(VerifyCommand, WritesAReplayableCounterexample) {
  const TemporaryWorkspace workspace;
  workspace.write_file("tank.model", make_tank_model() + "unsafe { drain { h <= 0.85 } }");
  EXPECT_THAT(workspace.run_command("reachflow verify tank.model").out,
              AllOf(HasSubstr("A run starts with h = 0.4"), HasSubstr("from fill to drain")));
  workspace.write_file("report.json",
                       workspace.run_command("reachflow verify tank.model --json").out);
  EXPECT_THAT(workspace.read_text("report.json"),
              HasSubstr(R"("jump":{"number":1,"target":"drain")"));
  for (const std::string saved : {"counterexamples/out.counterexample", "report.json"}) {
    const CommandResult replay =
        workspace.run_command("reachflow simulate tank.model --replay " + saved + " | tail -1");
    const std::vector<std::string> last = split_text(replay.out, ",");
    ASSERT_EQ(last.size(), 5U) << replay.err;
    EXPECT_EQ(last[1], "drain");
    EXPECT_LE(std::stod(last[3]), 0.85);
  }
  workspace.write_file("broken.json", R"({"legs": 3})");
  EXPECT_EQ(workspace.run_command("reachflow simulate tank.model --replay broken.json").status, 2);
}

TEST(SimulateCommand, MatchesTheExactSolutionAndIsReproducibleBySeed) {
  const TemporaryWorkspace workspace;
  workspace.write_file(
      "decay.model",
      "continuous reachability { state var x setting { time 1 } poly ode { x' = -x } "
      "init { x in [1, 2] } }");
  const std::string runs =
      workspace.run_command("reachflow simulate decay.model --runs 1 --seed 5").out;
  EXPECT_EQ(runs, workspace.run_command("reachflow simulate decay.model --runs 1 --seed 5").out);
  EXPECT_NE(workspace.run_command("reachflow simulate decay.model --runs 9 --seed 5").out,
            workspace.run_command("reachflow simulate decay.model --runs 9 --seed 6").out);
  const std::vector<std::string> lines = split_text(runs, "\n");
  ASSERT_GT(lines.size(), 10U);
  EXPECT_EQ(lines[0], "run,mode,time,x");
  const double start = std::stod(split_text(lines[1], ",")[3]);
  for (std::size_t i = 1; i < lines.size() && !lines[i].empty(); ++i) {
    const std::vector<std::string> row = split_text(lines[i], ",");
    EXPECT_NEAR(std::stod(row[3]), start * std::exp(-std::stod(row[2])), 1e-8);
  }
}

TEST(CommandLine, InvalidOptionsExitWithStatusTwo) {
  for (const char* const options : {"--nonsense", "--timeout nan", "--threads 0", "--par q=1",
                                    "--set 'time'", "--image a.gif", "missing.model", "."}) {
    const CommandResult outcome = TemporaryWorkspace().run_command(
        std::string("reachflow ") + options, make_oscillator_model());
    EXPECT_EQ(outcome.status, 2) << options;
    EXPECT_THAT(outcome.err, HasSubstr("error: ")) << options;
    EXPECT_EQ(outcome.out, "") << options;
  }
}

TEST(OutputFiles, AreUnchangedAfterInvalidInput) {
  const TemporaryWorkspace workspace;
  workspace.write_file("outputs/out.plt", "old");
  const CommandResult outcome = workspace.run_command(
      "reachflow --bounds b.csv", make_oscillator_model() + "unsafe { z >= 1 }");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, StartsWith("<stdin>:12:10: error: 'z' is not declared"));
  EXPECT_THAT(workspace.list_files(), ElementsAre("outputs/out.plt"));
  EXPECT_EQ(workspace.read_text("outputs/out.plt"), "old");
}

TEST(OutputFiles, AreUnchangedIfOneCannotBeWritten) {
  for (const char* const bounds : {"/dev/full", "no/such/directory.csv", "outputs"}) {
    const TemporaryWorkspace workspace;
    workspace.write_file("outputs/out.plt", "old");
    const CommandResult outcome =
        workspace.run_command(std::string("reachflow --bounds ") + bounds, make_oscillator_model());
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(std::string("cannot write ") + bounds));
    EXPECT_THAT(workspace.list_files(), ElementsAre("outputs/out.plt"));
    EXPECT_EQ(workspace.read_text("outputs/out.plt"), "old");
  }
}

TEST(OutputFiles, NamesWithShellMetacharactersAreNotExecuted) {
  const TemporaryWorkspace workspace;
  const std::string name = "a'`touch pwned`\n|\"b";
  workspace.write_file(name + ".model", make_oscillator_model(""));
  EXPECT_EQ(
      workspace
          .run_command("reachflow *.model --image '|touch pwned.svg' && gnuplot outputs/*.plt && "
                       "reachflow outputs/*.flow")
          .status,
      0);
  EXPECT_THAT(workspace.list_files(), AllOf(Contains("images/a'`touch pwned`_|\"b.eps"),
                                            ::testing::Not(Contains(StartsWith("pwned")))));
  EXPECT_THAT(workspace.read_text("|touch pwned.svg"), HasSubstr("<svg"));
}

TEST(OutputFiles, AreWrittenIfGnuplotIsMissing) {
  const TemporaryWorkspace workspace;
  const CommandResult outcome =
      workspace.run_command("program=$(command -v reachflow); PATH=/nowhere $program --image a.png",
                            make_oscillator_model());
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("install gnuplot"));
  EXPECT_THAT(workspace.list_files(), ElementsAre("counterexamples/out.counterexample",
                                                  "outputs/out.flow", "outputs/out.plt"));
}

TEST(OutputFiles, CounterexampleFileHasStartTimesAndPaths) {
  const TemporaryWorkspace workspace;
  workspace.run_command("reachflow --bounds b.csv --set 'matlab interval c,h'",
                        make_tank_model() + "unsafe { drain { c >= 0.4 } }");
  EXPECT_THAT(
      workspace.read_text("counterexamples/out.counterexample"),
      AllOf(HasSubstr("drain\n{\nstarting time 0.25\n{\nh = "),
            ContainsRegex(
                R"(computation path: fill \( 1 , \[0\.58[0-9]* , 0\.63[0-9]*\] \) -> drain;)")));
  EXPECT_THAT(
      workspace.read_text("outputs/out.m"),
      AllOf(StartsWith("plot( ["), HasSubstr("] , 'color' , [0 0.4 0]);\nhold on;\nclear;\n")));
  EXPECT_THAT(workspace.read_text("b.csv"),
              AllOf(StartsWith("mode,jumps,start,end,h_lo,h_hi,c_lo,c_hi\nfill,0,0,0.25,"),
                    HasSubstr("\ndrain,1,0.58")));
}

TEST(Interruption, KeepsComputedSegmentsAndReportsUnknown) {
  const std::string long_run_options =
      " --set 'time 1e9' --set 'fixed steps 1e-3' --set 'no output' --unsafe 'x >= 9'";
  for (const char* const command :
       {"reachflow --timeout 0.05", "timeout --preserve-status -s INT --foreground 1 reachflow"}) {
    const CommandResult outcome =
        TemporaryWorkspace().run_command(command + long_run_options, make_oscillator_model());
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out,
                AllOf(ContainsRegex("Computation not completed: [1-9]"), HasSubstr(": UNKNOWN")));
  }
}

TEST(PeakMemory, DoesNotGrowWithTheHorizon) {
  const auto measure_peak_kilobytes = [](const std::string& horizon) {
    const CommandResult outcome = TemporaryWorkspace().run_command(
        "command time -f %M reachflow --bounds b.csv --set 'fixed steps 1e-4' --set 'time " +
            horizon + "'",
        make_oscillator_model("output out", "on"));
    EXPECT_EQ(outcome.status, 0);
    return std::stod(outcome.err);
  };
  EXPECT_LT(measure_peak_kilobytes("10"), measure_peak_kilobytes("1") + 1000);
}

}  // namespace
}  // namespace reachflow::testing
