// A .flow file records that its proof was vacuous, and checking the file gives the same UNKNOWN.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/analysis.h"
#include "tests/support/command.h"

namespace reachflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class VacuousProofTest : public ::testing::Test {
 protected:
  nlohmann::json run_analysis(const std::string& command, const std::string& input = "") const {
    return nlohmann::json::parse(workspace_.run_command(command + " --json", input).out);
  }

  nlohmann::json recheck_flow_with_unsafe_set(const std::string& unsafe) const {
    return run_analysis("reachflow outputs/out.flow --unsafe '" + unsafe + "'");
  }

  void expect_same_unknown(const std::string& model, const std::string& cause) const {
    const nlohmann::json original = run_analysis("reachflow", model);
    EXPECT_EQ(original["verdict"], "UNKNOWN");
    EXPECT_THAT(original["reason"].get<std::string>(), HasSubstr(cause));
    const nlohmann::json rechecked = run_analysis("reachflow outputs/out.flow");
    for (const char* const key : {"verdict", "reason", "completed", "margin"})
      EXPECT_EQ(rechecked[key], original[key]) << key;
  }

  /// x reaches 0 at t = 1, where both flows point across the boundary.
  static std::string make_relay_model() {
    return make_hybrid_model("x, t", "time 10  max jumps 20",
                             "up { ode { x' = 1  t' = 1 } inv { x <= 0 } } "
                             "down { ode { x' = -1  t' = 1 } inv { x >= 0 } }",
                             "up -> down guard { x >= 0 }  down -> up guard { x <= 0 }",
                             "up { x = -1  t = 0 }") +
           "unsafe { t >= 5 }";
  }

  TemporaryWorkspace workspace_;
};

TEST_F(VacuousProofTest, UnprovedSlidingAppliesToEveryUnsafeSet) {
  expect_same_unknown(make_relay_model(), "between two modes");
  EXPECT_EQ(recheck_flow_with_unsafe_set("t >= 6")["verdict"], "UNKNOWN");
  EXPECT_EQ(recheck_flow_with_unsafe_set("x <= -0.5")["verdict"], "UNSAFE");
}

TEST_F(VacuousProofTest, MissingInitialStateAppliesToEveryUnsafeSet) {
  expect_same_unknown(
      make_hybrid_model("x", "time 1  max jumps 0", "a { ode { x' = 1 } inv { x <= 1 } }", "",
                        "a { x in [2, 3] }") +
          "unsafe { x >= 5 }",
      "no run starts");
  EXPECT_EQ(recheck_flow_with_unsafe_set("x >= 6")["verdict"], "UNKNOWN");
}

TEST_F(VacuousProofTest, EmptyUnsafeSetDoesNotApplyToItsReplacement) {
  // The scheme selects the format: Taylor models or linear maps.
  for (const std::string scheme : {"poly", "lti"}) {
    expect_same_unknown("continuous reachability { state var x  setting { time 1 } " + scheme +
                            " ode { x' = -x } init { x in [0, 1] } } unsafe { x >= 3  x <= -3 }",
                        "no state satisfies the unsafe set");
    EXPECT_EQ(recheck_flow_with_unsafe_set("x >= 3")["verdict"], "SAFE");
    EXPECT_EQ(recheck_flow_with_unsafe_set("x >= 4  x <= 3")["verdict"], "UNKNOWN");
    EXPECT_EQ(
        run_analysis("sed '/<= -3/d; /withdrawn-proof/d' outputs/out.flow | reachflow")["verdict"],
        "SAFE");
  }
}

TEST_F(VacuousProofTest, UnreachableUnsafeModeIsNotVacuous) {
  const std::string network =
      "hybrid reachability { state var x  setting { time 1  max jumps 1 } "
      "automaton p { modes { a { ode { x' = 1 } } b { ode { x' = 0 } } } init { a { } } } "
      "automaton q { modes { c { ode { } } } } init { x = 0 } } unsafe { p.b { } }";
  EXPECT_EQ(run_analysis("reachflow", network)["verdict"], "SAFE");
  EXPECT_THAT(workspace_.read_text("outputs/out.flow"),
              AllOf(HasSubstr("#: reachflow-format 1\n"), Not(HasSubstr("withdrawn-proof"))));
  EXPECT_EQ(run_analysis("reachflow outputs/out.flow")["verdict"], "SAFE");
}

TEST_F(VacuousProofTest, RejectsMalformedAndDuplicateAnnotation) {
  run_analysis("reachflow", make_relay_model());
  EXPECT_THAT(workspace_.read_text("outputs/out.flow"), HasSubstr("#: reachflow-format 2\n"));
  for (const std::string script :
       {"s/proof system/proof other/", "s/proof system.*/proof system/", "/withdrawn-proof/p"}) {
    const CommandResult result =
        workspace_.run_command("sed '" + script + "' outputs/out.flow | reachflow");
    EXPECT_EQ(result.status, 2) << script;
    EXPECT_THAT(result.err, HasSubstr("annotation")) << script;
  }
}

}  // namespace
}  // namespace reachflow::testing
