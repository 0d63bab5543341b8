// An analysis from `--save-final` gives the verdict of one longer analysis, or UNKNOWN.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/analysis.h"
#include "tests/support/command.h"

namespace reachflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

class RestartTest : public ::testing::Test {
 protected:
  void save_final_set(const std::string& model, const std::string& options = "") const {
    workspace_.write_file("m.model", model);
    const CommandResult outcome =
        workspace_.run_command("reachflow m.model --save-final m.init " + options);
    ASSERT_THAT(outcome.out, HasSubstr("Wrote m.init")) << outcome.out << outcome.err;
  }

  std::string verify_restart(const std::string& unsafe, const std::string& options = "") const {
    const CommandResult outcome = workspace_.run_command(fmt::format(
        "reachflow verify m.model --init m.init --json --unsafe '{}' {}", unsafe, options));
    return outcome.out + outcome.err;
  }

  static auto has_verdict(std::string_view verdict) {
    return HasSubstr(fmt::format(R"("verdict":"{}")", verdict));
  }

  const TemporaryWorkspace& get_workspace() const { return workspace_; }

 private:
  TemporaryWorkspace workspace_;
};

const char* const ltv_model =
    "continuous reachability { state var x  setting { time 1 fixed steps 0.1 } "
    "ltv ode { x' = t } init { x = 0 } }";
const char* const parameter_model =
    "continuous reachability { state var x  par { k in [0, 1] } setting { time 5 } "
    "ode { x' = k - x } init { x = 0 } }";

TEST_F(RestartTest, KeepsTheDependenceOnParameters) {
  save_final_set(parameter_model);
  EXPECT_THAT(verify_restart("x - k >= 0.01"), has_verdict("SAFE"));
  EXPECT_THAT(verify_restart("x >= 0.999"), has_verdict("UNSAFE"));
  EXPECT_THAT(verify_restart("x - k >= 0.5", "--par k=0"),
              AllOf(has_verdict("UNKNOWN"), HasSubstr("range of k")));
  EXPECT_THAT(verify_restart("x >= 2.5", "--par 'k in [2, 3]'"), has_verdict("UNKNOWN"));
}

TEST_F(RestartTest, KeepsElapsedTimeOverSeveralRestarts) {
  save_final_set(ltv_model);
  EXPECT_THAT(verify_restart("x >= 1.99"), has_verdict("UNSAFE"));
  EXPECT_THAT(verify_restart("x >= 2.01"), has_verdict("SAFE"));
  get_workspace().run_command(
      "reachflow m.model --init m.init --save-final next.init; mv next.init m.init");
  EXPECT_THAT(verify_restart("x >= 4.49"), has_verdict("UNSAFE"));
  EXPECT_THAT(verify_restart("x >= 4.51"), has_verdict("SAFE"));
}

TEST_F(RestartTest, KeepsTheTimeSpentInTheMode) {
  for (const char* const options : {"--set 'time 1'", "--set 'time 1 local time unbounded'"}) {
    save_final_set(
        "hybrid reachability { state var x  setting { local time 3 max jumps 0 } "
        "modes { a { ode { x' = 1 } } } init { a { x = 0 } } }",
        options);
    EXPECT_THAT(verify_restart("x >= 2.9"), has_verdict("UNSAFE"));
    EXPECT_THAT(verify_restart("x >= 3.1"), has_verdict("SAFE"));
  }
}

TEST_F(RestartTest, CounterexampleDoesNotDependOnTheRemainder) {
  const std::string model =
      "hybrid reachability { state var x  setting { time 1 max jumps 0 } "
      "modes { a { ode { x' = 0 } } } init { a { x = 0 } } }";
  get_workspace().write_file("m.model", model);
  get_workspace().write_file(
      "m.init", "init at time 1 exact { a { tm var u  x = u + [-1, 1]  u in [0, 3] } }");
  EXPECT_THAT(verify_restart("x >= 1.9"), has_verdict("UNSAFE"));
  EXPECT_THAT(verify_restart("x >= 3.5", "--timeout 0.5"), has_verdict("UNKNOWN"));
}

