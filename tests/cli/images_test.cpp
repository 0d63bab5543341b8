// An image or plot script either contains every run or has a warning.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/analysis.h"
#include "tests/support/command.h"
#include "tests/support/example_models.h"

namespace reachflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

std::size_t count_occurrences(const std::string& text, const std::string& word) {
  return split_text(text + ' ', word).size() - 1;
}

/// A shell prefix that installs a mock gnuplot, which saves its input in the file `script`.
constexpr const char* install_mock_gnuplot =
    R"(mkdir -p bin && printf '#!/bin/sh\ncat >script; echo image\n' >bin/gnuplot && )"
    "chmod +x bin/gnuplot && export PATH=$PWD/bin:$PATH && ";

/// Runs `command` with an image of two panels, and counts the panels that show `warning`.
std::size_t count_marked_panels(const TemporaryWorkspace& workspace, const std::string& command,
                                const std::string& warning) {
  const CommandResult outcome =
      workspace.run_command("rm -f a.svg; " + command + " --image a.svg --axes x --axes x,x");
  EXPECT_EQ(outcome.err, "") << command;
  return count_occurrences(workspace.read_text("a.svg"), warning);
}

TEST(Images, HaveAWarningIfTheAnalysisIsIncomplete) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model",
                       make_continuous_model("x", "time 2  output out", "x' = x^2", "x = 1"));
  const std::string warning = "INCOMPLETE: the analysis did not cover every run";
  for (const char* const command : {"reachflow m.model", "reachflow outputs/out.flow",
                                    "reachflow verify m.model --unsafe 'x >= 2'"})
    EXPECT_EQ(count_marked_panels(workspace, command, warning), 2U) << command;
  EXPECT_THAT(workspace.read_text("outputs/out.plt"), HasSubstr(warning));

  for (const char* const command :
       {"reachflow m.model --set 'time 0.5'", "reachflow outputs/out.flow",
        "reachflow verify m.model --set 'time 0.5' --unsafe 'x >= 1.5'"})
    EXPECT_EQ(count_marked_panels(workspace, command, "INCOMPLETE"), 0U) << command;
  EXPECT_EQ(count_marked_panels(workspace, "grep -v '^#:' outputs/out.flow | reachflow",
                                "INCOMPLETE unless the saved analysis completed"),
            2U);
}

TEST(Images, HaveAWarningIfTheJumpBoundOrAShardOmitsRuns) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model", R"(hybrid reachability {
    state var x, n  setting { time 10  max jumps 1  output out }
    modes { count { ode { x' = 1 }  inv { x <= 1 } } }
    jumps { count -> count  guard { x = 1 }  reset { x' := 0  n' := n + 1 } }
    init { count { x in [0, 0.5]  n = 0 } } }
    unsafe { n >= 2 })");
  for (const char* const command :
       {"reachflow m.model", "reachflow outputs/out.flow", "reachflow verify m.model",
        "reachflow verify m.model --set 'time unbounded' --method polyhedra"})
    EXPECT_EQ(count_marked_panels(workspace, command, "INCOMPLETE: the jump bound"), 2U) << command;
  EXPECT_EQ(count_marked_panels(workspace, "reachflow verify m.model --shard 2/3", "shard 2 of 3"),
            2U);
}

TEST(Images, HaveAWarningWithoutAnUnboundedTimeProof) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model",
                       make_continuous_model("x", "time unbounded", "x' = -x", "x in [1, 2]"));
  const std::string command = "reachflow verify m.model --unsafe ";
  EXPECT_EQ(count_marked_panels(workspace, command + "'x >= 3'", "INCOMPLETE"), 0U);
  EXPECT_EQ(count_marked_panels(workspace, command + "'x <= 0.5'", "INCOMPLETE"), 2U);
}

TEST(PlotScripts, HaveAWarningIfIncomplete) {
  const TemporaryWorkspace workspace;
  workspace.write_file("tank.model", make_tank_model());
  workspace.run_command("reachflow tank.model --set 'max jumps 0'");
  const std::vector<std::string> lines = split_text(workspace.read_text("outputs/out.plt"), "\n");
  EXPECT_THAT(lines.at(4), AllOf(StartsWith("unset label"), HasSubstr("INCOMPLETE")));
  EXPECT_THAT(lines.at(9), StartsWith("plot '-'"));
  EXPECT_EQ(workspace.run_command("gnuplot -d outputs/out.plt && grep -q INCOMPLETE images/out.eps")
                .status,
            0);
  workspace.run_command("reachflow tank.model --set 'max jumps 0' --set 'matlab interval c,h'");
  EXPECT_THAT(workspace.read_text("outputs/out.m"),
              HasSubstr("\ntitle({'INCOMPLETE: the jump bound"));
  workspace.run_command("reachflow tank.model --set 'max jumps 9'");
  EXPECT_THAT(workspace.read_text("outputs/out.plt"), Not(HasSubstr("INCOMPLETE")));
}

