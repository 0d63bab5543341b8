// An edited or corrupt saved file is rejected or yields UNKNOWN, and no token is ignored.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/analysis.h"
#include "tests/support/command.h"

namespace reachflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class EditedFileTest : public ::testing::Test {
 protected:
  /// Writes `model` to m.model, and runs `command`.
  void run_model(const std::string& model, const std::string& command = "reachflow m.model") const {
    workspace_.write_file("m.model", model);
    ASSERT_EQ(workspace_.run_command(command).err, "");
  }

  /// Applies the sed `script` to `file`, writes the result to `edited`, and returns the output of
  /// `command`.
  std::string run_command_on_edited_file(const std::string& file, const std::string& script,
                                         const std::string& command) const {
    const CommandResult outcome =
        workspace_.run_command(fmt::format("sed -E '{}' {} >edited && {}", script, file, command));
    return outcome.out + outcome.err;
  }

  std::string recheck_edited_flow(const std::string& script,
                                  const std::string& unsafe = "x >= 9") const {
    return run_command_on_edited_file("outputs/m.flow", script,
                                      fmt::format("reachflow edited --json --unsafe '{}'", unsafe));
  }

  static auto has_verdict(std::string_view verdict) {
    return HasSubstr(fmt::format(R"("verdict":"{}")", verdict));
  }

  static auto has_error(const std::string& message) {
    return AllOf(ContainsRegex("^edited:[0-9]+:[0-9]+: error: "), HasSubstr(message));
  }

  static std::string make_ramp_model(const std::string& header) {
    return fmt::format(
        "continuous reachability {{ state var x  setting {{ time 1  fixed steps 0.5 }} "
        "{} {{ x' = 1 }} init {{ {{ x in [0, 1] }} {{ x in [4, 5] }} }} }}",
        header);
  }

 private:
  TemporaryWorkspace workspace_;
};

TEST_F(EditedFileTest, TrailingWhitespacePreservesAnnotationFlags) {
  run_model(make_hybrid_model("x", "local time 1  max jumps 0", "a { ode { x' = 1 } }", "a -> a",
                              "a { x in [0, 1] }"));
  EXPECT_THAT(recheck_edited_flow("s/$/ \\t/"), HasSubstr(R"("jump_bound_reached":true)"));
  EXPECT_THAT(recheck_edited_flow("s/$/ \\t/", "x >= 1.8"), has_verdict("UNSAFE"));
  EXPECT_THAT(recheck_edited_flow("/#: jump-bound/d"), HasSubstr(R"("jump_bound_reached":true)"));
}

TEST_F(EditedFileTest, RejectsMalformedAndDuplicateAnnotations) {
  run_model(make_hybrid_model("x", "time 1  max jumps 0", "a { ode { x' = 1 } }", "a -> a",
                              "a { x in [0, 1] }"));
  for (const char* script : {"s/#: horizon 1/& 000/", "s/#: completed/& no/", "s/reached/Reached/",
                             "s/ initial/& 2/", "s/ real/ really/", "/#: segment 0/p"})
    EXPECT_THAT(recheck_edited_flow(script), has_error("malformed `#:` annotation")) << script;
  for (const char* script : {"/#: horizon/p", "/#: jump-bound/p", "/#: segments/p"})
    EXPECT_THAT(recheck_edited_flow(script), has_error("duplicate annotation")) << script;
}

TEST_F(EditedFileTest, HorizonMismatchYieldsUnknown) {
  const auto is_incomplete = AllOf(has_verdict("UNKNOWN"), HasSubstr("do not end at its horizon"));
  run_model(make_ramp_model("poly ode"));
  EXPECT_THAT(recheck_edited_flow(""), has_verdict("SAFE"));
  EXPECT_THAT(recheck_edited_flow("s/#: horizon 1/#: horizon 5/"), is_incomplete);
  EXPECT_THAT(recheck_edited_flow("/#: segment 2/d", "x >= 5.8"), is_incomplete);
  run_model(make_ramp_model("lti ode"));
  EXPECT_THAT(recheck_edited_flow(""), has_verdict("SAFE"));
  EXPECT_THAT(recheck_edited_flow("s/step 0.5/step 0.05/"), is_incomplete);
}

TEST_F(EditedFileTest, RejectsDuplicateSegmentDomain) {
  run_model(make_ramp_model("poly ode"));
  EXPECT_THAT(recheck_edited_flow("s/^local_var_1 in.*/& local_var_1 in [0, 0]/"),
              has_error("'local_var_1' is defined twice"));
  EXPECT_THAT(recheck_edited_flow("s/^local_var_1 in.*/& tm var a/"),
              has_error("`tm var` must precede"));
}

