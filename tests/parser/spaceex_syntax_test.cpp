// The XML and the formulas of a SpaceEx model, and their input errors.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/analysis.h"
#include "tests/support/spaceex_strings.h"
#include "writers/model_writer.h"

namespace reachflow::testing::spaceex_strings {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

TEST(SpaceExSyntax, FormulasUseSpaceExPrecedenceAndOperators) {
  const auto convert_rate = [](const std::string& flow) {
    return format_model(read_spaceex_strings(format_system("x", format_location("a", "", flow)),
                                             format_ramp_configuration())
                            .model);
  };
  for (const auto& [flow, expected] :
       std::map<std::string, std::string>{{"x' == -2^2", "x' == 4"},
                                          {"x' == - 2^2", "x' == -4"},
                                          {"x' == 1 -2^2", "x' == -3"},
                                          {"x' == 3*-2^2", "x' == 12"},
                                          {"x' == -2^3^2", "x' == 64"},
                                          {"x' == -x^2", "x' == -(x^2)"},
                                          {"x := 3", "x' == 3"}})
    EXPECT_EQ(convert_rate(flow), convert_rate(expected)) << flow;
  const std::string ramp = format_system("x", format_ramp_automaton(""));
  EXPECT_EQ(verify_spaceex_strings(ramp, format_ramp_configuration("loc() != a")), Verdict::Unsafe);
  EXPECT_EQ(verify_spaceex_strings(ramp, format_ramp_configuration("loc() != a & x <= 0.5")),
            Verdict::Safe);
  EXPECT_EQ(verify_spaceex_strings(ramp, format_ramp_configuration("!(loc() == a | x >= 0.5)")),
            Verdict::Safe);
  EXPECT_EQ(verify_spaceex_strings(ramp, format_ramp_configuration("!(-1 <= x <= 0.5)")),
            Verdict::Unsafe);
  EXPECT_EQ(verify_spaceex_strings(ramp, format_ramp_configuration("x <= 1 -x <= 0.6")),
            Verdict::Unsafe);
  EXPECT_EQ(verify_spaceex_strings(
                format_system("xy", format_location("a", "x <= 1", "x' == 1 & y' == 0") +
                                        format_transition("a", "a", "x >= 1", "(x, y) := (0, 9)")),
                format_configuration("x == 0 & y == 0", "y >= 5")),
            Verdict::Unsafe);
}

TEST(SpaceExSyntax, NonAsciiNamesMapToDistinctIdentifiers) {
  std::string body = format_ramp_automaton("x := 7");
  for (const char* const name : {"开", "关", "é", "è", "c d", "c-d", "c_d"})
    body += format_location(name, "", "x' == 1");
  const std::string xml = format_system("x", body);
  EXPECT_EQ(verify_spaceex_strings(xml, format_ramp_configuration()), Verdict::Unsafe);
  const Model model =
      read_spaceex_strings(xml, format_configuration("loc() == c_d & x == 0", "")).model;
  EXPECT_EQ(model.system.automaton->get_initial_sets().front().mode, ModeId{8});
  const std::string latin1 =
      "<?xml version='1.0' encoding='iso-8859-1'?>" +
      format_system("x", format_ramp_automaton("x := 7") + format_location("\xE9", "", "x' == 1"));
  EXPECT_THAT(format_model(read_spaceex_strings(latin1, format_ramp_configuration()).model),
              HasSubstr("_C3_A9"));
}

TEST(SpaceExSyntax, ExpandsInternalEntitiesAndRejectsExternalEntities) {
  const std::string xml = format_system("x", format_location("a", "x <= 1", "x' == 1") +
                                                 format_location("b", "", "x' == 1") + "&leave;");
  const std::string configuration = format_ramp_configuration();
  EXPECT_EQ(
      verify_spaceex_strings(
          "<!DOCTYPE sspaceex [<!ENTITY leave \"<transition source='a' target='b'/>\">]>" + xml,
          configuration),
      Verdict::Unsafe);
  expect_spaceex_error(xml, configuration, "undefined entity");
  expect_spaceex_error("<!DOCTYPE sspaceex [<!ENTITY leave SYSTEM 'part.xml'>]>" + xml,
                       configuration, "entity 'leave' is external");
  expect_spaceex_error("<!DOCTYPE sspaceex SYSTEM 'part.dtd'>" + xml, configuration,
                       "external DTD");
  std::string entities = "<!ENTITY e0 '                '>";
  for (int i = 1; i <= 40; ++i) entities += fmt::format("<!ENTITY e{0} '&e{1};&e{1};'>", i, i - 1);
  expect_spaceex_error("<!DOCTYPE sspaceex [" + entities + "<!ENTITY leave '&e40;'>]>" + xml,
                       configuration, "amplification");
}

TEST(SpaceExSyntax, RejectsUnknownOrAmbiguousXml) {
  const std::string xml = format_system("x", format_ramp_automaton("x := 7"));
  for (const auto& [old_text, new_text, message] : std::vector<std::array<std::string, 3>>{
           {"assignment>", "Assignment>",
            "unknown element <Assignment> in <transition>; did you mean"},
           {"</assignment>", "</assignment><assignment/>", "has a second <assignment>"},
           {"</flow>", "</flow><flow/>", "has a second <flow>"},
           {"x := 7", "x := <b>7</b>", "unknown element <b>"},
           {"</transition>", "x := 1</transition>", "contains text"},
           {"target='b'", "target='a' target='b'", "duplicate attribute"},
           {"target='b'", "target='c'", "`target` is not the id of a <location>"},
           {" target='b'", "", "needs the attribute `target`"},
           {"controlled=", "controled=", "did you mean 'controlled'?"},
           {"dynamics='any'", "dynamics='Const'", "expected one of any, const, explicit"},
           {"id='b'", "id='a'", "the same `id`"},
           {"name='b'", "name='a'", "the same `name`"},
           {"<label>", "<label>z", "\"z\" is not a label"},
           {"x := 7", "x == 7", "may be an assignment or a condition"},
           {"x := 7", "(x, x) := (1, 2, 3)", "has 2 variables but 3 values"},
           {"x := 7", "x := [6, 7]", "no interval literal"},
           {"x' == 1", "x' == z", "m.xml:2:71: error: \"z\" is not a variable"},
           {"x' == 1", "x == 1", "has no derivative"},
           {"x' == 1", "x' == lut([x], [0, 1], [1, 2])", "look-up table"},
           {"x &lt;= 1", "x &lt; 1 | x > 2", "a disjunction in <invariant>"},
           {"x &lt;= 1", "x <= 1", "m.xml:2:"},
           {"</component>", "<bind component='system' as='a'/></component>", "both <bind>"},
           {"sspaceex>", "model>", "not a SpaceEx model"}})
    expect_spaceex_error(replace_all_occurrences(xml, old_text, new_text),
                         format_ramp_configuration(), message);
  expect_spaceex_error(format_system("", format_location("a", "", "")),
                       format_configuration("loc() == a", ""), "has no state variable");
  expect_spaceex_error(format_system("", "<bind component='system' as='again'/>"),
                       format_ramp_configuration(), "more than 64 levels");
}

TEST(SpaceExSyntax, RejectsMapsThatDoNotMatchTheParameters) {
  const std::string xml =
      format_network("x", format_component("p", "x", format_ramp_automaton("")) +
                              format_component("q", "x", format_location("a", "", "")));
  const std::string configuration = format_configuration("x == 0", "");
  const std::string map = "<map key='x'>x</map>";
  expect_spaceex_error(replace_all_occurrences(xml, "key='x'", "key='X'"), configuration,
                       "did you mean 'x'?");
  expect_spaceex_error(replace_all_occurrences(xml, map, ""), configuration, "needs a <map>");
  expect_spaceex_error(replace_all_occurrences(xml, map, map + map), configuration,
                       "the same `key`");
  expect_spaceex_error(replace_all_occurrences(xml, ">s</map>", ">x</map>"), configuration,
                       "is not a label");
  expect_spaceex_error(replace_all_occurrences(xml, "local='false'", "local='true'"), configuration,
                       "cannot be mapped");
}

TEST(SpaceExSyntax, IgnoresAsapWithANote) {
  const std::string xml = replace_all_occurrences(
      format_system("x", format_location("a", "", "x' == 1") + format_location("b", "", "x' == 0") +
                             format_transition("a", "b", "x >= 1")),
      "<transition", "<transition asap='true'");
  EXPECT_EQ(verify_spaceex_strings(xml, format_ramp_configuration()), Verdict::Unsafe);
  EXPECT_THAT(read_spaceex_strings(xml, format_ramp_configuration()).notes,
              Contains(HasSubstr("`asap`")));
}

}  // namespace
}  // namespace reachflow::testing::spaceex_strings
