// The `.cfg` file of a SpaceEx model, and the command-line overrides.
#include <gmock/gmock.h>

#include "parser/spaceex/spaceex_reader.h"
#include "tests/support/analysis.h"
#include "tests/support/spaceex_strings.h"

namespace reachflow::testing::spaceex_strings {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

TEST(SpaceExConfiguration, ParsesOrRejectsEveryLine) {
  const std::string xml = format_system("x", format_ramp_automaton(""));
  const std::string prefix = "initially = \"loc() == a &\n x == 0\"\n";
  for (const char* const suffix :
       {"forbidden = x >= 5\n  | x >= 0.5\n", "forbidden = x >= 5 | # or\n\n x >= 0.5",
        "forbidden = x >= 0.5\ndirections = box\ndirections = \"{x==0}\"",
        "forbidden = \"\"\nforbidden = x >= 0.5\nadditional-options = \"--rel-err 1\""})
    EXPECT_EQ(verify_spaceex_strings(xml, prefix + suffix), Verdict::Unsafe) << suffix;
  for (const auto& [suffix, message] : std::map<std::string, std::string>{
           {"Forbidden = x >= 5",
            "m.cfg:3:1: error: unknown key \"Forbidden\"; did you mean 'forbidden'?"},
           {"time_horizon = 5", "did you mean 'time-horizon'?"},
           {"forbidden = x >= 5\nforbidden = x <= 1", "defined twice"},
           {"forbidden = x >= 5\n - x >= 1", "unknown key"},
           {"forbidden = \"x >= 5\" | x <= 1", "follows the closing quote"},
           {"forbidden = \"x >= 5", "unterminated quoted value"},
           {"forbidden = \"x >= 5 |\n w >= 1\"",
            "m.cfg:4:2: error: the system has no variable 'w'"},
           {"forbidden = loc() == c", "has no location 'c'"},
           {"system = other", "m.cfg:3:10: error: \"other\" is not a component"},
           {"scenario = sup", "unknown scenario"},
           {"time-horizon = -x", "expected a number"},
           {"additional-options = \"--forbidden x>=1\"", "may change the semantics"}})
    expect_spaceex_error(xml, prefix + suffix, message);
  expect_spaceex_error(xml, "", "`initially` is missing");
  expect_spaceex_error(xml, std::string("\xFF\xFEs\0y\0s\0", 8), "UTF-16");
}

TEST(SpaceExConfiguration, TimeHorizonBoundsLocalTime) {
  const std::string xml = format_system("xc", format_location("a", "", "x' == 1 & c' == 1") +
                                                  format_transition("a", "a", "c >= 1", "c := 0"));
  const auto get_verdict = [&](std::string_view forbidden, std::string_view options) {
    return verify_spaceex_strings(xml, format_configuration("x == 0 & c == 0", forbidden, options));
  };
  EXPECT_EQ(get_verdict("x >= 5", "scenario = supp\ntime-horizon = 2"), Verdict::Unsafe);
  EXPECT_EQ(get_verdict("c >= 2.5", "scenario = stc\ntime-horizon = 2"), Verdict::Safe);
  EXPECT_EQ(get_verdict("c >= 2.5", "scenario = stc\ntime-horizon = -1"), Verdict::Unsafe);
  EXPECT_EQ(get_verdict("x >= 5", "scenario = simu\ntime-horizon = 2\nglobal-time-horizon = 4"),
            Verdict::Safe);
}

TEST(SpaceExConfiguration, DefaultScenarioIgnoresTimeHorizon) {
  const std::string xml = format_system("x", format_location("a", "", "x' == 1"));
  const std::string configuration = format_configuration("x == 0", "x >= 5", "time-horizon = 2");
  EXPECT_EQ(verify_spaceex_strings(xml, configuration), Verdict::Unsafe);
  EXPECT_THAT(read_spaceex_strings(xml, configuration).notes,
              Contains(HasSubstr("`time-horizon` has no effect")));
  const Source without_property{"m.cfg", replace_all_occurrences(configuration, "x >= 5", "")};
  ModelOverrides overrides;
  EXPECT_FALSE(read_spaceex({"m.xml", xml}, without_property, overrides)
                   .model.specification.bounds.is_unbounded());
  overrides.unsafe = {"--unsafe", "x >= 5"};
  EXPECT_TRUE(read_spaceex({"m.xml", xml}, without_property, overrides)
                  .model.specification.bounds.is_unbounded());
}

TEST(SpaceExConfiguration, GlobalTimeHorizonBoundsTotalTime) {
  const std::string xml =
      format_system("x", format_location("a", "", "x' == 1") + format_transition("a", "a", ""));
  EXPECT_EQ(
      verify_spaceex_strings(xml, format_configuration("x == 0", "x >= 5",
                                                       "scenario = simu\nglobal-time-horizon = 4")),
      Verdict::Safe);
}

TEST(SpaceExConfiguration, TimeOverrideReplacesTimeHorizon) {
  const std::string xml = format_system("x", format_location("a", "", "x' == 1"));
  const auto get_verdict = [&](const std::string& setting) {
    return verify_spaceex_strings(
        xml, format_configuration("x == 0", "x >= 5", "scenario = supp\ntime-horizon = 2"),
        make_overrides("--set", setting));
  };
  EXPECT_EQ(get_verdict("time 6"), Verdict::Unsafe);
  EXPECT_EQ(get_verdict("time 4"), Verdict::Safe);
  EXPECT_EQ(get_verdict("local time 6"), Verdict::Unsafe);
}

TEST(SpaceExConfiguration, UnsafeOverrideResolvesInputsOutputsAndProductModes) {
  const std::string xml = format_network(
      "xyu", format_component("p", "xyu",
                              format_location("a", "x <= 1", "x' == u") +
                                  format_location("b", "", "x' == -u") +
                                  format_transition("a", "b", "x >= 1")) +
                 format_component("q", "xyu",
                                  format_location("c", "0 <= u <= 1 & y == 2*x", "") +
                                      format_location("d", "2 <= u <= 3 & y == 2*x", "") +
                                      format_transition("c", "d", "")));
  const std::string configuration = format_configuration("loc(p) == a & loc(q) == c & x == 0", "");
  for (const auto& [unsafe, expected] :
       std::map<std::string, Verdict>{{"y >= 1.9", Verdict::Unsafe},
                                      {"y >= 2.1", Verdict::Safe},
                                      {"u in [1.2, 1.8]", Verdict::Safe},
                                      {"1.2 <= u <= 2.2", Verdict::Unsafe},
                                      {"q.c { u >= 2 }", Verdict::Safe},
                                      {"p.a & q.d { x <= -1 }", Verdict::Safe},
                                      {"p.a { y <= -1 } p.b { y <= -1 }", Verdict::Unsafe}})
    EXPECT_EQ(verify_spaceex_strings(xml, configuration, make_overrides("--unsafe", unsafe)),
              expected)
        << unsafe;
  for (const auto& [unsafe, message] : std::map<std::string, std::string>{
           {"u <= w", "--unsafe:1:6: error: the system has no variable 'w'"},
           {"q.e { u >= 2 }", "mode 'q.e' is not declared"},
           {"u' >= 2", "neither a prime"}})
    expect_spaceex_error(xml, configuration, message, make_overrides("--unsafe", unsafe));
}

TEST(SpaceExConfiguration, ParameterOverrideReplacesConstantRange) {
  const std::string xml = format_system("xk", format_location("a", "", "x' == k"), "", "k");
  const std::string configuration = format_configuration("x == 0 & 1 <= k <= 2", "x >= 25");
  EXPECT_EQ(verify_spaceex_strings(xml, configuration), Verdict::Safe);
  EXPECT_EQ(verify_spaceex_strings(xml, configuration, make_overrides("--par", "k=3")),
            Verdict::Unsafe);
  expect_spaceex_error(xml, format_configuration("x == 0 & k == 1 | x == 9 & k == 2", "x >= 25"),
                       "no parameter 'k'", make_overrides("--par", "k=1"));
}

}  // namespace
}  // namespace reachflow::testing::spaceex_strings
