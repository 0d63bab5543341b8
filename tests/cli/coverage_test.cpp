// The coverage of a proof in the reports: margin, end time and jump bound.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/analysis.h"
#include "tests/support/command.h"

namespace reachflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

/// Every run ends at t = 2, with x = 1.
std::string make_counting_model() {
  return make_hybrid_model("x, c", "time 10  max jumps 1  no output",
                           "a { ode { x' = 0  c' = 1 + 0*c^2 } inv { c <= 1 } }",
                           "a -> a guard { c = 1 } reset { c' := 0  x' := x + 1 }",
                           "a { x in [-1, 0]  c = 0 }") +
         "unsafe { 0.1*x >= 0.25 }";
}

TEST(ProofCoverage, EveryReportHasMarginEndTimeAndJumpBound) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model", make_counting_model());
  ASSERT_EQ(workspace
                .run_command("reachflow verify m.model --shard 1/2 --json >1.json && "
                             "reachflow verify m.model --shard 2/2 --json >2.json")
                .status,
            0);
  for (const std::string command :
       {"reachflow m.model", "reachflow verify m.model", "reachflow merge 1.json 2.json"}) {
    EXPECT_THAT(workspace.run_command(command).out,
                AllOf(HasSubstr("missed by at least 0.149999"), HasSubstr("all end by t = 2"),
                      HasSubstr("The jump bound may have cut runs short")))
        << command;
    const auto report = nlohmann::json::parse(workspace.run_command(command + " --json").out);
    EXPECT_NEAR(report.at("margin").get<double>(), 0.15, 1e-9) << command;
    EXPECT_NEAR(report.at("runs_end_by").get<double>(), 2, 1e-6) << command;
    EXPECT_EQ(report.at("jump_bound_reached"), true) << command;
  }
}

TEST(ProofCoverage, CheckReportsAnEmptyUnsafeSet) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model", make_counting_model());
  EXPECT_THAT(workspace.run_command("reachflow check m.model --unsafe 'x >= 1  x <= 0'").out,
              HasSubstr("no state satisfies the unsafe set"));
  EXPECT_EQ(workspace.run_command("reachflow verify m.model --unsafe 'x >= 1  x <= 0'").status, 20);
}

TEST(ProofCoverage, CertificateCheckReportsDependenceOnTheJumpBound) {
  const TemporaryWorkspace workspace;
  workspace.write_file(
      "m.model", make_hybrid_model("x", "time unbounded  max jumps 0",
                                   "a { ode { x' = 2 - x } inv { x <= 1 } } b { ode { x' = 0 } }",
                                   "a -> b guard { x >= 1 }", "a { x = 0 }") +
                     "unsafe { b { } }");
  const std::string options = " m.model --certificate proof.json";
  ASSERT_EQ(workspace.run_command("reachflow verify --method paving" + options).status, 0);
  EXPECT_THAT(workspace.run_command("reachflow check" + options).out,
              HasSubstr("The jump bound may have cut runs short"));
}

}  // namespace
}  // namespace reachflow::testing
