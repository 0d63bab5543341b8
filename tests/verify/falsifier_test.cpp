#include "core/falsify/falsifier.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "core/counterexample/run_validator.h"
#include "tests/support/analysis.h"

namespace reachflow::testing {
namespace {

/// Runs the descent alone, with a small work budget.
std::optional<Counterexample> falsify_model_by_descent(const std::string& text) {
  const Model model = parse_test_model(text).model;
  return Falsifier(model, {}).run_descent_search(6e7);
}

/// Simulates the run of `decisions`. Returns it with its last point.
std::pair<TracedRun, RunPoint> trace_run(Simulator& simulator, DecisionVariables& decisions) {
  TracedRun traced_run;
  const auto record_trace = [&](const reachflow::Run&, SimulatedMode&,
                                const SimulationTrace& trace) {
    traced_run.traces.push_back(trace);
  };
  traced_run.run = simulator.simulate_run(decisions, record_trace).value_or(SimulatedRun());
  const RunPoint end{.segment = traced_run.traces.size() - 1,
                     .time = traced_run.traces.back().times.back()};
  return {std::move(traced_run), end};
}

TEST(RunAdjoint, MatchesFiniteDifferencesAcrossJumps) {
  // Bounces at a state-dependent time, through an urgent mode, with a reset that has a range.
  const Model model =
      parse_test_model(
          make_hybrid_model("x, v", "time 2.5  max jumps 10",
                            "air { ode { x' = v  v' = -10 - 0.02*v^2 + [-1, 1] } inv { x >= 0 } } "
                            "contact { ode { } urgent }",
                            "air -> contact guard { x = 0  v <= 0 } reset { v' := -0.7*v } "
                            "contact -> air guard { } reset { v' := v + [0, 1] }",
                            "air { x in [2, 3]  v in [0, 1] }") +
          "unsafe { x >= 10 }")
          .model;
  Simulator simulator(model.system, model.specification);
  for (int seed = 0; seed < 5; ++seed) {
    RandomGenerator generator(seed);
    DecisionVariables decisions(generator, 0);
    const auto [traced_run, end] = trace_run(simulator, decisions);
    ASSERT_GE(traced_run.traces.size(), 3U);
    const DecisionVariables::Values gradient =
        compute_distance_gradient({model, simulator, traced_run}, decisions, end);
    EXPECT_GE(gradient.size(), 15U);
    for (const auto& [key, derivative] : gradient) {
      constexpr double step = 1e-5;
      DecisionVariables perturbed = decisions;
      perturbed.get_values()[key] += step;
      const double change = traced_run.traces.back().states.back()[0] -
                            trace_run(simulator, perturbed).first.traces.back().states.back()[0];
      EXPECT_NEAR(derivative, change / step, 1e-3 + 1e-2 * std::abs(derivative)) << seed;
    }
  }
}

TEST(Descent, FindsWorstNoiseOfSampledLoop) {
  // After n samples, the maximum of x is 1 + 0.9 + ... + 0.9^(n - 1), with alternating noise.
  const std::string model =
      make_hybrid_model("x, c", "time 100  max jumps 200", "hold { ode { c' = 1 } inv { c <= 1 } }",
                        "hold -> hold guard { c = 1 } reset { c' := 0  x' := -0.9*x + [-1, 1] }",
                        "hold { x = 0  c = 0 }");
  EXPECT_TRUE(falsify_model_by_descent(model + "unsafe { x >= 9.9 }"));
  EXPECT_FALSE(falsify_model_by_descent(model + "unsafe { x >= 10 }"));
}

TEST(Descent, FindsResonantInputAcrossHundredsOfJumps) {
  // Each half period adds at most 2 to the amplitude, so x <= 20 up to t = 10π.
  EXPECT_TRUE(falsify_model_by_descent(
      make_hybrid_model("x, v, c", "time 31.5  max jumps 1000",
                        "hold { ode { x' = v  v' = -x + [-1, 1]  c' = 1 } inv { c <= 0.1 } }",
                        "hold -> hold guard { c = 0.1 } reset { c' := 0 }",
                        "hold { x = 0  v = 0  c = 0 }") +
      "unsafe { x >= 19.8 }"));
}

TEST(Descent, LimitsInputAtBoundaryOfInvariant) {
  // The farthest run accelerates for 1 s and then holds v = 1, which gives x = 9.5.
  const std::string model = make_hybrid_model(
      "x, v", "time 10  max jumps 0", "drive { ode { x' = v  v' = [-3, 1] } inv { v <= 1 } }", "",
      "drive { x = 0  v = 0 }");
  EXPECT_TRUE(falsify_model_by_descent(model + "unsafe { x >= 9.4 }"));
  EXPECT_FALSE(falsify_model_by_descent(model + "unsafe { x >= 9.501 }"));
}

TEST(Descent, ReachesExtremePointOfConstrainedInitialSet) {
  for (const auto& [constraint, maximum] :
       {std::pair("x + y + z <= 1.5", 4.0), std::pair("x + 3*y + 7*z = 1/3", 1.0 / 3),
        std::pair("x^2 + y^2 + z^2 <= 1", std::sqrt(14.0))}) {
    const std::string model = make_continuous_model(
        "x, y, z, s", "time 1", "s' = x + 2*y + 3*z",
        fmt::format("x in [0, 1]  y in [0, 1]  z in [0, 1]  s = 0  {}", constraint));
    EXPECT_TRUE(
        falsify_model_by_descent(model + fmt::format("unsafe {{ s >= {} }}", 0.99 * maximum)))
        << constraint;
  }
}

TEST(RunValidator, ProvesEqualityGoalAtHorizonOnlyForExactClock) {
  const auto make_model_text = [](const std::string& rate, const std::string& reset) {
    return make_hybrid_model(
               "x, t", "time 2  max jumps 1",
               fmt::format("a {{ ode {{ x' = -x  t' = {} }} }}  b {{ ode {{ t' = 1 }} }}", rate),
               fmt::format("a -> b guard {{ x = 0.5 }} reset {{ {} }}", reset),
               "a { x = 1  t = 0 }") +
           "unsafe { b { t = 2 } }";
  };
  const std::optional<Counterexample> counterexample =
      falsify_model_by_descent(make_model_text("1", ""));
  ASSERT_TRUE(counterexample);
  EXPECT_NEAR(counterexample->segment_end_times.front().get_midpoint(), std::numbers::ln2, 1e-9);
  EXPECT_TRUE(counterexample->time.contains(2));
  // These clocks reach 2 only after the horizon, by less than the tolerance of the simulator.
  EXPECT_FALSE(falsify_model_by_descent(make_model_text("1 - 1e-13", "")));
  EXPECT_FALSE(falsify_model_by_descent(make_model_text("1", "t' := t - 1e-13")));
}

TEST(RunValidator, EnclosesRunFromSingularPoint) {
  const std::optional<Counterexample> counterexample = falsify_model_by_descent(
      make_continuous_model("x", "time 1", "x' = 1 + sqrt(x)", "x = 0") + "unsafe { x >= 1 }");
  ASSERT_TRUE(counterexample);
  const auto compute_arrival_time = [](double x) {
    return 2 * (std::sqrt(x) - std::log1p(std::sqrt(x)));
  };
  const Interval x = counterexample->state.front().second;
  EXPECT_LE(compute_arrival_time(x.get_lower()), counterexample->time.get_lower());
  EXPECT_GE(compute_arrival_time(x.get_upper()), counterexample->time.get_upper());
  EXPECT_LT(x.get_width(), 1e-4);
}

TEST(RunValidator, RejectsRunThatLeavesDomainAtSingularPoint) {
  const Model model =
      parse_test_model(
          make_continuous_model("x, t", "time 1", "x' = sqrt(x) - 1  t' = 1", "x = 0  t = 0") +
          "unsafe { t >= 1e-5 }")
          .model;
  const reachflow::Run run{.initial_set_index = 0,
                           .domain_point = {0, 0},
                           .nondeterministic_values = {},
                           .segments = {{.duration = 0.5, .inputs = {}, .reset_values = {}}}};
  EXPECT_FALSE(validate_run(model, run, {}));
}

}  // namespace
}  // namespace reachflow::testing
