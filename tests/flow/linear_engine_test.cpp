#include <fmt/core.h>
#include <gmock/gmock.h>

#include "core/numeric/elementary.h"
#include "tests/support/command.h"
#include "tests/support/oracle.h"
#include "tests/support/random.h"

namespace reachflow::testing {
namespace {

using ::testing::HasSubstr;

std::string make_lti_model(const std::string& variables, const std::string& settings,
                           const std::string& body, const std::string& initial) {
  return "continuous reachability { state var " + variables + " setting { " + settings +
         " } lti ode { " + body + " } init { " + initial + " } }\n";
}

Interval enclose_function_value(ElementaryFunction function, double x) {
  return enclose_function(function, x).value_or(Interval::make_entire_line());
}

/// Returns a model with the variables x0, x1, ...; `make_equation(i)` and `make_initial_range(i)`
/// return the text for variable i.
template <class Equation, class Start>
std::string make_indexed_model(int state_count, const std::string& settings,
                               const std::string& inputs, Equation make_equation,
                               Start make_initial_range) {
  std::string variables;
  std::string equations;
  std::string initial;
  for (int i = 0; i < state_count; ++i) {
    variables += fmt::format("{}x{}", i > 0 ? "," : "", i);
    equations += fmt::format("x{}' = {}\n", i, make_equation(i));
    initial += fmt::format("x{} in {} ", i, make_initial_range(i));
  }
  return make_lti_model(variables, settings, inputs + " { " + equations + " }", initial);
}

TEST(LinearEngine, EnclosesClosedFormSolutionsToRoundingError) {
  const RecordedAnalysis analysis = analyze_text(
      make_lti_model("x, y, z", "time 3 fixed steps 0.25 cutoff 1e-20",
                     "x' = -0.5*x - 2*y  y' = 2*x - 0.5*y  z' = 1 - z", "x = 1  y = 0  z = 0"));
  const Box exact{enclose_function_value(ElementaryFunction::Exp, -1.5) *
                      enclose_function_value(ElementaryFunction::Cos, 6),
                  enclose_function_value(ElementaryFunction::Exp, -1.5) *
                      enclose_function_value(ElementaryFunction::Sin, 6),
                  1 - enclose_function_value(ElementaryFunction::Exp, -3)};
  for (int i = 0; i < 3; ++i) {
    EXPECT_TRUE(get_final_interval(analysis, i).contains(exact[i]));
    EXPECT_LT(get_final_interval(analysis, i).get_width(), 1e-12);
  }
}

TEST(LinearEngine, HasNoWrappingEffectOverAHundredThousandSteps) {
  const RecordedAnalysis analysis =
      analyze_text(make_lti_model("x, y", "time 10000 fixed steps 0.1 fixed orders 8",
                                  "x' = -y  y' = x", "x in [0.9, 1.1]  y in [-0.1, 0.1]"));
  const double width = 0.2 * (std::abs(std::cos(1e4)) + std::abs(std::sin(1e4)));
  EXPECT_EQ(analysis.segments.size(), 100'000);
  EXPECT_TRUE(get_final_interval(analysis).contains(
      Interval::from_midpoint_radius(std::cos(1e4), width / 2 - 1e-15)));
  EXPECT_LT(get_final_interval(analysis).get_width(), 1.0001 * width);
}

TEST(LinearEngine, EnclosesTheResonantResponseTightly) {
  // The maximum of x is the integral of |sin|, which increases by 2 in each half period.
  const Interval x = get_final_interval(
      analyze_text(make_lti_model("x, y", "time 314.1592653589793 fixed steps 0.02",
                                  "x' = y  y' = -x + [-1, 1]", "x = 0  y = 0")));
  EXPECT_TRUE(x.contains({-199.9999, 199.9999}));
  EXPECT_LT(x.get_upper(), 200.1);
}

TEST(LinearEngine, NamedInputIsOneSignalInAllEquations) {
  const std::string unsafe = "unsafe { x - y >= 0.01 }";
  EXPECT_EQ(
      analyze_text(make_lti_model("x, y", "time 5", "time-var { u } { x' = -x + u  y' = -y + u }",
                                  "x = 0  y = 0") +
                   unsafe)
          .report.verdict,
      Verdict::Safe);
  EXPECT_NE(analyze_text(make_lti_model("x, y", "time 5", "x' = -x + [-1,1]  y' = -y + [-1,1]",
                                        "x = 0  y = 0") +
                         unsafe)
                .report.verdict,
            Verdict::Safe);
}

TEST(LinearEngine, ContainsTheRunsOfRandomSystems) {
  for (int seed = 0; seed < 30; ++seed) {
    RandomSource random(seed);
    const int state_count = random.draw_integer(1, 5);
    const double stiffness = random.draw_bernoulli_flag(0.3) ? 60 : 1;
    const auto make_equation = [&](int i) {
      std::string text =
          fmt::format("{:.2f}*x{} + {:.1f}", -stiffness * random.draw_uniform_real(0, 1), i,
                      random.draw_uniform_real(-1, 1));
      for (int j = 0; j < state_count; ++j)
        text += random.draw_bernoulli_flag(0.5)
                    ? fmt::format(" + {:.2f}*x{}", random.draw_uniform_real(-2, 2), j)
                    : "";
      return text + std::array{"", "", " + 0.2*u", " + [0, 0.1] - p",
                               " + [0.1, 0.11]*x0"}[random.draw_integer(0, 4)];
    };
    const std::string text = make_indexed_model(
        state_count,
        fmt::format("time 2 fixed orders 4 fixed steps {}",
                    random.draw_bernoulli_flag(0.5) ? 0.4 : 0.03),
        "time-inv { p } time-var { u }", make_equation,
        [&](int /*i*/) { return random.draw_bernoulli_flag(0.5) ? "[1, 1]" : "[0, 0.3]"; });
    ASSERT_EQ(find_uncovered_sample(analyze_text(text), 4), "") << text;
  }
}

/// Returns the range of y over the vertices in a gnuplot script.
Interval parse_y_range(const std::string& script) {
  Box range;
  for (const std::string& line : split_text(script, "\n")) {
    if (line.find_first_of("-0123456789") == 0)
      extend_hull(range, {std::stod(split_text(line, " ").back())});
  }
  return range.empty() ? Interval::make_entire_line() : range.front();
}

TEST(LinearEngine, AdjointAndForwardBoundsAgree) {
  const auto make_spring_equation = [](int i) {
    return i % 2 == 0 ? fmt::format("x{}", i + 1)
                      : fmt::format("0.1 - {}*x{} + 9*x{} - 0.1*x{} + 0.05*u", 20 + i, i - 1,
                                    (i + 1) % 40, i);
  };
  const std::string model = make_indexed_model(
      40, "time 4 fixed steps 0.02 gnuplot interval t, x6", "time-var { u }", make_spring_equation,
      [](int i) { return i < 20 ? "[0, 0.1]" : "[0, 0]"; });
  const TemporaryWorkspace workspace;
  workspace.run_command(
      "reachflow --set 'plot output few' && reachflow --set 'plot output all' --bounds b.csv < "
      "../in",
      model);
  const Interval projected = parse_y_range(workspace.read_text("outputs/few.plt"));
  const Interval full = parse_y_range(workspace.read_text("outputs/all.plt"));
  EXPECT_NEAR(projected.get_lower(), full.get_lower(), 1e-3);
  EXPECT_NEAR(projected.get_upper(), full.get_upper(), 1e-3);
  EXPECT_NE(workspace.read_text("outputs/few.plt"), workspace.read_text("outputs/all.plt"));
}

TEST(LinearEngine, DecidesAHeatEquationWithThousandsOfStates) {
  // The rod is insulated, so the total heat is conserved.
  constexpr int cell_count = 3000;
  const auto make_equation = [](int i) {
    return fmt::format("100*x{} - 200*x{} + 100*x{}", std::max(0, i - 1), i,
                       std::min(cell_count - 1, i + 1));
  };
  const std::string model =
      make_indexed_model(cell_count, "time 1 no output", "", make_equation,
                         [](int i) { return i < cell_count / 2 ? "[0.9, 1.1]" : "[0, 0]"; });
  const TemporaryWorkspace workspace;
  EXPECT_THAT(workspace.run_command("reachflow --unsafe 'x1499 + x1500 >= 1.1001'", model).out,
              HasSubstr(": SAFE"));
  EXPECT_THAT(workspace.run_command("reachflow --unsafe 'x1499 + x1500 >= 1.0999'", model).out,
              HasSubstr(": UNSAFE"));
}

TEST(LinearEngine, RefinesAutomaticStepsUntilThePropertyIsProved) {
  const std::string model =
      make_lti_model("x, y", "time 31.4", "x' = y  y' = -x + [-1, 1]", "x = 0  y = 0");
  const RecordedAnalysis loose = analyze_text(model + "unsafe { x >= 21 }");
  const RecordedAnalysis tight = analyze_text(model + "unsafe { x >= 20.005 }");
  EXPECT_EQ(loose.report.verdict, Verdict::Safe);
  EXPECT_EQ(tight.report.verdict, Verdict::Safe);
  EXPECT_GT(tight.segments.size(), 3 * loose.segments.size());
}

TEST(LinearEngine, FlowFilesStoreFlowMapsAndRoundTrip) {
  for (const char* const ode :
       {"lti ode { time-inv { p } time-var { u } { x' = y + 0.1*p  y' = -x + 0.05*u + 1 } }",
        "ltv ode { time-inv { p } { x' = (1 + 0.1*t)*y + (0.1)*p  y' = (-1)*x + (1) } }"}) {
    const TemporaryWorkspace workspace;
    workspace.run_command(
        "reachflow --set 'gnuplot interval x, y' && mv outputs/out.plt run.plt",
        fmt::format(
            "continuous reachability {{ state var x, y setting {{ time 0.95 fixed steps 0.1 }} {} "
            "init {{ {{ x in [0, 0.1] y = 0 }} {{ x in [1, 1.1] y = 0 }} }} }}",
            ode));
    EXPECT_THAT(
        workspace.read_text("outputs/out.flow"),
        ::testing::AllOf(HasSubstr("\nstep 0.1\n"), HasSubstr("time-inv { p }\n\ninit\n{\ntm var "),
                         HasSubstr("linear continuous flowpipes\n{\ntm var x0,y0,p\n")));
    EXPECT_THAT(workspace.run_command("reachflow outputs/out.flow --unsafe 'y >= 0.95'").out,
                HasSubstr(": SAFE"));
    EXPECT_NEAR(parse_y_range(workspace.read_text("outputs/out.plt")).get_upper(),
                parse_y_range(workspace.read_text("run.plt")).get_upper(), 0.01);
    EXPECT_THAT(workspace.run_command("reachflow outputs/out.flow --unsafe 'y >= 0.6'").out,
                HasSubstr(": UNSAFE"));
  }
}

}  // namespace
}  // namespace reachflow::testing
