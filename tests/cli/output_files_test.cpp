#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/analysis.h"
#include "tests/support/command.h"
#include "tests/support/example_models.h"
#include "writers/export_format.h"

namespace reachflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

std::string make_unsafe_oscillator() { return make_oscillator_model() + "unsafe { x <= 0.7 }"; }

std::string make_unbounded_decay() {
  return make_continuous_model("x", "time unbounded", "x' = -x", "x in [0, 1]") +
         "unsafe { x >= 2 }";
}

void expect_usage_error(const TemporaryWorkspace& workspace, const std::string& command,
                        const std::string& message) {
  const CommandResult outcome = workspace.run_command(command);
  EXPECT_EQ(outcome.status, 2) << command;
  EXPECT_THAT(outcome.err, HasSubstr(message)) << command;
  EXPECT_EQ(outcome.out, "") << command;
}

TEST(OutputFiles, NeverReplaceAnInput) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model", make_unsafe_oscillator());
  workspace.write_file("u.model", make_unbounded_decay());
  workspace.write_file("start.init", "init { x = 1  y = 0 }");
  workspace.write_file("outputs/out.plt", make_unsafe_oscillator());
  workspace.write_file("heater.xml", read_file("models/spaceex/heater.xml"));
  workspace.write_file("heater.cfg", read_file("models/spaceex/heater.cfg"));
  workspace.write_file("saved.svg", "{}");
  workspace.run_command("ln -s m.model symbolic; ln m.model hard; ln -s . here");
  const std::string list_checksums = "find . -type f | sort | xargs sha256sum";
  const std::string checksums = workspace.run_command(list_checksums).out;
  for (const char* const arguments :
       {"m.model --bounds m.model", "m.model --save-final ./m.model", "m.model --bounds symbolic",
        "symbolic --bounds here/m.model", "m.model --bounds hard", "--bounds m.model <m.model",
        "m.model --init start.init --save-final start.init", "check m.model --graph m.model",
        "verify u.model --certificate u.model", "heater.xml --bounds heater.cfg",
        "heater.xml --config saved.svg --image saved.svg", "outputs/out.plt",
        "simulate m.model --replay saved.svg --image saved.svg",
        "check u.model --certificate saved.svg --image saved.svg"})
    expect_usage_error(workspace, std::string("reachflow ") + arguments,
                       "would overwrite the input");
  EXPECT_EQ(workspace.run_command(list_checksums).out, checksums);
}

TEST(OutputFiles, MustHaveDistinctPaths) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model", make_oscillator_model());
  workspace.run_command("ln -s a dangling");
  for (const char* const arguments :
       {"--bounds a --save-final ./a", "--bounds a --save-final dangling",
        "--image a.svg --image a.svg", "--bounds outputs/out.flow",
        "--bounds - --save-final /dev/stdout"})
    expect_usage_error(workspace, std::string("reachflow m.model ") + arguments,
                       "are the same file");
  expect_usage_error(workspace, "reachflow m.model --json --bounds -",
                     "both need the standard output");
  EXPECT_THAT(workspace.list_files(), ElementsAre("dangling", "m.model"));
  EXPECT_EQ(
      workspace.run_command("reachflow m.model --bounds /dev/null --save-final /dev/null").status,
      0);
}

TEST(OutputFiles, AreCheckedBeforeTheAnalysis) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model", make_oscillator_model());
  for (const char* const arguments : {"--bounds missing/b.csv", "--image missing/a.png",
                                      "--save-final .", "--out m.model", "--bounds /dev/fd/9"}) {
    const CommandResult outcome =
        workspace.run_command(std::string("reachflow m.model 9>&- ") + arguments);
    EXPECT_EQ(outcome.status, 1) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr("cannot write ")) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
  }
  EXPECT_EQ(workspace.run_command("reachflow m.model --out new --bounds new/outputs/b.csv").status,
            0);
  EXPECT_THAT(workspace.list_files(), Contains("new/outputs/b.csv"));
}

TEST(OutputFiles, AFailedWriteKeepsTheVerdict) {
  const CommandResult outcome =
      TemporaryWorkspace().run_command("reachflow --bounds /dev/full", make_unsafe_oscillator());
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr(": UNSAFE"), HasSubstr("files were not written")));
}

