// Elimination of the variables that have no derivative: inputs, outputs and disturbances.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/analysis.h"
#include "tests/support/spaceex_strings.h"
#include "writers/model_writer.h"

namespace reachflow::testing::spaceex_strings {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

TEST(SpaceExElimination, InvariantEquationDefinesAlgebraicVariable) {
  for (const char* const equation : {"y == 2*x", "2*x == y", "y - 2*x == 0", "-y/2 + x == 0"}) {
    const std::string xml = format_system("xy", format_location("a", equation, "x' == 1"));
    EXPECT_EQ(verify_spaceex_strings(xml, format_configuration("x == 0 & y == 0", "y >= 19")),
              Verdict::Unsafe)
        << equation;
    EXPECT_EQ(verify_spaceex_strings(xml, format_configuration("x == 0 & y == 0", "y >= 21")),
              Verdict::Safe)
        << equation;
  }
}

TEST(SpaceExElimination, DividesOnlyByCoefficientsOfKnownSign) {
  const std::string output =
      format_system("xyk", format_location("a", "k*y == x", "x' == 1"), "", "k");
  const std::string configuration = format_configuration("x == 0 & k == 2", "x >= 1");
  EXPECT_EQ(verify_spaceex_strings(output, configuration), Verdict::Unsafe);
  EXPECT_EQ(verify_spaceex_strings(output, configuration, make_overrides("--par", "k=0")),
            Verdict::Safe);
  EXPECT_EQ(verify_spaceex_strings(output, format_configuration("x == 0 & k == 0", "x >= 1")),
            Verdict::Safe);
  const std::string input =
      format_system("xuk", format_location("a", "0 <= k*u <= 1", "x' == u - x"), "", "k");
  EXPECT_EQ(verify_spaceex_strings(input, format_configuration("x == 0 & k == -2", "x <= -0.4")),
            Verdict::Unsafe);
  EXPECT_EQ(verify_spaceex_strings(
                input, format_configuration("x == 0 & k == -2", "x <= -0.6 | x >= 0.1")),
            Verdict::Safe);
}

TEST(SpaceExElimination, PreservesDomainOfEliminatedDefinition) {
  const auto format_descent = [](const std::string& definition) {
    return format_system("xy", format_location("a", "y == " + definition, "x' == -1"));
  };
  for (const char* const definition : {"sqrt(x)", "1 + log(x)", "x^0.5"}) {
    const std::string xml = format_descent(definition);
    EXPECT_EQ(verify_spaceex_strings(xml, format_configuration("x == 1", "x <= -0.5")),
              Verdict::Safe)
        << definition;
    EXPECT_EQ(verify_spaceex_strings(xml, format_configuration("x == 1", "x <= 0.5")),
              Verdict::Unsafe)
        << definition;
  }
  EXPECT_THAT(format_model(read_spaceex_strings(format_descent("1/x"),
                                                format_configuration("x == 1", "x <= -0.5"))
                               .model),
              HasSubstr("x^2 > 0"));
}

TEST(SpaceExElimination, DenselyCoupledInputsRemainStateVariables) {
  const std::string inputs = "abcdefgh";
  std::string invariant = "true";
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j)
      invariant += fmt::format(" & -1 <= {} - {} + {} <= 1", inputs[i], inputs[j],
                               inputs[(i + j) % inputs.size()]);
  }
  const std::string xml = format_system("x" + inputs, format_location("run", invariant, "x' == 1"));
  EXPECT_GT(read_spaceex_strings(xml, format_configuration("x == 0", "x >= 11"))
                .model.system.declared_count,
            1);
}

TEST(SpaceExElimination, SupportsPolytopicInputSets) {
  for (const char* const invariant :
       {"0 <= u <= 1 & 0 <= v <= 1 & u + v <= 1",
        "0 <= u <= 1 & 0 <= v <= 1 & 3*u + v <= 1 - 2*(-u) + v/2 - v/2"}) {
    const std::string xml = format_system("xuv", format_location("a", invariant, "x' == u + v"));
    EXPECT_EQ(verify_spaceex_strings(xml, format_configuration("x == 0", "x >= 9.9")),
              Verdict::Unsafe)
        << invariant;
    EXPECT_EQ(verify_spaceex_strings(xml, format_configuration("x == 0", "x > 10 | x < 0")),
              Verdict::Safe)
        << invariant;
  }
}

TEST(SpaceExElimination, AlgebraicVariableMayChangeAtJump) {
  const auto format_relay = [](const std::string& fill, const std::string& drain) {
    return format_network("xu",
                          format_component("p", "xu", format_location("run", "", "x' == u"), "u") +
                              format_component("q", "xu",
                                               format_location("fill", fill + " & x <= 1", "") +
                                                   format_location("drain", drain, "") +
                                                   format_transition("fill", "drain", "x >= 1"),
                                               "x"));
  };
  const std::string initially = "loc(q) == fill & x == 0";
  for (const std::string& xml :
       {format_relay("u == 1", "u == -1"), format_relay("1 <= u <= 2", "-2 <= u <= -1")}) {
    EXPECT_EQ(verify_spaceex_strings(xml, format_configuration(initially, "x <= -1")),
              Verdict::Unsafe);
    EXPECT_EQ(verify_spaceex_strings(xml, format_configuration(initially, "x >= 1.5")),
              Verdict::Safe);
    EXPECT_EQ(verify_spaceex_strings(xml, format_configuration(initially, "u <= 0 & x <= -0.5")),
              Verdict::Unsafe);
    // In phaver the jump keeps u, which the target's invariant excludes.
    EXPECT_EQ(verify_spaceex_strings(xml, format_configuration(initially, "loc(q) == drain", "")),
              Verdict::Safe);
  }
}

