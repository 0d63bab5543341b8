#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "cli/memory_headroom.h"
#include "tests/support/analysis.h"
#include "tests/support/command.h"
#include "tests/support/example_models.h"

namespace reachflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

/// Each command would run for much longer than this without the supervisor. SIGKILL shows as a
/// wrong status, so no test measures a time.
constexpr const char* kill_if_hung = "timeout --foreground -s KILL 20 ";

/// Defines `stop_when SIGNAL CONDITION`, which signals the last background job once the condition
/// holds, and returns the job's status.
constexpr const char* define_stop_when = R"sh(stop_when() {
  for _ in $(seq 2000); do eval "$2" && break; sleep 0.01; done
  kill -"$1" $!; wait $!
}
)sh";

TEST(Supervisor, TerminatesEveryCommandThatBlocksOnInput) {
  const TemporaryWorkspace workspace;
  const std::array commands{std::pair("", 0),        std::pair("verify", 20),
                            std::pair("merge", 20),  std::pair("check --certificate c", 20),
                            std::pair("check", 1),   std::pair("convert", 1),
                            std::pair("simulate", 0)};
  std::string script = "mkfifo fifo\n";
  for (std::size_t i = 0; i < commands.size(); ++i)
    script +=
        fmt::format("{{ {}reachflow {} fifo --timeout 0.1 2>&1; echo \"status $?\"; }} >{} &\n",
                    kill_if_hung, commands[i].first, i);
  workspace.run_command(script + "wait");
  for (std::size_t i = 0; i < commands.size(); ++i) {
    EXPECT_THAT(workspace.read_text(std::to_string(i)),
                AllOf(HasSubstr("timeout after 0.1 s"),
                      EndsWith(fmt::format("status {}\n", commands[i].second))))
        << commands[i].first;
  }
  EXPECT_THAT(workspace.read_text("0"),
              AllOf(HasSubstr("Computation not completed"), HasSubstr(": UNKNOWN")));
}

TEST(Supervisor, TerminatesALongComputationWithOneJsonObject) {
  std::string terms = "-x";
  for (int i = 0; i < 200'000; ++i) terms += fmt::format(" + x/{}", 2'000'000 + i);
  const CommandResult outcome = TemporaryWorkspace().run_command(
      std::string(kill_if_hung) + "reachflow verify --json --timeout 0.2 --unsafe 'x >= 3'",
      make_continuous_model("x", "time 1", "x' = " + terms, "x in [1, 2]"));
  EXPECT_EQ(outcome.status, 20);
  EXPECT_EQ(outcome.err, "");
  const auto report = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(report.at("verdict"), "UNKNOWN");
  EXPECT_EQ(report.at("completed"), false);
}

TEST(Supervisor, EverySignalKeepsPartialResults) {
  for (const char* const signal : {"INT", "TERM", "HUP"}) {
    const TemporaryWorkspace workspace;
    workspace.write_file("m.model", make_oscillator_model() + "unsafe { x >= 9 }");
    // An unnamed spool file shows that the analysis has segments.
    const std::string has_spool =
        "find -L $(find /proc/$!/fd -lname \"*(deleted)\") /dev/null -size +100k | grep -q .";
    const CommandResult outcome = workspace.run_command(fmt::format(
        "{}env --default-signal reachflow m.model --set 'time 1e9' --set 'fixed steps 1e-3' "
        "--set 'no output' --bounds b.csv &\nstop_when {} '{}'",
        define_stop_when, signal, has_spool));
    EXPECT_EQ(outcome.status, 0) << signal;
    EXPECT_THAT(outcome.out, AllOf(HasSubstr(": UNKNOWN"), HasSubstr("interrupted"))) << signal;
    EXPECT_THAT(workspace.list_files(), ElementsAre("b.csv", "m.model")) << signal;
  }
}

TEST(Supervisor, IgnoresAHangupUnderNohup) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model", make_oscillator_model());
  const CommandResult outcome = workspace.run_command(
      "mkfifo fifo; nohup reachflow fifo & exec 3>fifo; kill -HUP $!; cat m.model >&3; "
      "exec 3>&-; wait $!");
  EXPECT_THAT(outcome.out, HasSubstr("Computation completed"));
}

TEST(Supervisor, ABlockedOutputFileKeepsTheVerdictAndLeavesNoFile) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model", make_oscillator_model() + "unsafe { x >= 9 }");
  workspace.run_command("reachflow m.model --save-final end.init");
  // The reader of the pipe consumes only the first byte.
  const CommandResult outcome = workspace.run_command(fmt::format(
      "{}mkfifo fifo; exec 3<>fifo; reachflow m.model --set 'fixed steps 5e-4' --bounds fifo "
      "--save-final end.init --json &\nstop_when TERM 'read -rn 1 -t 1 <&3'",
      define_stop_when));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(nlohmann::json::parse(outcome.out).at("verdict"), "SAFE");
  EXPECT_THAT(outcome.out, HasSubstr("the output files were not written"));
  EXPECT_THAT(workspace.list_files(),
              ElementsAre("counterexamples/out.counterexample", "fifo", "m.model"));
}