TEST(OutputFiles, StreamsAreAppendedTo) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model", make_oscillator_model("no output"));
  for (const char* const arguments : {"- >>log", "/dev/stdout >>log", "/dev/stderr 2>>log",
                                      "/dev/fd/3 3>>log", "log >>log", ">(cat >>log); wait $!"}) {
    workspace.write_file("log", "first\n");
    EXPECT_EQ(workspace.run_command(std::string("reachflow m.model --bounds ") + arguments).status,
              0);
    EXPECT_THAT(workspace.read_text("log"), StartsWith("first\nmode,jumps,start,end,"))
        << arguments;
    EXPECT_THAT(workspace.list_files(), ElementsAre("log", "m.model"));
  }
}

TEST(OutputFiles, PreservePermissionsAndSymbolicLinks) {
  const CommandResult outcome = TemporaryWorkspace().run_command(
      "umask 027; touch b.csv; chmod 604 b.csv; ln -s b.csv link; reachflow --bounds link "
      ">/dev/null; stat -c %a b.csv outputs/out.plt; readlink link; head -c 4 b.csv",
      make_oscillator_model());
  EXPECT_EQ(outcome.out, "604\n640\nb.csv\nmode");
}

TEST(StaleFiles, CounterexampleIsRemovedIfTheVerdictChanges) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model", make_unsafe_oscillator());
  const std::string path = "counterexamples/out.counterexample";
  for (const char* const command : {"verify m.model", "m.model --set 'plot output out'"}) {
    workspace.run_command("reachflow verify m.model");
    EXPECT_THAT(workspace.list_files(), Contains(path));
    EXPECT_THAT(workspace.run_command(fmt::format("reachflow {} --unsafe 'x >= 2'", command)).out,
                HasSubstr(": SAFE"));
    EXPECT_THAT(workspace.list_files(), Not(Contains(path))) << command;
  }
}

TEST(StaleFiles, CertificateIsRemovedIfTheVerdictChanges) {
  const TemporaryWorkspace workspace;
  workspace.write_file("u.model", make_unbounded_decay());
  for (const auto& [first, second] :
       {std::pair("", "--unsafe 'x >= 0.5'"), std::pair("", "--timeout 1e-9"),
        std::pair("", "--unsafe 'x >= 0.5' --set 'time 1'"),
        std::pair("--certificate outputs/u.certificate",
                  "--certificate outputs/u.certificate --unsafe 'x >= 0.5'")}) {
    workspace.run_command(fmt::format("reachflow verify u.model {}", first));
    EXPECT_THAT(workspace.list_files(), Contains("outputs/u.certificate"));
    workspace.run_command(fmt::format("reachflow verify u.model {}", second));
    EXPECT_THAT(workspace.list_files(), Not(Contains("outputs/u.certificate"))) << second;
  }
}

TEST(StaleFiles, FinalSetIsRemovedAfterAnIncompleteAnalysis) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model",
                       make_continuous_model("x", "time 0.5 no output", "x' = x^2", "x = 1"));
  workspace.run_command("reachflow m.model --save-final end.init");
  EXPECT_THAT(workspace.list_files(), Contains("end.init"));
  EXPECT_THAT(workspace.run_command("reachflow m.model --save-final end.init --set 'time 2'").out,
              HasSubstr("no final set"));
  EXPECT_THAT(workspace.list_files(), ElementsAre("m.model"));
}

TEST(StaleFiles, FilesOfOtherProgramsAreNotRemoved) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model",
                       make_continuous_model("x", "time 2 output m", "x' = x^2", "x = 1"));
  workspace.write_file("u.model", make_unbounded_decay());
  workspace.write_file("end.init", "init { x = 1 }");
  workspace.write_file("outputs/u.certificate", "my notes");
  workspace.write_file("counterexamples/u.counterexample", "Unsafe flowpipes:\n\nfrom Flow*\n");
  const std::vector<std::string> files = workspace.list_files();
  workspace.run_command("reachflow m.model --set 'no output' --save-final end.init");
  EXPECT_EQ(workspace.run_command("reachflow verify u.model --timeout 1e-9").status, 20);
  EXPECT_EQ(workspace.list_files(), files);
}

