#include <fmt/core.h>
#include <gmock/gmock.h>

#include "parser/source.h"
#include "tests/support/oracle.h"

namespace reachflow::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

///

/// Returns a network of a timer, which opens a valve at t = 1, and a tank, which then fills at
/// `rate`.
std::string make_plant_model(const std::string& rate, const std::string& additional_text = "") {
  return fmt::format(R"(hybrid reachability {{ state var h  setting {{ time 3  max jumps 4 }}
    automaton timer {{ state var c
      modes {{ early {{ ode {{ c' = 1 }} inv {{ c <= 1 }} }}  late {{ ode {{ c' = 1 }} }} }}
      jumps {{ early -> late  label {{ open }}  guard {{ c = 1 }} }}  init {{ early {{ c = 0 }} }} }}
    automaton tank {{
      modes {{ shut {{ ode {{ h' = 0 }} }}  filling {{ ode {{ h' = {} }} }} }}
      jumps {{ shut -> filling  label {{ open }} }} }}
    {} init {{ tank.shut {{ h = 0 }} }} }})",
                     rate, additional_text);
}

TEST(NetworkComposition, SynchronizesEdgesWithTheSameLabel) {
  for (const auto& [rate, level] : {std::pair("1", 2.0), {"1 - h", 1 - std::exp(-2.0)}}) {
    const RecordedAnalysis analysis =
        analyze_text(make_plant_model(rate) + "unsafe { timer.early & tank.filling { } }");
    EXPECT_EQ(analysis.report.verdict, Verdict::Safe);
    EXPECT_EQ(find_uncovered_sample(analysis), "");
    EXPECT_NEAR(analysis.report.final->at(0).get_lower(), level, 1e-4);
    EXPECT_NEAR(analysis.report.final->at(0).get_upper(), level, 1e-4);
    const Report late_report =
        decide_text(make_plant_model(rate) + "unsafe { tank.filling { h >= 0.5  timer.c <= 2 } }");
    ASSERT_EQ(late_report.verdict, Verdict::Unsafe);
    EXPECT_EQ(late_report.counterexample->mode, "timer.late.tank.filling");
  }
}

TEST(NetworkComposition, BlocksLabelIfOneParticipantHasNoEdge) {
  const std::string blocking_automaton =
      "automaton idle { label { open } modes { m { ode { } } } }";
  EXPECT_EQ(decide_text(make_plant_model("1", blocking_automaton) + "unsafe { tank.filling { } }")
                .verdict,
            Verdict::Safe);
}

TEST(NetworkComposition, ConstructsProductModesOnDemand) {
  std::string copies;
  for (int i = 0; i < 50; ++i) copies += fmt::format("automaton t{} like timer {{ }}\n", i);
  const RecordedAnalysis analysis =
      analyze_text(make_plant_model("1 - h", copies) + "unsafe { t7.early & t49.late { } }");
  EXPECT_EQ(analysis.report.verdict, Verdict::Safe);
  const ModeId last = analysis.segments.back().mode;
  EXPECT_EQ(analysis.model.system.automaton->find_mode(
                analysis.model.system.automaton->get_mode(last).name),
            last);
}

TEST(NetworkComposition, ReportsInvalidDeclarations) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {make_plant_model("1", "automaton two { modes { m { ode { h' = 1 } } } }"),
       "both tank and two define the derivative of 'h'"},
      {make_plant_model("c"), "'c' is not declared"},
      {make_plant_model("1", "automaton two like tanks { }"), "did you mean 'tank'?"},
      {make_plant_model("1", "automaton two like timer { k = 1 }"), "no parameter 'two.k'"},
      {make_plant_model("1", "automaton two { modes { a { ode { } } b { ode { } } } }"),
       "initial mode of two"},
      {make_plant_model("1") + "unsafe { filling { } }", "write AUTOMATON.MODE"},
      {make_plant_model("1") + "unsafe { tank.shut & tank.filling { } }",
       "'tank.filling' is a second mode"},
      {make_plant_model("1",
                        "automaton s for tank { modes { m { ode { } } } init { m { h = 5 } } }"),
       "its local variables"},
      {make_plant_model("1", "automaton s for tank { modes { m { ode { } urgent } } }"),
       "cannot be urgent"}};
  for (const auto& test_case : cases)
    EXPECT_THAT([&] { parse_test_model(test_case.first); },
                ThrowsMessage<InputError>(HasSubstr(test_case.second)));
}

