// Each name, parameter and constraint of a model has one interpretation, also after `convert`.
#include <gmock/gmock.h>

#include "tests/support/analysis.h"
#include "writers/model_writer.h"

namespace reachflow::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

void expect_input_error(const std::string& model, const std::string& message) {
  EXPECT_THAT([&] { parse_test_model(model); }, ThrowsMessage<InputError>(HasSubstr(message)))
      << model;
}

/// Automaton A has x' = j + k, with j = 0 and k = 1.
std::string make_network_with_ramp(const std::string& sections) {
  return "hybrid reachability { setting { time 1  max jumps 0 } automaton A { state var x "
         "par { j = 0  k = 1 } modes { m { ode { x' = j + k } } } init { m { x = 0 } } } " +
         sections + " }";
}

TEST(Declarations, NestedCopyInheritsParameters) {
  const RecordedAnalysis analysis = analyze_text(make_network_with_ramp(
      "automaton B like A { j = 10  k = 2 } automaton C like B { j = 20 } automaton D like C { }"));
  for (const auto& [variable, expected] : {std::pair(0, 1.0), {1, 12.0}, {2, 22.0}, {3, 22.0}})
    EXPECT_NEAR(get_final_interval(analysis, variable).get_midpoint(), expected, 1e-9);
}

TEST(Declarations, RejectsDuplicateQualifiedName) {
  expect_input_error(make_network_with_ramp("state var A.x"), "'A.x' is declared twice");
  expect_input_error(make_network_with_ramp("par { A.x = 1 }"), "'A.x' is declared twice");
  expect_input_error(make_network_with_ramp("par { A.k = 1 }"), "'A.k' is declared twice");
}

TEST(Declarations, ConvertPreservesInitialParameterRange) {
  const auto make_model = [](const std::string& bound) {
    return "continuous reachability { state var x  par { k in [0, 2] } setting { time 1 } "
           "ode { x' = k } init { x = 0  k <= " +
           bound + " } }";
  };
  const Model model = parse_test_model(make_model("1")).model;
  EXPECT_NEAR(get_final_interval(analyze_text(format_model(model))).get_upper(), 1, 1e-9);
  EXPECT_NE(compute_problem_fingerprint(model, ""),
            compute_problem_fingerprint(parse_test_model(make_model("2")).model, ""));
}

TEST(Declarations, CombinesInitialModeWithTaylorModel) {
  const std::string model =
      "hybrid reachability { state var x  setting { time 1  max jumps 0 } "
      "automaton P { modes { m { ode { } } n { ode { x' = 1 } } } init { n { } } } "
      "automaton S for P { modes { m { ode { } } n { ode { x' in [0, 1] } } } init { n { } } } "
      "init { tm var a  x = 2*a  a in [0, 1] } }";
  EXPECT_NEAR(get_final_interval(analyze_text(model)).get_upper(), 3, 1e-9);
  EXPECT_NEAR(
      get_final_interval(analyze_text(format_model(parse_test_model(model).model))).get_upper(), 3,
      1e-9);
  expect_input_error(
      replace_all_occurrences(model, "{ } } } automaton S", "{ x <= 1 } } } automaton S"),
      "the top-level `init` block");
}

TEST(Declarations, TreatsNumberPlusIntervalAsRange) {
  const std::string model = make_continuous_model("x", "time 1", "x' = 1", "x = 2 + [-0.1, 0.1]");
  EXPECT_EQ(decide_text(model + "unsafe { x >= 3.09 }").verdict, Verdict::Unsafe);
  EXPECT_EQ(decide_text(model + "unsafe { x >= 3.11 }").verdict, Verdict::Safe);
}

TEST(Declarations, RejectsRepeatedRangeInReset) {
  for (const std::string reset : {"x' in [0, 1] & x' in [0.5, 2]", "x' in [0, 1]  x' := 2"}) {
    expect_input_error(make_hybrid_model("x", "time 1  max jumps 1", "a { ode { } }",
                                         "a -> a reset { " + reset + " }", "a { x = 0 }"),
                       "may mean both resets or the last");
  }
}

TEST(Declarations, RejectsPlusSignAfterMultipleSpaces) {
  const std::string model = make_continuous_model("x", "time 1", "x' = 1", "x = 0");
  expect_input_error(model + "unsafe { x >= 0.5  +x >= 0 }", "ambiguous constraint boundary");
  EXPECT_EQ(decide_text(model + "unsafe { 1.5 <= x +1 <= 3 }").verdict, Verdict::Unsafe);
}

TEST(Declarations, RejectsTaylorModelInUnsafeBlock) {
  expect_input_error(make_network_with_ramp("") + "unsafe { tm var a }", "allowed only in `init`");
}

}  // namespace
}  // namespace reachflow::testing
