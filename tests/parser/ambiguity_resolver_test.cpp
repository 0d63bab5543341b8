// Text with two interpretations is rejected, unless Flow* or HyPro defines its semantics.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/analysis.h"
#include "writers/model_syntax.h"

namespace reachflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

/// Returns a model that Flow* does not accept.
std::string make_short_model(const std::string& unsafe, const std::string& initial = "x = 0",
                             const std::string& derivative = "0") {
  return fmt::format(
      "continuous reachability {{ state var x, y  par {{ k = 2 }} setting {{ time 1 }} "
      "ode {{ x' = {}  y' = 0 }} init {{ {}  y = 0 }} }}\nunsafe {{ {} }}",
      derivative, initial, unsafe);
}

std::string make_flowstar_model(const std::string& unsafe) {
  return fmt::format(
      "continuous reachability {{ state var x, y  setting {{ fixed steps 0.1 time 1 remainder "
      "estimation 1e-3 identity precondition gnuplot octagon x,y fixed orders 4 cutoff 1e-12 "
      "precision 53 output o print off }} poly ode 1 {{ x' = 0  y' = 0 }} "
      "init {{ x in [0,0]  y in [0,0] }} }}\nunsafe {{ {} }}",
      unsafe);
}

std::string format_unsafe_set(const Model& model) {
  std::string text;
  for (const Conjunction& conjunction : model.specification.get_unsafe_set({}))
    text += format_constraints(model.system, conjunction) + "|";
  return text;
}

void expect_error_with_substrings(const std::string& text, const std::string& first,
                                  const std::string& second) {
  EXPECT_THAT([&] { parse_test_model(text); },
              ThrowsMessage<InputError>(
                  AllOf(HasSubstr("test.model:"), HasSubstr(first), HasSubstr(second))))
      << text;
}

TEST(AmbiguityResolver, RejectsAmbiguousConstraintBoundaries) {
  for (const auto& [unsafe, first, second] : std::vector<std::array<std::string, 3>>{
           {"1 <= x\n-2 <= y", "`1 <= x` and `-2 <= y`", "chain `1 <= x -2 <= y`"},
           {"1 <= x # a - b\r\n+2 <= y", "`1 <= x` and `+2 <= y`", "chain"},
           {"k <= x\n- y <= 1", "`k <= x` and `- y <= 1`", "chain"},
           {"1 <= x -2 <= y", "`1 <= x` and `-2 <= y`", "chain"},
           {"y <= 1 - x <= 3", "`y <= 1` and `- x <= 3`", "chain `y <= 1 - x <= 3`"},
           {"y <= 1-x <= 3", "`y <= 1` and `-x <= 3`", "chain"},
           {"y <= 0,5*x <= 2", "the number 0.5", "0 and 5"},
           {"y <= 0,5", "the number 0.5", "0 and 5"},
           {"y <= 2x <= 3", "`y <= 2` and `x <= 3`", "product"},
           {"0 <= 2 (x + y) <= 3", "`0 <= 2` and `(x + y) <= 3`", "product"},
           {"x >= 1 & { y >= 1 }", "intersection", "union"},
           {"{ y >= 1 } & x >= 1", "intersection", "union"}})
    expect_error_with_substrings(make_short_model(unsafe), first, second);
}

TEST(AmbiguityResolver, RejectsAmbiguousExpressions) {
  for (const auto& [value, first, second] :
       std::vector<std::array<std::string, 3>>{{"2 +- 0.1", "2 + [-0.1, 0.1]", "2 - 0.1"},
                                               {"2+-k", "2 + [-k, k]", "2 - k"},
                                               {"2^3^2", "(2^3)^2", "2^(3^2)"},
                                               {"1,5", "1.5", "1 and 5"}}) {
    expect_error_with_substrings(make_short_model("x >= 1", "x = " + value), first, second);
    expect_error_with_substrings(make_short_model("x >= 1", "x = 0", value), first, second);
    expect_error_with_substrings(make_flowstar_model("x >= " + value), first, second);
    expect_error_with_substrings(
        replace_all_occurrences(make_short_model(""), "k = 2", "k = 2 j = " + value), first,
        second);
  }
}

TEST(AmbiguityResolver, RejectsAmbiguousCommandLineOverrides) {
  const Source source{"test.model", make_flowstar_model("x >= 1")};
  std::array<ModelOverrides, 3> cases;
  cases[0].unsafe = {"--unsafe", "y <= 1 - x <= 3"};
  cases[1].initial = {"--init", "init { x = 2 +- 0.1 }"};
  cases[2].parameters.push_back({"--par", "k=2^3^2"});
  for (const ModelOverrides& overrides : cases)
    EXPECT_THAT([&] { read_model(source, overrides); },
                ThrowsMessage<InputError>(HasSubstr("may")));
}