TEST(FlowFileRecheck, KeepsTheValidatedCounterexample) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model", make_unsafe_oscillator());
  workspace.run_command("reachflow m.model");
  const std::string replay =
      "reachflow simulate m.model --replay counterexamples/out.counterexample";
  const std::string run = workspace.run_command(replay).out;
  ASSERT_THAT(run, StartsWith("run,mode,time"));
  for (const char* const arguments : {"", "--unsafe 'x >= 2'", "--set 'plot output out'"}) {
    EXPECT_EQ(workspace.run_command(std::string("reachflow outputs/out.flow ") + arguments).status,
              0);
    EXPECT_EQ(workspace.run_command(replay).out, run) << arguments;
  }
}

TEST(FlowFileRecheck, UsesTheOriginalOutputName) {
  const TemporaryWorkspace workspace;
  workspace.write_file("plant-2.model", make_oscillator_model(""));
  workspace.run_command("reachflow plant-2.model");
  for (const char* const arguments : {"outputs/plant-2.flow", "<outputs/plant-2.flow"}) {
    workspace.run_command(std::string("rm outputs/*.plt; reachflow ") + arguments);
    EXPECT_THAT(workspace.list_files(),
                AllOf(Contains("outputs/plant-2.plt"), Not(Contains(HasSubstr("plant_2")))));
  }
  workspace.run_command("reachflow outputs/plant-2.flow --set 'output plant_2'");
  EXPECT_THAT(workspace.list_files(), Contains("outputs/plant_2.plt"));
}

TEST(InputFiles, AreReadCompletelyOrRejected) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model", make_unsafe_oscillator());
  workspace.run_command("reachflow m.model");
  const std::string padding_command = "head -c 70000000 /dev/zero | tr '\\0' ' '; ";
  const CommandResult replay =
      workspace.run_command("{ " + padding_command +
                            "echo; cat counterexamples/out.counterexample; } | "
                            "reachflow simulate m.model --replay -");
  EXPECT_THAT(replay.out, StartsWith("run,mode,time")) << replay.err;
  expect_usage_error(
      workspace, "{ echo 'init { x = 1 }'; " + padding_command + "} | reachflow m.model --init -",
      "exceeds the limit of 64 MiB");
}

TEST(CommandLine, InapplicableOptionsAreRejected) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model", make_unsafe_oscillator());
  workspace.run_command("reachflow m.model");
  for (const char* const arguments : {"check m.model --image a.png",
                                      "check m.model --bounds b",
                                      "check m.model --out d",
                                      "check m.model --method paving",
                                      "check m.model --certificate c --graph g.dot",
                                      "convert m.model --image a.png",
                                      "convert m.model --bounds b",
                                      "convert m.model --json",
                                      "convert m.model --certificate c",
                                      "simulate m.model --save-final f",
                                      "simulate m.model --auto",
                                      "simulate m.model --replay r --runs 2",
                                      "verify m.model --bounds b",
                                      "verify m.model --max-file-size 1",
                                      "m.model --seed 2",
                                      "merge r.json --set 'time 1'",
                                      "merge r.json --image a.png",
                                      "outputs/out.flow --method paving",
                                      "outputs/out.flow --config c",
                                      "outputs/out.flow --auto"})
    expect_usage_error(workspace, std::string("reachflow ") + arguments, "does not apply to");
}

TEST(CommandLine, EmptyValuesAreRejected) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model", make_unsafe_oscillator());
  for (const char* const arguments :
       {"m.model --unsafe ''", "m.model --unsafe ' '", "m.model --set ''", "m.model --par ''",
        "m.model --bounds ''", "m.model --out ''", "m.model --init ''", "m.model --timeout ''",
        "simulate m.model --replay ''", "'' <m.model"})
    expect_usage_error(workspace, std::string("reachflow ") + arguments, "has an empty value");
}

TEST(StandardOutput, WriteFailureIsReportedWithStatusOne) {
  for (const char* const command : {"simulate", "", "verify", "check", "convert", "--help"}) {
    const CommandResult outcome = TemporaryWorkspace().run_command(
        fmt::format("reachflow {} >/dev/full", command), make_unsafe_oscillator());
    EXPECT_EQ(outcome.status, 1) << command;
    EXPECT_EQ(outcome.err,
              "reachflow: error: cannot write the standard output: No space left on device\n");
  }
}