TEST(Images, HaveDistinctTickLabels) {
  const TemporaryWorkspace workspace;
  workspace.run_command(
      "reachflow --image a.svg --axes t,p --axes p,t --set 'gnuplot interval t,p'",
      make_continuous_model("p", "time 1  output out", "p' = 1", "p = 6371000"));
  workspace.run_command("gnuplot -d outputs/out.plt");
  for (const std::string label : {"6371000", "6371000.2", "6371000.8", "6371001"}) {
    EXPECT_EQ(count_occurrences(workspace.read_text("a.svg"), ">" + label + "<"), 2U) << label;
    EXPECT_THAT(workspace.read_text("images/out.eps"), HasSubstr("(" + label + ")"));
  }
}

TEST(Images, ShowASingletonSet) {
  const TemporaryWorkspace workspace;
  workspace.run_command(std::string(install_mock_gnuplot) + "reachflow --image a.svg --axes x,y",
                        "discrete reachability { state var x, y  setting { steps 2 } "
                        "map { x' := x + 1  y' := 2*y }  init { x = 0  y = 1 } }");
  EXPECT_THAT(workspace.read_text("script"),
              HasSubstr("with points pointtype 7 pointsize 0.35 linecolor rgb '#0072b2'"));
}

TEST(Images, HaveAWarningIfAnEnclosureExceedsTheAxisRange) {
  const TemporaryWorkspace workspace;
  workspace.write_file("a.flow", R"(state var x,y
    gnuplot octagon x , y
    order 1
    cutoff 1e-12
    output out
#: completed
    continuous flowpipes { tm var u {
      x = [1 , 1] * u + [0 , 1e305]
      y = [1 , 1] * local_t + [0 , 0]
      local_t in [0 , 1]
      u in [-1 , 1] } })");
  const CommandResult outcome =
      workspace.run_command("reachflow a.flow --image a.svg --axes t,x --axes t,y");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(count_occurrences(workspace.read_text("a.svg"), "extends beyond the axes"), 1U);
  EXPECT_EQ(count_occurrences(workspace.read_text("a.svg"), ">reachable<"), 2U);
  EXPECT_THAT(workspace.read_text("outputs/out.plt"), HasSubstr("extends beyond the axes"));
}

TEST(Images, IgnoreTheInitializationFileOfGnuplot) {
  const TemporaryWorkspace workspace;
  workspace.write_file("home/.gnuplot", "set datafile separator ','\nset output 'stray.svg'\n");
  workspace.run_command("reachflow --image expected.svg", make_oscillator_model());
  EXPECT_EQ(workspace.run_command("HOME=$PWD/home reachflow --image a.svg", make_oscillator_model())
                .status,
            0);
  EXPECT_THAT(workspace.read_text("a.svg"),
              AllOf(HasSubstr(">reachable<"), workspace.read_text("expected.svg")));
}

TEST(Images, FailIfGnuplotFailsOrWritesNothing) {
  const TemporaryWorkspace workspace;
  workspace.write_file("a.png", "old");
  for (const char* const script : {"exit 0", "echo image; exit 1", "echo image; kill -KILL $$"}) {
    workspace.write_file("bin/gnuplot", fmt::format("#!/bin/sh\n{}\n", script));
    const CommandResult outcome =
        workspace.run_command("chmod +x bin/gnuplot; PATH=$PWD/bin:$PATH reachflow --image a.png",
                              make_oscillator_model());
    EXPECT_EQ(outcome.status, 1) << script;
    EXPECT_THAT(outcome.err, HasSubstr("cannot draw a.png"));
    EXPECT_EQ(workspace.read_text("a.png"), "old");
  }
}

TEST(Images, AreReadByGnuplotFromANamedScript) {
  const TemporaryWorkspace workspace;
  workspace.write_file(
      "bin/gnuplot",
      "#!/bin/sh\nfor last; do :; done; grep -q multiplot \"$last\" && echo image\n");
  EXPECT_EQ(workspace
                .run_command("chmod +x bin/gnuplot; PATH=$PWD/bin:$PATH reachflow --image a.png",
                             make_oscillator_model())
                .status,
            0);
}

}  // namespace
}  // namespace reachflow::testing
