// The output patterns that Flow*'s client programs parse.
#include <gmock/gmock.h>

#include "tests/support/command.h"
#include "tests/support/example_models.h"

namespace reachflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::Not;
using ::testing::StartsWith;

constexpr const char* verdict_prefix =
    "Result of the safety verification on the computed flowpipes: ";
constexpr const char* blow_up_model =
    "continuous reachability { state var x setting { time 2 no output } poly ode 1 { x' = x^2 } "
    "init { x in [1,1] } } unsafe { x <= 0 }";

/// The rest of the line after the first occurrence of `prefix`.
std::string get_text_after(const std::string& text, const std::string& prefix) {
  const std::size_t start = text.find(prefix) + prefix.size();
  return text.substr(start, text.find('\n', start) - start);
}

int get_degree(const std::string& term) {
  int degree = 0;
  for (const std::string& factor : split_text(term, " * ")) {
    if (factor.starts_with("local_"))
      degree += factor.contains('^') ? std::stoi(get_text_after(factor, "^")) : 1;
  }
  return degree;
}

void check_julia_segment(const std::string& segment, int order) {
  const std::string range = R"(\[-?[0-9.]+(e-?[0-9]+)? ?, ?-?[0-9.]+(e-?[0-9]+)?\])";
  const std::vector<std::string> sections =
      split_text(segment.substr(0, segment.find('}')), "\n\n\n");
  ASSERT_EQ(sections.size(), 2);
  EXPECT_THAT(split_text(sections[1], "\n"),
              ElementsAre(MatchesRegex("local_t in " + range), StartsWith("local_var_1 in "),
                          StartsWith("local_var_2 in ")));
  const std::vector<std::string> equations = split_text(sections[0], "\n\n");
  ASSERT_EQ(equations.size(), 2);
  for (const std::string& equation : equations) {
    const std::vector<std::string> terms = split_text(get_text_after(equation, " = "), " + ");
    EXPECT_THAT(equation.substr(equation.rfind('+') + 2), MatchesRegex(range));
    for (const std::string& term : terms) {
      EXPECT_THAT(term, MatchesRegex(range + R"(( \* local_(t|var_[12])(\^[0-9]+)?)*)"));
      EXPECT_LE(get_degree(term), order);
    }
  }
}

TEST(FlowstarJl, ParsesTheFlowFile) {
  const TemporaryWorkspace workspace;
  ASSERT_EQ(workspace
                .run_command("reachflow --set 'time 30' --set 'fixed steps 0.5'",
                             make_oscillator_model("tm output name"))
                .status,
            0);
  EXPECT_THAT(workspace.list_files(),
              ElementsAre("counterexamples/name.counterexample", "outputs/name.flow"));
  const std::vector<std::string> parts =
      split_text(workspace.read_text("outputs/name.flow"), "continuous flowpipes");
  ASSERT_EQ(parts.size(), 2);
  EXPECT_THAT(parts[0], Not(HasSubstr("{")));
  EXPECT_EQ(get_text_after(parts[0], "state var "), "x,y");
  EXPECT_EQ(get_text_after(parts[0], "output "), "name");
  EXPECT_EQ(std::stod(get_text_after(parts[0], "cutoff ")), 1e-20);
  EXPECT_EQ(get_text_after(parts[1], "tm var "), "local_var_1,local_var_2");
  const std::vector<std::string> segments = split_text(parts[1], "{\n");
  ASSERT_EQ(segments.size(), 2 + 60);
  for (std::size_t i = 2; i < segments.size(); ++i)
    check_julia_segment(segments[i], std::stoi(get_text_after(parts[0], "order ")));
}

TEST(Hyst, RunsTheProgramUnderTheNameFlowstar) {
  const TemporaryWorkspace workspace;
  const CommandResult outcome =
      workspace.run_command("ln -s \"$(command -v reachflow)\" flowstar && stdbuf -oL ./flowstar",
                            make_tank_model() + "unsafe { fill { h >= 2 } }");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(get_text_after(outcome.out, verdict_prefix), "SAFE");
  EXPECT_THAT(workspace.list_files(),
              AllOf(Contains("outputs/out.plt"), Contains("outputs/out.flow")));
  EXPECT_EQ(workspace.run_command("gnuplot outputs/out.plt").status, 0);
  EXPECT_THAT(workspace.read_text("images/out.eps"), StartsWith("%!PS"));
}

TEST(Hyst, SumsTheStepsOfEachVisit) {
  std::vector<std::pair<std::string, double>> visits(1);
  for (const std::string& line :
       split_text(TemporaryWorkspace().run_command("reachflow", make_tank_model()).out, "\n")) {
    if (line.starts_with("Dealing with the jump from")) visits.emplace_back();
    if (!line.starts_with("mode: ")) continue;
    visits.back().first = split_text(get_text_after(line, "mode: "), ",").front();
    visits.back().second += std::stod(get_text_after(line, "step = "));
  }
  using ::testing::DoubleNear;
  using ::testing::Pair;
  EXPECT_THAT(visits, ElementsAre(Pair("fill", DoubleNear(0.633, 0.01)),
                                  Pair("drain", DoubleNear(0.446, 0.01)),
                                  Pair("fill", DoubleNear(0.218, 0.01))));
}