TEST_F(EditedFileTest, LinearFlowpipesRequireInitialSetAndStep) {
  run_model(make_ramp_model("lti ode"));
  EXPECT_THAT(recheck_edited_flow("/^init/,/^linear/{/^linear/!d}"),
              has_error("require a set in `init`"));
  EXPECT_THAT(recheck_edited_flow("s/step 0.5/step -0.5/"),
              has_error("must be non-negative, but is -0.5"));
  EXPECT_THAT(recheck_edited_flow("s/^local_var_1 in.*/& false/"), has_verdict("SAFE"));
}

TEST_F(EditedFileTest, RejectsSavedRangeWithoutValue) {
  run_model(make_ramp_model("poly ode"), "reachflow m.model --save-final m.init");
  for (const std::string name : {"y", "local_time"}) {
    EXPECT_THAT(run_command_on_edited_file("m.init", "s/^local_t in.*/& " + name + " in [5, 6]/",
                                           "reachflow m.model --init edited"),
                has_error("'" + name + "' is not a state variable"));
  }
}

TEST_F(EditedFileTest, ReadsSavedTimeCommentAfterEmptyLine) {
  run_model(make_ramp_model("poly ode"), "reachflow m.model --save-final m.init");
  EXPECT_THAT(run_command_on_edited_file(
                  "m.init", R"(1s/.*/\n# Contains every state at time 1./; s/init at.*/init/)",
                  "reachflow verify m.model --init edited --json --unsafe 'x >= 5'"),
              AllOf(has_verdict("UNKNOWN"), HasSubstr("saved at time 1")));
}

TEST_F(EditedFileTest, RejectsDuplicateVerdictAndInvalidShardIndex) {
  run_model(make_ramp_model("ode") + "unsafe { x >= 5.8 }",
            "for k in 1 2; do reachflow verify m.model --shard $k/2 --json >$k.json; done");
  const std::string merge = "reachflow merge 1.json edited --json";
  EXPECT_THAT(run_command_on_edited_file("2.json", "", merge), has_verdict("UNSAFE"));
  EXPECT_THAT(run_command_on_edited_file("2.json", R"(s/"completed"/"verdict":"SAFE",&/)", merge),
              has_error(R"(duplicate JSON key "verdict")"));
  for (const std::string index : {"2.5", "4294967298"}) {
    EXPECT_THAT(
        run_command_on_edited_file("1.json", R"(s/"index":1/"index":)" + index + "/", merge),
        has_error(index + " is not a 32-bit integer"));
  }
}

TEST_F(EditedFileTest, RejectsDuplicateCertificateKey) {
  run_model(make_continuous_model("x", "time unbounded", "x' = -x^3", "x in [0, 1]") +
                "unsafe { x >= 2 }",
            "reachflow verify m.model --method paving --certificate proof");
  const std::string check = "reachflow check m.model --certificate edited --json";
  EXPECT_THAT(run_command_on_edited_file("proof", "", check), has_verdict("SAFE"));
  EXPECT_THAT(run_command_on_edited_file("proof", R"(s/"box"/"box":[[5,6]],&/)", check),
              has_error(R"(duplicate JSON key "box")"));
}

TEST_F(EditedFileTest, ReplayRejectsMismatchedVariablesAndModes) {
  run_model(
      "hybrid reachability { state var x  par { k in [1, 2] } setting { time 3  max jumps 1 } "
      "modes { a { ode { x' = k - x } } b { ode { x' = x } } c { ode { x' = x } } } "
      "jumps { a -> b guard { x >= 0.5 } } init { a { x = 0 } } } unsafe { b { x >= 3 } }",
      "reachflow verify m.model --json >run.json");
  const auto replay_edited = [&](const std::string& script) {
    return run_command_on_edited_file("run.json", script,
                                      "reachflow simulate m.model --replay edited");
  };
  EXPECT_THAT(replay_edited(""), HasSubstr("\n1,b,"));
  EXPECT_THAT(replay_edited(R"(s/"k":[^}]*//)"), has_error("no value for the parameter 'k'"));
  EXPECT_THAT(replay_edited(R"(s/"initial":\{/&"y":1,/)"),
              has_error(R"(state variables of the model, ["x"])"));
  EXPECT_THAT(replay_edited(R"(s/"initial":\{/&"x":1,/)"), has_error("duplicate JSON key"));
  EXPECT_THAT(replay_edited(R"(s/"b","duration"/"c","duration"/)"), has_error("not the target"));
}

}  // namespace
}  // namespace reachflow::testing
