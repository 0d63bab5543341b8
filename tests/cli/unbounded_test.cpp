#include <gmock/gmock.h>

#include <regex>

#include "tests/support/analysis.h"
#include "tests/support/command.h"

namespace reachflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;

TEST(UnboundedExamples, AreSafeAndTheirVariantsAreUnsafe) {
  const auto paths = list_model_files("models/unbounded");
  ASSERT_EQ(paths.size(), 5U);
  for (const std::filesystem::path& path : paths) {
    const std::string text = read_file(path);
    std::smatch tighter;
    ASSERT_TRUE(std::regex_search(text, tighter, std::regex(R"(--par \w+=[0-9.]*[0-9])"))) << path;
    const TemporaryWorkspace workspace;
    EXPECT_EQ(workspace.run_command("reachflow verify", text).status, 0) << path;
    const CommandResult refuted = workspace.run_command("reachflow verify " + tighter.str(), text);
    EXPECT_EQ(refuted.status, 10) << path;
    EXPECT_THAT(refuted.out, HasSubstr("A run starts with")) << path;
  }
}

TEST(Certificate, IsSavedCheckedAndDrawn) {
  const TemporaryWorkspace workspace;
  workspace.write_file("room.model", read_file("models/unbounded/radiator.model"));
  EXPECT_THAT(workspace.run_command("reachflow room.model").out,
              AllOf(HasSubstr(": SAFE"), HasSubstr("Wrote outputs/room.certificate")));
  const std::string check = "reachflow check room.model --certificate ";
  EXPECT_EQ(workspace.run_command(check + "outputs/room.certificate --image room.svg").status, 0);
  EXPECT_THAT(workspace.list_files(), Contains("room.svg"));
  const CommandResult other =
      workspace.run_command(check + "outputs/room.certificate --par warmest=22");
  EXPECT_EQ(other.status, 20);
  EXPECT_THAT(other.out, HasSubstr("the certificate is rejected"));
  const std::string saved = workspace.read_text("outputs/room.certificate");
  for (const std::string& damaged :
       {saved.substr(0, saved.size() / 2), std::string("[]"),
        std::regex_replace(saved, std::regex("\"on\""), "\"other\""),
        std::regex_replace(saved, std::regex(R"("duration":[^,]*)"), R"("duration":0)")}) {
    workspace.write_file("damaged", damaged);
    EXPECT_EQ(workspace.run_command(check + "damaged").status, 2);
  }
}

TEST(Certificate, ImageHasNoScaleForAnUnboundedVariable) {
  const TemporaryWorkspace workspace;
  const std::string text =
      make_continuous_model("x, y", "time unbounded", "x' = -x  y' = 1", "x = 1  y = 5");
  EXPECT_EQ(
      workspace.run_command("reachflow verify --unsafe 'x >= 2' --image proof.svg", text).status,
      0);
  EXPECT_THAT(workspace.read_text("proof.svg"),
              AllOf(HasSubstr("any y"), ::testing::Not(HasSubstr("any x"))));
}

TEST(DiscreteModel, CountsSteps) {
  const TemporaryWorkspace workspace;
  workspace.write_file("double.model",
                       "discrete reachability { state var x setting { steps 3 } map { x' := 2*x } "
                       "init { x = 1 } } unsafe { x >= 16 }");
  EXPECT_EQ(workspace.run_command("reachflow simulate double.model --runs 1").out,
            "run,mode,time,x\n1,map,0,1\n1,map,1,2\n1,map,2,4\n1,map,3,8\n");
  EXPECT_THAT(workspace.run_command("reachflow double.model").out,
              HasSubstr("unsafe set within 3 steps"));
  EXPECT_THAT(workspace.run_command("reachflow outputs/double.flow").out, HasSubstr(": SAFE"));
  for (const std::string steps : {"4", "unbounded"}) {
    EXPECT_THAT(
        workspace.run_command("reachflow verify double.model --set 'steps " + steps + "'").out,
        HasSubstr("in the unsafe set at step 4"));
    EXPECT_THAT(workspace
                    .run_command("reachflow simulate double.model --set 'steps " + steps +
                                 "' --replay counterexamples/double.counterexample")
                    .out,
                HasSubstr("1,map,4,16\n"));
  }
  EXPECT_THAT(workspace.run_command("reachflow double.model --set 'time 3'").err,
              HasSubstr("`steps N`"));
}

}  // namespace
}  // namespace reachflow::testing