TEST(SpaceExElimination, ProjectsInputsOutOfInitialSet) {
  const std::string xml = format_system("xu", format_location("a", "u == 1 - x", "x' == u"));
  const std::string configuration = format_configuration("x == 0 & u == 0", "x >= 0.5");
  EXPECT_EQ(verify_spaceex_strings(xml, configuration), Verdict::Unsafe);
  EXPECT_THAT(read_spaceex_strings(xml, configuration).notes,
              Contains(HasSubstr("does not constrain u")));
  EXPECT_EQ(verify_spaceex_strings(xml, format_configuration("x == 2*u & 1 <= u <= 2", "x >= 4.1")),
            Verdict::Safe);
  EXPECT_EQ(verify_spaceex_strings(xml, format_configuration("x == 2*u & 1 <= u <= 2", "x >= 3.9")),
            Verdict::Unsafe);
}

TEST(SpaceExElimination, VariableMayBeAlgebraicInSomeLocations) {
  const std::string xml = format_system(
      "xy", format_location("a", "x <= 1", "x' == 1 & y' == 0") +
                format_location("b", "y == 3*x & x <= 2", "x' == 1") +
                format_location("c", "", "x' == 0 & y' == 0") +
                format_transition("a", "b", "x >= 1") + format_transition("b", "c", "x >= 2"));
  const std::string initially = "loc() == a & x == 0 & y == 0";
  EXPECT_EQ(verify_spaceex_strings(xml, format_configuration(initially, "loc() == c & y >= 6")),
            Verdict::Unsafe);
  EXPECT_EQ(verify_spaceex_strings(xml, format_configuration(initially, "loc() == c & y < 6")),
            Verdict::Safe);
}

TEST(SpaceExElimination, InputOccurrencesShareOneValue) {
  const auto get_verdict = [](const std::string& invariant, const std::string& flow,
                              const std::string& forbidden) {
    return verify_spaceex_strings(
        format_system("xyu", format_location("a", invariant, flow)),
        format_configuration("x == 0 & y == 0", forbidden, "scenario = supp\ntime-horizon = 1"));
  };
  EXPECT_EQ(get_verdict("0 <= u <= 1", "x' == u & y' == u", "x - y >= 0.1"), Verdict::Safe);
  EXPECT_EQ(get_verdict("0 <= u <= 1", "x' == u & y' == u", "x >= 0.9 | y <= -1"), Verdict::Unsafe);
  EXPECT_EQ(get_verdict("0 <= y <= 1", "x' == 1", "y >= 0.9"), Verdict::Unsafe);
  EXPECT_EQ(get_verdict("0 <= -2*u + 1 <= 1", "x' == u & y' == 0", "x >= 0.6 | x <= -0.1"),
            Verdict::Safe);
  EXPECT_EQ(get_verdict("u > 1", "x' == u & y' == 1", "x < y"), Verdict::Safe);
  EXPECT_EQ(get_verdict("u > 1", "x' == u & y' == 1", "x >= 100"), Verdict::Unsafe);
}

TEST(SpaceExElimination, DisturbanceMakesResetNondeterministic) {
  const std::string xml =
      format_system("hvfn", format_location("a", "h >= 0 & -0.05 <= f <= 0.05 & -0.1 <= n <= 0.1",
                                            "h' == v & v' == f - 1") +
                                format_transition("a", "a", "h <= 0 & v < 0", "v := n - 0.75*v"));
  const std::string initially = "10 <= h <= 10.2 & v == 0";
  // The maximum rebound speed is 0.75*sqrt(2*1.05*10.2) + 0.1 = 3.5711.
  const auto get_verdict = [&](std::string_view forbidden) {
    return verify_spaceex_strings(
        xml,
        replace_all_occurrences(format_configuration(initially, forbidden), "max = 6", "max = 2"));
  };
  EXPECT_EQ(get_verdict("v >= 3.7"), Verdict::Safe);
  EXPECT_EQ(get_verdict("v >= 3.5"), Verdict::Unsafe);
}

TEST(SpaceExElimination, GuardAndResetShareOneDisturbanceValue) {
  const std::string xml =
      format_system("xyn", format_location("a", "0 <= n <= 2", "x' == 0 & y' == 0") +
                               format_location("b", "", "x' == 0 & y' == 0") +
                               format_transition("a", "b", "n >= 1", "x := n & y := 2*n"));
  const auto get_verdict = [&](const std::string& forbidden) {
    return verify_spaceex_strings(xml, format_configuration("loc() == a & x == 0 & y == 0",
                                                            "loc() == b & (" + forbidden + ")"));
  };
  EXPECT_EQ(get_verdict("y > 2*x | x < 1"), Verdict::Safe);
  EXPECT_EQ(get_verdict("y >= 4"), Verdict::Unsafe);
}

}  // namespace
}  // namespace reachflow::testing::spaceex_strings