TEST(Supervisor, KillsGnuplotAndKeepsTheReport) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model", make_oscillator_model("no output") + "unsafe { x <= 0.7 }");
  // The mock holds a lock until it exits.
  workspace.write_file("bin/gnuplot",
                       "#!/bin/sh\nexec 9>lock; flock 9; touch started; exec sleep 60\n");
  const CommandResult outcome = workspace.run_command(fmt::format(
      "{}chmod +x bin/gnuplot; PATH=$PWD/bin:$PATH reachflow verify m.model --json --image a.png "
      "&\n"
      "stop_when TERM '[ -e started ]'; status=$?; flock -w 20 lock true && exit $status",
      define_stop_when));
  EXPECT_EQ(outcome.status, 10);
  EXPECT_EQ(nlohmann::json::parse(outcome.out).at("verdict"), "UNSAFE");
  EXPECT_EQ(outcome.err, "reachflow: interrupted; --image was not written\n");
  EXPECT_THAT(workspace.list_files(), ElementsAre("bin/gnuplot", "lock", "m.model", "started"));
}

TEST(Supervisor, SimulationKeepsItsRowsAndReportsTheTimeout) {
  const CommandResult outcome = TemporaryWorkspace().run_command(
      fmt::format("{}reachflow simulate --runs 1000000 --timeout 1", kill_if_hung),
      make_oscillator_model());
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, AllOf(StartsWith("run,mode,time,x,y\n1,"), EndsWith("\n")));
  EXPECT_THAT(outcome.err, HasSubstr("the output is incomplete"));
}

TEST(Supervisor, TerminatesIfTheStandardOutputIsBlocked) {
  const CommandResult outcome = TemporaryWorkspace().run_command(
      fmt::format("mkfifo fifo; {}reachflow simulate --runs 1000000 --timeout 2 1<>fifo",
                  kill_if_hung),
      make_oscillator_model());
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("cannot write the standard output"));
}

TEST(OutOfMemory, IsReportedUnderEveryAddressSpaceLimit) {
  // The initial box has 2^24 vertices, which exhaust the memory in small allocations of GMP and
  // PPL.
  std::string variables;
  std::string rates;
  std::string initial;
  for (int i = 0; i < 24; ++i) {
    variables += fmt::format("{}x{}", i > 0 ? ", " : "", i);
    rates += fmt::format("x{}' in [0, 1] ", i);
    initial += fmt::format("x{} in [0, 1] ", i);
  }
  const std::string model = fmt::format(
      "hybrid reachability {{ state var {} setting {{ time unbounded max jumps unbounded }} modes "
      "{{ a {{ ode {{ {} }} }} }} jumps {{ }} init {{ a {{ {} }} }} }} unsafe {{ x0 + x1 <= -1 }}",
      variables, rates, initial);
  for (const int kilobytes : {30'000, 60'000, 100'000, 150'000, 200'000, 330'000}) {
    const CommandResult outcome = TemporaryWorkspace().run_command(
        fmt::format("ulimit -v {}; reachflow verify --method polyhedra --threads 4", kilobytes),
        model);
    EXPECT_EQ(outcome.status, 1) << kilobytes;
    EXPECT_THAT(outcome.err, AllOf(StartsWith("reachflow: error: "), HasSubstr("out of memory")));
  }
}

TEST(OutOfMemory, StackOverflowIsReported) {
  const std::string nested = std::string(200, '(') + "x" + std::string(200, ')');
  const CommandResult outcome = TemporaryWorkspace().run_command(
      "ulimit -s 64; exec env -i \"$(command -v reachflow)\"",
      make_continuous_model("x", "time 1", "x' = " + nested, "x = 1"));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("out of memory"));
}

TEST(OutOfMemory, AddressSpaceLimitReducesTheThreadCount) {
  std::string boxes;
  for (int i = 0; i < 100; ++i) boxes += fmt::format("{{ x in [{0}, {0}.5] }} ", i);
  const CommandResult outcome = TemporaryWorkspace().run_command(
      "ulimit -v 1000000; reachflow --threads 1024 --unsafe 'x >= 200'",
      make_continuous_model("x", "time 1 no output", "x' = -0.001*x^2", boxes));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr(": SAFE"));
}

TEST(MemoryHeadroom, IsTheMinimumOverTheSystemAndItsControlGroups) {
  const TemporaryWorkspace workspace;
  const std::string root = split_text(workspace.run_command("pwd").out, "\n").front();
  EXPECT_EQ(read_memory_headroom(root), INT64_MAX);
  workspace.write_file("proc/meminfo",
                       "MemTotal: 900 kB\nMemAvailable:   70 kB\nSwapFree:  30 kB\n");
  EXPECT_EQ(read_memory_headroom(root), 100 * 1024);

  workspace.write_file("proc/self/cgroup", "0::/job/step\n");
  workspace.write_file("sys/fs/cgroup/job/step/memory.max", "max\n");
  workspace.write_file("sys/fs/cgroup/job/step/memory.stat", "anon 100\n");
  workspace.write_file("sys/fs/cgroup/job/memory.max", "5000\n");
  workspace.write_file("sys/fs/cgroup/job/memory.stat", "anon_thp 7\nanon 1000\nfile 3000\n");
  EXPECT_EQ(read_memory_headroom(root), 4000);

  workspace.write_file("proc/self/cgroup", "5:cpu:/other\n4:memory:/job\n0::/\n");
  workspace.write_file("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "3000\n");
  workspace.write_file("sys/fs/cgroup/memory/job/memory.stat", "total_rss 500\n");
  EXPECT_EQ(read_memory_headroom(root), 2500);
}

}  // namespace
}  // namespace reachflow::testing
