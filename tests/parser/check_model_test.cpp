#include <gmock/gmock.h>

#include "tests/support/analysis.h"
#include "writers/model_syntax.h"

namespace reachflow::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

std::string get_error_message(const std::string& text) {
  try {
    parse_test_model(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

std::string make_model_with_ode(const std::string& ode) {
  return "continuous reachability { state var x, y par { k = 2 } setting { time 1 }\n" + ode +
         "\ninit { x in [1, 1] y in [0, 0] } }";
}

std::string format_derivative(const std::string& expression) {
  const Model model =
      parse_test_model(make_model_with_ode("nonpoly ode { x' = " + expression + " y' = 0 }")).model;
  return model.system.automaton->get_mode({}).derivatives.front().to_string(model.system.variables);
}

std::string format_unsafe_constraints(const std::string& text) {
  const Model model =
      parse_test_model(make_model_with_ode("poly ode 1 { }") + "unsafe { " + text + " }").model;
  return format_constraints(model.system, model.specification.get_unsafe_set({}).front());
}

TEST(CheckModel, AppliesOperatorPrecedence) {
  EXPECT_EQ(format_derivative("-2^2"), "-4");
  EXPECT_EQ(format_derivative("2^2^3"), "64");
  EXPECT_EQ(format_derivative("2*-1 - -1E-1"), "-1.9");
  EXPECT_EQ(format_derivative("x -1"), "x + -1");
  EXPECT_EQ(format_derivative("k/3*k^-2"), "(1/6)");
  EXPECT_EQ(format_derivative("x^(1/3)"), "x^(1/3)");
}

TEST(CheckModel, SplitsConstraintsLikeFlowstar) {
  EXPECT_EQ(format_unsafe_constraints("x >= 1 -y >= 0"), "x >= 1\n(-1) * y >= 0\n");
  EXPECT_EQ(format_unsafe_constraints("x <= k (y + 1) >= 0"), "x <= 2\ny + 1 >= 0\n");
  EXPECT_EQ(format_unsafe_constraints("x >= 1 - y"), "x - (1 - y) >= 0\n");
  EXPECT_EQ(format_unsafe_constraints("0 <= x - y < k"), "x - y >= 0\nx - y < 2\n");
  EXPECT_EQ(format_unsafe_constraints("x = 1 & y in [0, k], x > 0"),
            "x = 1\ny >= 0\ny <= 2\nx > 0\n");
}

TEST(CheckModel, AcceptsEveryOdeHeader) {
  for (const char* const ode : {"poly ode 3 { x' = x^2 }", "poly ode 1 { 200 } { x' = x }",
                                "nonpoly ode { 200 } { x' = sin(x) }", "linear ode { x' = y }",
                                "lti ode { x' = [1,2]*y + [-1,1] }",
                                "lti ode { time-inv { p } time-var { u, w } { x' = p + 2*u - w } }",
                                "ltv ode { time-var 50 { u } { x' = (1 + t^2)*x + (t)*u } }"}) {
    EXPECT_EQ(get_error_message(make_model_with_ode(ode)), "no error");
  }
}

TEST(CheckModel, AcceptsKeywordsAsIdentifiers) {
  const Model model = parse_test_model(R"(hybrid  reachability {
    state # a comment between the words
      var time, in, sin, tm
    setting { max jumps 1  output output  time 1  gnuplot grid 2 time, in }
    modes { 1 { poly ode { time' = in  in' = sin } }  guard { poly ode { tm' = 1 } inv { in in [0, 1] } } }
    jumps { 1 -> guard guard { time >= 1 }  guard -> 1 reset { tm' := time } }
    init { 1 { tm in [0, 1] }  guard { time = 1 } }
  })")
                          .model;
  EXPECT_EQ(model.output.name, "output");
  EXPECT_EQ(model.system.automaton->get_outgoing_jumps(ModeId{1}).front().target, ModeId{0});
  EXPECT_EQ(model.system.automaton->get_initial_sets().size(), 2);
}

TEST(CheckModel, AddsNotesForDefaults) {
  const DiagnosticNotes notes =
      parse_test_model(make_continuous_model("x, y", "time 1", "x' = -2^2", "x in [0, 1]")).notes;
  EXPECT_THAT(notes, Contains(HasSubstr("-2^2 means -(2^2)")));
  EXPECT_THAT(notes, Contains(HasSubstr("no equation for y")));
  EXPECT_THAT(notes, Contains(HasSubstr("no initial range for y")));
}

TEST(InputErrors, ShowSourcePositionAndCorrection) {
  EXPECT_EQ(get_error_message(make_model_with_ode("poly ode { x' = 2y y' = 1 }")),
            "test.model:2:18: error: missing operator; write 2*y\n  poly ode { x' = 2y y' = 1 }\n  "
            "                 ^");
}

TEST(InputErrors, StateCauseAndValues) {
  const auto make_model_with_settings = [](const std::string& text) {
    return make_continuous_model("x", text, "x' = 1", "");
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "1:1: error: unexpected end of input"},
      {std::string("\xFF\xFE"
                   "c\0",
                   4),
       "UTF-16"},
      {make_model_with_ode("poly ode { x' = 1 x' = 2 }"), "duplicate equation for x'"},
      {make_model_with_ode("poly ode { x' = [2, 1] }"),
       "the lower bound of `[2, 1]` exceeds its upper bound"},
      {make_model_with_ode("poly ode { x' = y^-1 }"), "use `nonpoly ode`"},
      {make_model_with_ode("lti ode { x' = 1 + x*y }"),
       "2:20: error: `lti ode` allows only linear"},
      {make_model_with_ode("poly ode { k' = 1 }"), "not a state variable"},
      {make_model_with_ode("nonpoly ode { x' = abs(x) }"), "'abs' is not a function"},
      {make_model_with_ode("nonpoly ode { x' = x/(k - 2) }"), "division by zero"},
      {make_model_with_ode("poly ode { x' = 1e400 }"), "`1e400` is out of range"},
      {make_model_with_ode("poly ode { x' = 1 @ }"), "invalid character '@'"},
      {make_model_with_ode("poly ode { }") + "unsafe { x >= y -k >= 0 }",
       "ambiguous constraint boundary"},
      {make_model_with_ode("poly ode { }") + "unsafe { m { } }", "mode 'm' is not declared"},
      {make_model_with_ode("poly ode { }") + "trailing", "unexpected 'trailing'"},
      {make_model_with_settings(""), "horizon is missing"},
      {make_model_with_settings("time 1 time 2"), "already set"},
      {make_model_with_settings("time 1 fixed steps 0"), "must be positive, but is 0"},
      {make_model_with_settings("time 1 fixed orders 2.5"),
       "expected an integer in [1, 10000], but found `2.5`"},
      {make_model_with_settings("time 1 adaptive steps { min 2, max 1 }"),
       "the min step 2 exceeds the max step 1"},
      {make_continuous_model("x, x", "time 1", "", ""), "declared twice"},
      {make_continuous_model("x", "time 1", "", "x >= 0"), "does not bound 'x'"},
      {make_continuous_model("x", "time 1", "", "x in [0, 1] x in [2, 3]"), "defined twice"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_THAT(get_error_message(text), HasSubstr(message));
}

TEST(InputLimits, RejectDeepNestingButAcceptLongSums) {
  EXPECT_THAT(
      get_error_message(make_model_with_ode("poly ode { x' = " + std::string(1'000'000, '('))),
      HasSubstr("nesting depth exceeds the limit of 256"));
  EXPECT_THAT(
      get_error_message(make_model_with_ode("poly ode { x' = " + std::string(1'000'000, '-'))),
      HasSubstr("nesting depth exceeds the limit of 256"));
  EXPECT_THAT(get_error_message(std::string(1'000'000, 'x')),
              HasSubstr("token length exceeds the limit of 65536 bytes"));
  std::string sum = "0";
  for (int i = 0; i < 50'000; ++i) sum += " + x";
  EXPECT_EQ(get_error_message(make_model_with_ode("poly ode { x' = " + sum + " }")), "no error");
  EXPECT_EQ(analyze_text(make_model_with_ode("poly ode { x' = (((0.9^999)^999)^999)^999 }"))
                .report.completed,
            true);
}

TEST(InputLimits, BoundSynchronizedJumpCount) {
  std::string automata =
      "automaton a { modes { p { ode { } } } jumps { p -> p label { l } p -> p label { l } } init "
      "{ p { } } }";
  for (int i = 0; i < 40; ++i) automata += " automaton a" + std::to_string(i) + " like a { }";
  EXPECT_THAT(
      get_error_message("hybrid reachability { state var x setting { time 1 max jumps 1 } " +
                        automata + " init { x = 0 } }"),
      HasSubstr("for label l exceeds the limit of 10000"));
}

}  // namespace
}  // namespace reachflow::testing
