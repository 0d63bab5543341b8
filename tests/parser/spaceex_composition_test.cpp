// Networks of SpaceEx components: bindings, constants, controlled variables and synchronization.
#include <gmock/gmock.h>

#include "tests/support/analysis.h"
#include "tests/support/spaceex_strings.h"
#include "writers/model_writer.h"

namespace reachflow::testing::spaceex_strings {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;

TEST(SpaceExComposition, ReadsNetworkWithBindingsConstantsAndLabels) {
  const std::string xml = read_file("models/spaceex/heater.xml");
  const std::string configuration = read_file("models/spaceex/heater.cfg");
  const std::string text = format_model(read_spaceex_strings(xml, configuration).model);
  EXPECT_THAT(text, AllOf(HasSubstr("state var room, thermostat.clock"), HasSubstr("local time 1"),
                          HasSubstr("max jumps 60"), HasSubstr("[-0.5,0.5]"),
                          HasSubstr("label { off, on }")));
  EXPECT_EQ(analyze_text(text).report.verdict, Verdict::Safe);
  const auto convert_to_bom_and_crlf = [](const std::string& file) {
    return std::string(byte_order_mark) + replace_all_occurrences(file, "\n", "\r\n");
  };
  EXPECT_EQ(format_model(read_spaceex_strings(convert_to_bom_and_crlf(xml),
                                              convert_to_bom_and_crlf(configuration))
                             .model),
            text);
  EXPECT_EQ(verify_spaceex_strings(xml, replace_all_occurrences(configuration, "fahrenheit >= 73",
                                                                "fahrenheit >= 70")),
            Verdict::Unsafe);
}

TEST(SpaceExComposition, OutermostDeclarationDeterminesConstness) {
  const std::string oscillator = format_location("a", "-1 <= k <= 1", "x' == v & v' == k - x");
  const std::string configuration =
      format_configuration("x == 0 & v == 0 & -1 <= k <= 1", "x >= 3");
  EXPECT_EQ(verify_spaceex_strings(format_system("xvk", oscillator, "k", "k"), configuration),
            Verdict::Safe);
  EXPECT_EQ(
      verify_spaceex_strings(
          format_network("xvk", format_component("p", "xvk", oscillator, "k", "k") +
                                    format_component("q", "xvk", format_location("a", "", ""))),
          configuration),
      Verdict::Unsafe);
}

TEST(SpaceExComposition, ConstantIsUnchangedByFlowsAndJumps) {
  const std::string xml = format_system("xk", format_ramp_automaton("k := 7"), "", "k");
  const auto get_verdict = [&](const std::string& value) {
    return verify_spaceex_strings(
        xml, format_configuration("loc() == a & x == 0 & " + value, "loc() == b"));
  };
  EXPECT_EQ(get_verdict("k == 1"), Verdict::Safe);
  EXPECT_EQ(get_verdict("k == 7"), Verdict::Unsafe);
  expect_spaceex_error(format_system("x", format_ramp_automaton(""), "", "x"),
                       format_ramp_configuration(), "derivative is 0");
}

TEST(SpaceExComposition, UncontrolledVariableIsUnconstrainedAfterJump) {
  const std::string configuration = format_configuration("loc() == a & x == 0", "x >= 5", "");
  EXPECT_EQ(
      verify_spaceex_strings(format_system("x", format_ramp_automaton(""), "x"), configuration),
      Verdict::Unsafe);
  EXPECT_THAT(
      read_spaceex_strings(format_system("x", format_ramp_automaton(""), "x"), configuration).notes,
      Contains(HasSubstr("no component controls x")));
  EXPECT_EQ(verify_spaceex_strings(format_system("x", format_ramp_automaton("x := 2"), "x"),
                                   configuration),
            Verdict::Safe);
  EXPECT_EQ(verify_spaceex_strings(format_system("x", format_ramp_automaton("")), configuration),
            Verdict::Safe);
}

TEST(SpaceExComposition, ConjoinsAssignmentsOfOneTransition) {
  const auto get_verdict = [](const std::string& assignment) {
    return verify_spaceex_strings(format_system("x", format_ramp_automaton(assignment)),
                                  format_ramp_configuration());
  };
  EXPECT_EQ(get_verdict("x' == 0 & x' == 7"), Verdict::Safe);
  EXPECT_EQ(get_verdict("x := 7 & x = 7*x"), Verdict::Unsafe);
  EXPECT_EQ(get_verdict("x := 7 & x' <= 6"), Verdict::Safe);
}

TEST(SpaceExComposition, ConjoinsSynchronizedAssignments) {
  const auto get_verdict = [](const std::string& assignment, std::string_view uncontrolled) {
    const std::string partner =
        format_location("a", "", "") + format_transition("a", "a", "", assignment, "s");
    return verify_spaceex_strings(
        format_network("x", format_component("p", "x", format_ramp_automaton("x := 7", "s")) +
                                format_component("q", "x", partner, uncontrolled)),
        format_configuration("loc(p) == a & x == 0", "x >= 5", "scenario = phaver"));
  };
  EXPECT_EQ(get_verdict("", ""), Verdict::Safe);
  EXPECT_EQ(get_verdict("", "x"), Verdict::Unsafe);
  EXPECT_EQ(get_verdict("x := 7", ""), Verdict::Unsafe);
  EXPECT_EQ(get_verdict("x := 8", ""), Verdict::Safe);
}

TEST(SpaceExComposition, ConjoinsFlowsOfSeveralInstances) {
  const std::string xml = format_network(
      "xc", format_component("p", "xc", format_location("a", "", "1 <= x' <= 3 & c' == 1")) +
                format_component("q", "xc", format_location("a", "", "x' <= 2 & c' == 1")));
  EXPECT_EQ(verify_spaceex_strings(xml, format_configuration("x == 0 & c == 0", "x > 2*c", "")),
            Verdict::Safe);
  EXPECT_EQ(verify_spaceex_strings(xml, format_configuration("x == 0 & c == 0", "x > 1.9*c", "")),
            Verdict::Unsafe);
}

}  // namespace
}  // namespace reachflow::testing::spaceex_strings