TEST(Hyst, DetectsAnIncompleteAnalysisAndAnInvalidModel) {
  const TemporaryWorkspace workspace;
  const CommandResult failed = workspace.run_command("reachflow", blow_up_model);
  EXPECT_EQ(failed.status, 0);
  EXPECT_EQ(failed.err, "");
  EXPECT_THAT(failed.out, HasSubstr("Computation not completed"));
  EXPECT_EQ(workspace.run_command("test -d outputs -a -d images").status, 0);
  EXPECT_NE(workspace.run_command("reachflow", "nonsense").err, "");
}

TEST(Hyst, ParsesHybridFlowFilesAndReusesSegmentsAsInitialSets) {
  const TemporaryWorkspace workspace;
  workspace.run_command("reachflow", make_tank_model());
  const std::string body =
      split_text(workspace.read_text("outputs/out.flow"), "\nhybrid flowpipes\n{\n").back();
  EXPECT_THAT(body, StartsWith("fill\n{\ntm var local_var_1,local_var_2\n\n{\nh = "));
  EXPECT_THAT(body, HasSubstr("\n}\n\n}\n\ndrain\n{\ntm var "));
  const std::string segment = split_text(split_text(body, "\n\n{\n")[1], "\nfalse").front();
  const CommandResult restart = workspace.run_command(
      "reachflow --json",
      "continuous reachability { state var h, c setting { time 0 } poly ode 1 { } "
      "init { tm var local_var_1,local_var_2 " +
          segment + " } }");
  EXPECT_THAT(restart.out, ContainsRegex(R"("final":\{"h":\[0\.39[0-9]*,0\.69)"));
}

TEST(Etcetera, FindsTheWordSafeOnlyInAVerdict) {
  const TemporaryWorkspace workspace;
  EXPECT_THAT(
      workspace.run_command("reachflow", make_oscillator_model() + "unsafe set { x >= 2 }").out,
      HasSubstr("SAFE"));
  EXPECT_THAT(workspace.run_command("reachflow", blow_up_model).out, Not(HasSubstr("SAFE")));
}

TEST(QestNa, MatchesTheTimeLineWithEscapeSequences) {
  const std::string out =
      TemporaryWorkspace()
          .run_command("CLICOLOR_FORCE=1 reachflow", make_oscillator_model() + "unsafe { x >= 2 }")
          .out;
  EXPECT_THAT(out, StartsWith("\nComputation completed: 4 flowpipe(s) computed.\n\n\033[1m" +
                              std::string(verdict_prefix) +
                              "\033[0m\033[1m\033[32mSAFE\n\n\033[0mTotal time cost:\033[1m 0."));
  EXPECT_THAT(out, HasSubstr("\033[0m seconds.\n\nPreparing for plotting and dumping...\nDone.\n"));
}

TEST(SafeWeaklyHard, FindsTheVerdictOnTheSecondLineDespiteNotes) {
  std::vector<std::string> lines =
      split_text(TemporaryWorkspace()
                     .run_command("sed 's/y in .0,0.//' | reachflow 2>&1",
                                  make_oscillator_model() + "unsafe { x >= 2 }")
                     .out,
                 "\n");
  std::erase(lines, "");
  EXPECT_THAT(lines, Contains(StartsWith("Note: no initial range for y")));
  EXPECT_EQ(lines.at(1), verdict_prefix + std::string("SAFE"));
}

TEST(HybridRebeca, ReadsThePlainVerdictAndTheLastTime) {
  const std::string out = TemporaryWorkspace()
                              .run_command("reachflow", make_oscillator_model("output out", "on") +
                                                            "unsafe { y <= -0.5 }")
                              .out;
  EXPECT_THAT(out, HasSubstr(verdict_prefix + std::string("UNSAFE\n")));
  EXPECT_THAT(out.substr(out.rfind("time = ")),
              StartsWith("time = 1.000000,\tstep = 0.250000,\torders:\tx : 4, y : 4\n"));
}

TEST(PlotScriptParsers, FindTenHeaderLinesAndThreeTrailingLines) {
  const TemporaryWorkspace workspace;
  workspace.run_command("reachflow", make_oscillator_model());
  const std::string script = workspace.read_text("outputs/out.plt");
  const std::vector<std::string> lines = split_text(script, "\n");
  ASSERT_EQ(lines.size(), 10 + 4 * 7 + 1);
  EXPECT_EQ(lines[1], "set output './images/out.eps'");
  EXPECT_EQ(lines[9], "plot '-' notitle with lines ls 1");
  EXPECT_EQ(lines[10], lines[14]);
  EXPECT_THAT(script, EndsWith("\n\n\ne\n"));
}

}  // namespace
}  // namespace reachflow::testing