TEST(AmbiguityResolver, AcceptsUnambiguousTextWithoutNotes) {
  for (const auto& [unsafe, expected] : std::vector<std::array<std::string, 2>>{
           {"0 <= x - y <= 1", "x - y >= 0\nx - y <= 1\n|"},
           {"k <= x-y <= 3", "x - y >= 2\nx - y <= 3\n|"},
           {"0 <= (x\n- y) <= 1", "x - y >= 0\nx - y <= 1\n|"},
           {"x >= 1\n-y >= 0", "x >= 1\n(-1) * y >= 0\n|"},
           {"x >= k  -y >= 0", "x >= 2\n(-1) * y >= 0\n|"},
           {"1 <= x & -2 <= y", "x >= 1\ny >= -2\n|"},
           {"x <= 0, 5*y <= 2", "x <= 0\n5 * y <= 2\n|"},
           {"x in [0,5]", "x >= 0\nx <= 5\n|"},
           {"x+-3*y >= 0", "x + (-3) * y >= 0\n|"},
           {"x >= 1 { x >= 100 } y >= 5 y <= 6", "x >= 1\n|x >= 100\n|y >= 5\ny <= 6\n|"}}) {
    const CheckedModel result = parse_test_model(make_short_model(unsafe));
    EXPECT_EQ(format_unsafe_set(result.model), expected);
    EXPECT_THAT(result.notes, IsEmpty()) << unsafe;
  }
}

TEST(AmbiguityResolver, KeepsFlowstarInterpretationWithNote) {
  for (const auto& [unsafe, expected, note] : std::vector<std::array<std::string, 3>>{
           {"y <= 1 - x <= 3", "y <= 1\n(-1) * x <= 3\n|", "two constraints"},
           {"y <= 2x <= 3", "y <= 2\nx <= 3\n|", "not as a product"},
           {"x +- 2 >= 0", "x + -2 >= 0\n|", "not an interval"},
           {"x^3^2 >= 1", "(x^3)^2 >= 1\n|", "means (x^3)^2"}}) {
    const CheckedModel result = parse_test_model(make_flowstar_model(unsafe));
    EXPECT_EQ(format_unsafe_set(result.model), expected);
    EXPECT_THAT(result.notes, ElementsAre(AllOf(HasSubstr("line 2"), HasSubstr(note))));
  }
}

TEST(AmbiguityResolver, ReportsCodePointsOfInvalidCharacters) {
  expect_error_with_substrings(make_short_model("x >= 1\u200B0"), "invisible", "U+200B");
  expect_error_with_substrings(make_short_model("x >= 1\u202F000"), "invisible", "U+202F");
  expect_error_with_substrings(make_short_model("x >= 1\uFEFF0"), "invisible", "U+FEFF");
  expect_error_with_substrings(make_short_model("x >= \u00AD1"), "invisible", "U+00AD");
  expect_error_with_substrings(make_short_model("\u0445 >= 1"), "invalid character", "U+0445");
  expect_error_with_substrings(make_short_model("x >= 2 \u00B1 1"), "invalid character",
                               "[lo, hi]");
}

TEST(AmbiguityResolver, RejectsDuplicateTaylorModelEntries) {
  const std::string model = "tm var a  a in [0, 1]  x = a  ";
  expect_error_with_substrings(make_short_model("", model + "x in [2, 3]"), "'x'", "twice");
  expect_error_with_substrings(make_short_model("", model + "tm var b"), "duplicate", "tm var");
}

TEST(AmbiguityResolver, TreatsIntervalParameterAsVariable) {
  const auto make_model = [](const std::string& unsafe) {
    return replace_all_occurrences(make_short_model(unsafe), "k = 2", "k in [1, 2]");
  };
  expect_error_with_substrings(make_model("k <= 1 - x <= 3"), "two constraints", "chain");
  EXPECT_THAT(parse_test_model(make_model("2*k <= 3 x <= 1  k >= 1  -y >= 0"))
                  .model.specification.get_unsafe_regions()
                  .front()
                  .constraints,
              ::testing::SizeIs(4));
}

TEST(AmbiguityResolver, RejectsDuplicateParameterInAutomatonCopy) {
  expect_error_with_substrings(
      "hybrid reachability { setting { time 1 max jumps 1 } automaton p { state var x par { k = 1 "
      "} modes { a { ode { x' = k } } } } automaton q like p { k = 2  k = 3 } }",
      "'k'", "twice");
}

TEST(CheckModel, AddsNoteIfLtvClockShadowsVariable) {
  EXPECT_THAT(parse_test_model(
                  "continuous reachability { state var t  setting { time 1 } ltv ode { t' = (t) "
                  "} init { t = 5 } }")
                  .notes,
              ElementsAre(HasSubstr("not the declared t")));
}

TEST(CheckModel, ListsModesOmittedFromUnsafeBlock) {
  const std::string model =
      "hybrid reachability { state var x  setting { time 1 max jumps 1 } modes { a { ode { x' = 0 "
      "} } b { ode { x' = 0 } } c { ode { x' = 0 } } } init { a { x = 0 } } }";
  EXPECT_THAT(parse_test_model(model + "unsafe { b { x >= 1 } }").notes,
              ElementsAre(HasSubstr("omits modes a, c,")));
  EXPECT_THAT(parse_test_model(model + "unsafe { b { x >= 1 } x >= 2 }").notes, IsEmpty());
  EXPECT_THAT(parse_test_model(model).notes, IsEmpty());
}

TEST(CheckModel, SharesNodesOfRepeatedSumTerms) {
  const Model model = parse_test_model(make_short_model("", "x = 0", "1 - x + y - x")).model;
  const std::vector<Expression>& terms =
      model.system.automaton->get_mode({}).derivatives[0].get_operands();
  EXPECT_EQ(&terms.at(1).get_operands(), &terms.at(3).get_operands());
}

}  // namespace
}  // namespace reachflow::testing
