// scripts/batch: which jobs run, which are reused, and what the table shows.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <ranges>

#include "tests/support/analysis.h"
#include "tests/support/command.h"

namespace reachflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class BatchCommandTest : public ::testing::Test {
 protected:
  BatchCommandTest() { workspace_.write_file("m.model", make_model("0")); }

  /// SAFE if `start` is below 1, and UNSAFE otherwise.
  static std::string make_model(const std::string& start) {
    return make_continuous_model("x", "time 1", "x' = 1", "x = " + start) + "unsafe { x >= 2 }";
  }

  void write_spaceex_model(const std::string& name) const {
    workspace_.write_file(
        name, R"(<sspaceex><component id="c"><param name="x" type="real"/><location id="1" )"
              R"(name="a"><flow>x'==1</flow></location></component></sspaceex>)");
  }

  void write_configuration(const std::string& name, int start) const {
    workspace_.write_file(name,
                          fmt::format("system = c\ninitially = \"x == {}\"\nforbidden = \"x <= -1\""
                                      "\ntime-horizon = 1\n",
                                      start));
  }

  void write_program(const std::string& script) const {
    workspace_.write_file("program", "#!/bin/sh\n" + script + "\n");
    workspace_.run_command("chmod +x program");
  }

  CommandResult run_batch(const std::string& arguments, const std::string& environment = "") const {
    return workspace_.run_command(fmt::format(
        "{} '{}' {}", environment, std::filesystem::absolute("scripts/batch").string(), arguments));
  }

  /// The verdict column, separated by spaces.
  std::string get_verdicts(const std::string& arguments,
                           const std::string& environment = "") const {
    const CommandResult outcome = run_batch(arguments, environment);
    std::string verdicts;
    for (const std::string& row : split_text(outcome.out, "\n") | std::views::drop(2))
      verdicts += (verdicts.empty() ? "" : " ") + split_text(row, " | ").at(2);
    return verdicts.empty() ? outcome.err : verdicts;
  }

  const TemporaryWorkspace& get_workspace() const { return workspace_; }

 private:
  TemporaryWorkspace workspace_;
};

TEST_F(BatchCommandTest, AreRerunIfTheInitFileChanges) {
  for (const std::string option : {"--init start.init", "--init=start.init"}) {
    get_workspace().write_file("start.init", "init { x = 0 }");
    EXPECT_EQ(get_verdicts("m.model -- " + option), "SAFE");
    get_workspace().write_file("start.init", "init { x = 3 }");
    EXPECT_EQ(get_verdicts("m.model -- " + option), "UNSAFE");
  }
  EXPECT_EQ(run_batch("m.model -- --init missing.init").status, 2);
}

TEST_F(BatchCommandTest, AreRerunIfTheConfigurationChanges) {
  write_spaceex_model("s.XML");
  for (const auto& [file, arguments] :
       {std::pair("other.cfg", "s.XML -- --config=other.cfg"), {"s.cfg", "s.XML"}}) {
    write_configuration(file, 0);
    EXPECT_EQ(get_verdicts(arguments), "SAFE");
    write_configuration(file, -3);
    EXPECT_EQ(get_verdicts(arguments), "UNSAFE");
  }
}

TEST_F(BatchCommandTest, AreRerunIfTheProgramChanges) {
  write_program(R"(echo '{"verdict":"UNSAFE"}')");
  EXPECT_EQ(get_verdicts("m.model --program ./program"), "UNSAFE");
  write_program("exec reachflow \"$@\"");
  EXPECT_EQ(get_verdicts("m.model --program ./program"), "SAFE");
}

TEST_F(BatchCommandTest, AreRetriedUntilTheyHaveAVerdict) {
  write_program(R"script(calls=$(dirname "$0")/calls; echo >>"$calls"
    case $(wc -l <"$calls") in
      1) echo 'transient failure' >&2; exit 1 ;;
      2) echo '{"verdict":"UNKNOWN","reason":"interrupted"}'; exit 20 ;;
      *) exec reachflow "$@" ;;
    esac)script");
  const CommandResult failure = run_batch("m.model --program ./program");
  EXPECT_EQ(failure.status, 1);
  EXPECT_THAT(failure.out, AllOf(HasSubstr("| ERROR |"), HasSubstr("transient failure")));
  for (const char* const expected : {"ERROR", "SAFE", "SAFE"})
    EXPECT_EQ(get_verdicts("m.model --program ./program"), expected);
  EXPECT_EQ(get_workspace().read_text("calls"), "\n\n\n");
}

TEST_F(BatchCommandTest, FollowSymbolicLinksAndIgnoreExtensionCase) {
  get_workspace().write_file("suite/b.MODEL", make_model("3"));
  get_workspace().write_file("linked/m.model", make_model("4"));
  get_workspace().run_command(
      "cd suite && ln -s ../m.model a.model && ln -s ../linked c && ln -s missing d.model && "
      "ln -s . loop");
  EXPECT_EQ(get_verdicts("suite"), "SAFE UNSAFE UNSAFE ERROR");
}

TEST_F(BatchCommandTest, ShowTheJumpBoundTheMarginAndTheNotes) {
  write_program(R"(echo '{"verdict":"SAFE","max_jumps":1,"jump_bound_reached":true,)"
                R"("margin":0.25,"notes":["first","second"]}')");
  EXPECT_THAT(run_batch("m.model --program ./program").out,
              HasSubstr("| 1, may have cut runs short | 0.25 | first; second |"));
  EXPECT_THAT(get_workspace().read_text("batch/results.csv"),
              AllOf(HasSubstr(R"("jobs","max_jumps","jump_bound_reached","margin","notes")"),
                    HasSubstr(R"(",1,true,0.25,"first; second")")));
}

TEST_F(BatchCommandTest, IgnoreTheSettingsOfGnuParallel) {
  get_workspace().write_file("n.model", make_model("3"));
  get_workspace().write_file("home/.parallel/config", "--dry-run\n");
  EXPECT_EQ(get_verdicts("m.model n.model --jobs 1", "HOME=$PWD/home PARALLEL=-X"), "SAFE UNSAFE");
}

TEST_F(BatchCommandTest, AcceptOptionsThatTheBatchAlsoSets) {
  EXPECT_EQ(get_verdicts("m.model -- --threads 1 --timeout=20 --json --image pictures/a.svg"),
            "SAFE");
  EXPECT_EQ(get_workspace().run_command("test -s batch/jobs/*/pictures/a.svg").status, 0);
}

TEST_F(BatchCommandTest, RunOnTheLocalHostOfAHostsFile) {
  get_workspace().write_file("hosts", ":\n");
  EXPECT_EQ(get_verdicts("m.model --sshloginfile hosts", "HOME=$PWD/home"), "SAFE");
}

}  // namespace
}  // namespace reachflow::testing