TEST(StandardOutput, NamesDoNotMatchThePatternsOfClients) {
  const TemporaryWorkspace workspace;
  const std::string model =
      make_continuous_model("global_time, x", "fixed steps 1 time 2 print on",
                            "global_time' = 1  x' = 1", "global_time = 0  x = 0");
  workspace.write_file("SAFE.model", model);
  EXPECT_EQ(
      workspace.run_command("reachflow SAFE.model --unsafe 'x >= 1' | grep -o 'time = [0-9.]*,'")
          .out,
      "time = 1.000000,\ntime = 2.000000,\n");
  EXPECT_THAT(workspace.run_command("reachflow SAFE.model").out,
              AllOf(HasSubstr("Wrote "), Not(HasSubstr("SAFE"))));
}

TEST(FileSizeLimit, OmitsLargeFilesButKeepsTheVerdictAndTheRun) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model", make_unsafe_oscillator());
  const std::string command = "reachflow m.model --set 'fixed steps 1e-4' --bounds b.csv";
  workspace.run_command("reachflow m.model");
  // Without the limit, a spool exceeds `ulimit -f` and the status is 1.
  const CommandResult outcome =
      workspace.run_command("ulimit -f 2000; " + command + " --max-file-size 0.1");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr(": UNSAFE"), HasSubstr("--max-file-size")));
  EXPECT_THAT(workspace.list_files(),
              ElementsAre("b.csv", "counterexamples/out.counterexample", "m.model"));
  EXPECT_GT(workspace.read_text("b.csv").size(), 100'000U);
  EXPECT_THAT(workspace.read_text("counterexamples/out.counterexample"),
              AllOf(HasSubstr("Omitted"), HasSubstr("Unsafe run:")));
  EXPECT_THAT(workspace.run_command(command).out, Not(HasSubstr("--max-file-size")));
  EXPECT_THAT(workspace.read_text("outputs/out.flow"), EndsWith("}\n"));
}

TEST(FileSizeLimit, ALargeLinearModelIsDecidedWithDefaultSettings) {
  constexpr int state_count = 400;
  std::string variables;
  std::string equations;
  std::string initial;
  for (int i = 0; i < state_count; ++i) {
    variables += fmt::format("{}x{}", i > 0 ? ", " : "", i);
    equations += fmt::format("x{0}' = -x{0} + 0.5*x{1}\n", i, (i + 1) % state_count);
    initial += fmt::format("x{} in [1, 1.1]\n", i);
  }
  const TemporaryWorkspace workspace;
  const CommandResult outcome = workspace.run_command(
      "ulimit -f 300000; reachflow --unsafe 'x0 >= 3'",
      make_continuous_model(variables, "time 1 fixed steps 0.001", equations, initial));
  EXPECT_THAT(outcome.out, AllOf(HasSubstr(": SAFE"), HasSubstr("not written: outputs/out.flow;")))
      << outcome.err;
  EXPECT_THAT(workspace.list_files(),
              ElementsAre("counterexamples/out.counterexample", "outputs/out.plt"));
}

TEST(ExportFormats, EachWritesAFileThatMatchesItsSignature) {
  const TemporaryWorkspace workspace;
  for (const ExportFormat* const format : export_formats) {
    SCOPED_TRACE(format->option);
    const std::string command = fmt::format("reachflow {} exported", format->option);
    ASSERT_EQ(workspace.run_command(command, make_oscillator_model("no output")).status, 0);
    EXPECT_TRUE(has_signature(workspace.get_directory() / "exported", format->signatures));
  }
}

TEST(ExportFormats, EachIsRejectedWithoutAFlowpipe) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model", make_unbounded_decay());
  for (const ExportFormat* const format : export_formats) {
    const std::string option(format->option);
    expect_usage_error(workspace, "reachflow verify m.model " + option + " exported",
                       option + " does not apply");
    expect_usage_error(workspace, "reachflow m.model " + option + " exported",
                       option + " requires a bounded horizon");
  }
}

TEST(FlowMaps, FileSizeIsBoundedNearABlowUp) {
  const TemporaryWorkspace workspace;
  const CommandResult outcome = workspace.run_command(
      "ulimit -f 100000; reachflow",
      "continuous reachability { state var x setting { time 4 } ltv ode { x' = (t^5)*x } "
      "init { x in [1, 2] } } unsafe { x <= 0 }");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("Wrote outputs/out.flow"));
  EXPECT_THAT(workspace.read_text("outputs/out.flow"), HasSubstr("#: stopped"));
}

}  // namespace
}  // namespace reachflow::testing