/// Returns a model in which x increases at `rate` until the urgent `guard` holds, and then
/// decreases.
std::string make_urgent_model(const std::string& rate, const std::string& guard) {
  return fmt::format(R"(hybrid reachability {{ state var x, c  setting {{ time 4  max jumps 3 }}
    modes {{ up {{ ode {{ x' = {}  c' = 1 }} }}  through {{ ode {{ x' = 100  c' = 1 }} urgent }}  down {{ ode {{ x' = -1  c' = 1 }} }} }}
    jumps {{ up -> through  guard {{ {} }}  urgent   through -> down }}
    init {{ up {{ x in [0, 0.1]  c = 0 }} }} }})",
                     rate, guard);
}

TEST(UrgentJump, StopsTimeInEveryEngine) {
  for (const char* const rate : {"1", "[1, 2]", "1 + x", "1 + x^2"}) {
    for (const char* const guard : {"x >= 1", "x = 1", "x in [1, 1.01]  c >= 0.1"}) {
      const std::string text = make_urgent_model(rate, guard);
      SCOPED_TRACE(text);
      EXPECT_EQ(find_uncovered_sample(analyze_text(text)), "");
      EXPECT_EQ(decide_text(text + "unsafe { x >= 1.1 }").verdict, Verdict::Safe);
      EXPECT_EQ(decide_text(text + "unsafe { down { x <= 0.5 } }").verdict, Verdict::Unsafe);
    }
  }
}

TEST(UrgentJump, RejectsCounterexampleThatCrossesNarrowGuard) {
  // The guard is too narrow for an enclosure or a simulation to detect, but it stops every run.
  const std::string text =
      make_urgent_model("1 + x^2", "x in [1, 1.0001]  c + 1e-3*x^2 in [0, 9]") +
      "unsafe { up { x >= 2 } }";
  EXPECT_NE(analyze_text(text).report.verdict, Verdict::Unsafe);
}

TEST(UrgentJump, RetainsRunsThatDoNotIntersectGuard) {
  const std::string text = make_urgent_model("[1, 2]", "x >= 1  c <= 0.7");
  EXPECT_EQ(decide_text(text + "unsafe { up { x > 1  c <= 0.7 } }").verdict, Verdict::Safe);
  EXPECT_EQ(decide_text(text + "unsafe { up { x >= 5 } }").verdict, Verdict::Unsafe);
}

TEST(AssumeGuarantee, UsesAbstractionOnlyIfAssumptionIsDeclared) {
  const std::string text = read_file("models/networks/tank_controller.model");
  const Report report = decide_text(text);
  EXPECT_EQ(report.verdict, Verdict::Safe);
  EXPECT_THAT(report.notes, Contains("the proof is that of the network with its abstractions"));
  const Report unassumed = decide_text(replace_all_occurrences(text, " assuming tank", ""));
  EXPECT_EQ(unassumed.verdict, Verdict::Safe);
  EXPECT_THAT(unassumed.notes, Contains(HasSubstr("so it was not used")));
}

TEST(AssumeGuarantee, RejectsAbstractionThatDoesNotSimulateComponent) {
  const std::string property = "unsafe { h >= 1.5 }";
  const auto make_abstraction = [](const std::string& filling, const std::string& jump) {
    return fmt::format(
        "automaton s for tank {{ modes {{ shut {{ ode {{ }} }} filling {{ {} }} }} "
        "jumps {{ shut -> filling {} }} init {{ shut {{ }} }} }}",
        filling, jump);
  };
  for (const std::string& invalid_abstraction :
       {make_abstraction("ode { h' in [0, 0.5] }", "label { open }"),
        make_abstraction("ode { h' = 1 } inv { h <= 1 }", "label { open }"),
        make_abstraction("ode { h' = 1 }", "label { open } guard { h >= 1 }"),
        make_abstraction("ode { h' = 1 }", "label { open } reset { h' := -5 }"),
        make_abstraction("ode { h' = 1 }", "")}) {
    const Report report = decide_text(make_plant_model("1", invalid_abstraction) + property);
    EXPECT_EQ(report.verdict, Verdict::Unsafe) << invalid_abstraction;
    EXPECT_THAT(report.notes, Contains(HasSubstr("abstraction s does not simulate automaton tank")))
        << invalid_abstraction;
  }
  const std::string coarse_abstraction = make_abstraction("ode { h' in [0, 1] }", "label { open }");
  EXPECT_THAT(decide_text(make_plant_model("0.5", coarse_abstraction) + property).notes,
              Contains(HasSubstr("was not proved safe")));
  EXPECT_THAT(
      decide_text(make_plant_model("0.5*cos(h)^2 + 0.1", coarse_abstraction) + "unsafe { h > 2 }")
          .notes,
      Contains(HasSubstr("the proof is that")));
}

}  // namespace
}  // namespace reachflow::testing