TEST_F(RestartTest, AfterAJumpIsAnOverApproximationAndInheritsTheJumpBound) {
  save_final_set(
      "hybrid reachability { state var x, c  setting { time 2.5 max jumps 1 } modes { "
      "count { ode { x' = 0  c' = 1 } inv { c <= 1 } } idle { ode { x' = 0  c' = 0 } } } jumps { "
      "count -> count guard { c = 1 } reset { c' := 0  x' := x + 1 } } "
      "init { count { x = 0  c = 0 } idle { x = 0  c = 0 } } }");
  EXPECT_THAT(verify_restart("x >= 2.5", "--set 'max jumps 100'"),
              AllOf(HasSubstr(R"("jump_bound_reached":true)"), HasSubstr("may omit runs")));
  get_workspace().run_command("reachflow m.model --set 'max jumps 9' --save-final m.init");
  EXPECT_THAT(verify_restart("x >= 2.5", "--set 'max jumps 9'"),
              AllOf(has_verdict("UNKNOWN"), HasSubstr("over-approximation")));
  EXPECT_THAT(verify_restart("x >= 9", "--set 'max jumps 9'"),
              AllOf(has_verdict("SAFE"), HasSubstr(R"("jump_bound_reached":false)")));
}

TEST_F(RestartTest, LegacyFormatIsAnOverApproximation) {
  get_workspace().write_file("m.model", ltv_model);
  get_workspace().write_file("m.init",
                             "# Contains every state at time 1, and others.\n"
                             "init { { tm var local_var_1  x = [0.5 , 0.5] + [-1e-9 , 1e-9] "
                             "local_t in [0 , 1]  local_var_1 in [-1 , 1] } }");
  EXPECT_THAT(verify_restart("x >= 1.5"), has_verdict("UNKNOWN"));
  EXPECT_THAT(verify_restart("x >= 2.01"), has_verdict("SAFE"));
  get_workspace().run_command("reachflow m.model --init m.init");
  EXPECT_THAT(
      get_workspace().run_command("reachflow outputs/m.flow --unsafe 'x >= 1.5' --json").out,
      has_verdict("UNKNOWN"));
}

TEST_F(RestartTest, ConvertPreservesParametersAndElapsedTime) {
  save_final_set(
      replace_all_occurrences(parameter_model, "ode { x' = k - x }", "ltv ode { x' = k*t }"));
  const TemporaryWorkspace& workspace = get_workspace();
  workspace.write_file("c.model",
                       workspace.run_command("reachflow convert m.model --init m.init").out);
  EXPECT_EQ(workspace.run_command("reachflow verify c.model --unsafe 'x - 50*k >= 0.01'").status,
            0);
  EXPECT_EQ(workspace.run_command("reachflow verify c.model --unsafe 'x >= 49'").status, 10);
}

TEST_F(RestartTest, IsOmittedWithANoteIfNoRunReachesTheHorizon) {
  const CommandResult outcome = get_workspace().run_command(
      "reachflow --save-final m.init",
      "hybrid reachability { state var x  setting { time 2 max jumps 0 } "
      "modes { a { ode { x' = 1 } inv { x <= 1 } } } init { a { x = 0 } } }");
  EXPECT_THAT(outcome.out, HasSubstr("no final set to save in m.init: no run reaches the horizon"));
  EXPECT_THAT(get_workspace().list_files(), Not(Contains("m.init")));
}

TEST_F(RestartTest, SegmentWithAFlagIsAcceptedAsAnInitialSet) {
  for (const char* const flag : {"false", "true"}) {
    const RecordedAnalysis analysis = analyze_text(fmt::format(
        "hybrid reachability {{ state var x  setting {{ time 1 max jumps 0 }} modes {{ a {{ ode {{ "
        "x' = 0 }} }} }} init {{ a {{ tm var u  x = [2 , 2] * u + [0 , 0]  local_t in [0 , 0.1]  "
        "u in [1 , 2]  {} }} }} }}",
        flag));
    EXPECT_NEAR(get_final_interval(analysis).get_lower(), 2, 1e-9);
    EXPECT_NEAR(get_final_interval(analysis).get_upper(), 4, 1e-9);
  }
}

}  // namespace
}  // namespace reachflow::testing
