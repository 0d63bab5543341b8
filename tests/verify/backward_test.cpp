#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <ranges>
#include <utility>

#include "core/backward/backward_analysis.h"
#include "core/verify/portfolio.h"
#include "core/verify/strategies/backward_strategy.h"
#include "tests/support/analysis.h"
#include "tests/support/exact_evaluation.h"
#include "tests/support/oracle.h"
#include "tests/support/random.h"
#include "tests/support/random_models.h"

namespace reachflow::testing {
namespace {

using BackwardStatus = BackwardAnalysis::Status;

struct BackwardRecord {
  Interval time;
  Rational end_time;
  Box step_ranges;
  Box end_ranges;
};

struct BackwardResult {
  BackwardStatus status = BackwardStatus::Failed;
  std::vector<BackwardRecord> records;  ///< Of the initial set, and of each validated step.

  bool contains_state(double time, std::span<const double> state, double tolerance) const {
    const auto is_near = [&](const Interval& range, double value) {
      return range.intersects(
          Interval::from_midpoint_radius(value, tolerance * (1 + std::abs(value))));
    };
    return std::ranges::any_of(records, [&](const BackwardRecord& record) {
      return is_near(record.time, time) &&
             std::ranges::equal(std::span(record.step_ranges).first(state.size()), state, is_near);
    });
  }
};

/// Analyzes the first initial set of `model`. There are no records if the method does not apply.
BackwardResult run_backward_analysis(const Model& model, int refinement_level = 0) {
  const InitialSet& initial_set = model.system.automaton->get_initial_sets().front();
  const std::optional<BackwardProblem> problem = make_backward_problem(model, initial_set);
  BackwardResult result;
  if (!problem) return result;
  BackwardAnalysis analysis(*problem, enclose_initial_set(initial_set), refinement_level);
  for (double start = 0; analysis.get_status() == BackwardStatus::Running;
       analysis.advance_step()) {
    const double end = analysis.get_time().get_d();
    result.records.emplace_back(Interval(std::exchange(start, end), end), analysis.get_time(),
                                analysis.get_step_ranges(), analysis.get_end_ranges());
  }
  result.status = analysis.get_status();
  return result;
}

BackwardResult run_backward_analysis_on_text(const std::string& text, int refinement_level = 0) {
  return run_backward_analysis(parse_test_model(text).model, refinement_level);
}

Verdict run_backward_strategy(const std::string& text) {
  const Model model = parse_test_model(text).model;
  WorkerPool workers(1);
  const std::array<StrategyFactory, 1> factories{make_backward_strategy};
  return get_verdict(Portfolio(model, {}, {}, workers, factories).run_all_steps());
}

std::optional<ClockSchedule> find_schedule_of_text(const std::string& text) {
  const Model model = parse_test_model(text).model;
  return find_clock_schedule(model, model.system.automaton->get_initial_sets().front(), 100);
}

void expect_reference_runs_contained(const Model& model, const BackwardResult& result,
                                     int run_count) {
  const double end_time = result.status == BackwardStatus::Safe
                              ? infinity
                              : result.records.back().time.get_upper() - 1e-6;
  for (int seed = 0; seed < run_count; ++seed) {
    for (const TrajectorySample& sample : simulate_reference_run(model, seed)) {
      if (sample.time > end_time) break;
      ASSERT_TRUE(result.contains_state(sample.time, sample.state, 1e-6))
          << "run " << seed << " at time " << sample.time;
    }
  }
}

/// A random nonlinear oscillator with an additive and a multiplicative input, both in [-1, 1].
class DisturbedOscillator {
 public:
  using State = std::array<double, 2>;
  static constexpr int step_count = 600;
  static constexpr double step_size = 0.005;

  explicit DisturbedOscillator(std::uint64_t seed) {
    RandomSource random(seed);
    for (double& coefficient : c_) coefficient = random.draw_integer(1, 16) / 16.0;
  }

  std::string make_model_text() const {
    return make_continuous_model(
        "x, y", "time 3",
        fmt::format("x' = y - {1}*x^3 + [-{0}, {0}]*x  "
                    "y' = -{2}*sin(x) - {3}*y + {4}*x*tanh(y) + [-{5}, {5}]",
                    c_[0] / 4, c_[1], 1 + 3 * c_[2], 1 + c_[3], c_[4] / 2, c_[5]),
        "x in [0.25, 0.75]  y in [-0.25, 0.25]");
  }

  /// Returns a run with bang-bang inputs that nearly maximizes `direction`·(final state).
  std::vector<State> find_extremal_run(const State& direction) const {
    std::vector<State> inputs(step_count);
    std::vector<State> run(step_count + 1, {0.5, 0});
    for (int iteration = 0;; ++iteration) {
      for (int k = 0; k < step_count; ++k) run[k + 1] = integrate_step(run[k], inputs[k]);
      if (iteration == 6) return run;
      State adjoint = direction;
      for (int k = step_count; k-- > 0;) {
        inputs[k] = {std::copysign(1.0, adjoint[0] * run[k][0]), std::copysign(1.0, adjoint[1])};
        const auto evaluate_objective = [&](double dx, double dy) {
          const State next = integrate_step({run[k][0] + dx, run[k][1] + dy}, inputs[k]);
          return 1e6 * (adjoint[0] * next[0] + adjoint[1] * next[1]);
        };
        const double base = evaluate_objective(0, 0);
        adjoint = {evaluate_objective(1e-6, 0) - base, evaluate_objective(0, 1e-6) - base};
      }
      run[0] = {0.5 + std::copysign(0.25, adjoint[0]), std::copysign(0.25, adjoint[1])};
    }
  }

 private:
  State integrate_step(const State& start, const State& u) const {
    State rate{};
    State end = start;
    for (const auto& [node, weight] : std::array<State, 4>{{{0, 1}, {0.5, 2}, {0.5, 2}, {1, 1}}}) {
      const double x = start[0] + node * step_size * rate[0];
      const double y = start[1] + node * step_size * rate[1];
      rate = {y - c_[1] * x * x * x + c_[0] / 4 * u[0] * x,
              -(1 + 3 * c_[2]) * std::sin(x) - (1 + c_[3]) * y + c_[4] / 2 * x * std::tanh(y) +
                  c_[5] * u[1]};
      for (const int i : {0, 1}) end[i] += weight / 6 * step_size * rate[i];
    }
    return end;
  }

  std::array<double, 6> c_{};
};

/// A sampled PI loop with noise, a saturation and conditional integration.
std::string make_saturated_loop(std::uint64_t seed) {
  RandomSource random(seed);
  const std::string command =
      fmt::format("({}*(1 - y) + z - {}*v)", random.draw_integer(1, 4), random.draw_integer(0, 2));
  const std::string jumps = fmt::format(
      "hold -> compute guard {{ c = 0.25 }} reset {{ c' := 0  y' := x + [-0.02, 0.02] }} "
      "compute -> hold guard {{ -2*{0} <= -2*{1} }} reset {{ u' := {1} }} "
      "compute -> hold guard {{ {0} + 0.5 <= 0 }} reset {{ u' := {2} }} "
      "compute -> hold guard {{ {0} >= -0.5  {0} <= {3} }} reset {{ u' := {0}  z' := z + {4} }}",
      command, 1.5, random.draw_choice({"-0.5", "0", "[-1, 0]", "0.5*u"}),
      random.draw_choice({"1.5", "2"}), random.draw_choice({"0", "0.1*(1 - y)", "0.1*sin(1 - y)"}));
  return make_hybrid_model(
      "x, v, u, y, z, c", "time 3  max jumps 100",
      "hold { ode { x' = v  v' = u - 2*v - 0.5*sin(x) + [-0.1, 0.1]  c' = 1 } inv { c <= 0.25 } } "
      "compute { ode { c' = 1 } inv { c <= 0 } }",
      jumps, "hold { x in [0, 1.5]  v in [-0.2, 0.2]  u = 0  y = 0  z = 0  c = 0.25 }");
}

std::string make_timer_model(const std::string& settings, const std::string& jumps) {
  return make_hybrid_model(
      "x, c", settings,
      "a { ode { x' = -x^2  c' = 2 } inv { c <= 0.2 } } b { ode { x' = 1  c' = 1 } }", jumps,
      "a { x in [1, 2]  c = 0 }");
}

TEST(BackSubstitution, ContainsAndApproachesNearWorstRuns) {
  for (int seed = 0; seed < 12; ++seed) {
    const DisturbedOscillator oscillator(seed);
    const BackwardResult result =
        run_backward_analysis_on_text(oscillator.make_model_text(), seed % 2);
    ASSERT_EQ(result.status, BackwardStatus::Safe) << seed;
    for (const int axis : {0, 1}) {
      Box extremes;
      for (const double sign : {-1, 1}) {
        DisturbedOscillator::State direction{};
        direction[axis] = sign;
        const auto run = oscillator.find_extremal_run(direction);
        for (std::size_t k = 0; k < run.size(); ++k) {
          ASSERT_TRUE(result.contains_state(k * DisturbedOscillator::step_size, run[k], 1e-8))
              << "seed " << seed << ", sample " << k;
        }
        extend_hull(extremes, {run.back()[axis]});
      }
      const Interval& bound = result.records.back().end_ranges[axis];
      EXPECT_TRUE(bound.contains(extremes[0])) << seed;
      EXPECT_LT(bound.get_width(), 1.3 * extremes[0].get_width() + 0.05) << seed;
    }
  }
}

// The steps are long, and the set is a point, so only the terms for time discretization apply.
TEST(BackSubstitution, ContainsARotationBetweenTimePoints) {
  const BackwardResult result = run_backward_analysis_on_text(
      make_continuous_model("x, y", "time 60", "x' = y  y' = -x", "x = 1  y = 0"));
  ASSERT_EQ(result.status, BackwardStatus::Safe);
  for (const BackwardRecord& record : result.records) {
    ASSERT_TRUE(record.end_ranges[0].intersects(
        *enclose_function(ElementaryFunction::Cos, enclose_rational(record.end_time))));
    ASSERT_TRUE(
        record.step_ranges[0].contains(*enclose_function(ElementaryFunction::Cos, record.time)));
  }
  EXPECT_LT(result.records.back().end_ranges[0].get_width(), 0.05);
}

// The maximum of x at time t is the integral of |sin| from 0 to t.
TEST(BackSubstitution, ContainsTheResonantResponseToAnInput) {
  const BackwardResult result = run_backward_analysis_on_text(
      make_continuous_model("x, y", "time 20", "x' = y  y' = -x + [-1, 1]", "x = 0  y = 0"));
  ASSERT_EQ(result.status, BackwardStatus::Safe);
  for (const BackwardRecord& record : result.records) {
    const double time = record.time.get_upper();
    const double maximum =
        2 * std::floor(time / std::numbers::pi) + 1 - std::cos(std::fmod(time, std::numbers::pi));
    ASSERT_GE(record.end_ranges[0].get_upper(), maximum - 1e-12);
    ASSERT_LE(record.end_ranges[0].get_upper(), 1.01 * maximum + 1e-3);
  }
}

// The reset is exact in rationals, and cancels large terms, so only rounding widens the bounds.
TEST(BackSubstitution, AccountsForRoundingAndLiterals) {
  for (const std::string factor : {"0.1", "0.9375"}) {
    const BackwardResult result = run_backward_analysis_on_text(make_hybrid_model(
        "x, y, c", "time 40  max jumps 40", "m { ode { c' = 1 } inv { c <= 1 } }",
        fmt::format("m -> m guard {{ c = 1 }} reset {{ c' := 0  x' := {0}*y - 1048577*x  "
                    "y' := {0}*x - 1048577*y }}",
                    factor),
        "m { x = 1  y = 3  c = 0 }"));
    const Rational a = *parse_decimal(factor);
    std::array<Rational, 2> state{1, 3};
    for (const BackwardRecord& record : result.records | std::views::drop(1)) {
      if (record.time.get_width() == 0)
        state = {a * state[1] - 1048577 * state[0], a * state[0] - 1048577 * state[1]};
      ASSERT_TRUE(contains_rational(record.end_ranges[0], state[0]));
      ASSERT_TRUE(contains_rational(record.end_ranges[1], state[1]));
    }
    EXPECT_GT(result.records.back().end_time, 10);
  }
}

TEST(BackSubstitution, ContainsRunsOfSaturatedLoops) {
  for (int seed = 0; seed < 16; ++seed) {
    const std::string text = make_saturated_loop(seed);
    SCOPED_TRACE(text);
    const Model model = parse_test_model(text).model;
    const BackwardResult result = run_backward_analysis(model);
    ASSERT_EQ(result.status, BackwardStatus::Safe);
    expect_reference_runs_contained(model, result, 6);
  }
}

TEST(BackSubstitution, ContainsRunsOfRandomModels) {
  int analyzed_count = 0;
  for (int seed = 0; seed < get_random_model_count(100); ++seed) {
    const std::string text = make_random_model(seed);
    SCOPED_TRACE(text);
    const Model model = parse_test_model(text).model;
    if (model.system.is_relational || model.system.automaton->get_initial_sets().size() != 1)
      continue;
    const BackwardResult result = run_backward_analysis(model);
    if (result.records.empty()) continue;
    ++analyzed_count;
    expect_reference_runs_contained(model, result, 3);
  }
  EXPECT_GE(analyzed_count, 15);
}

// v rises to its bound at time 1, so the maximum of x is t - 1/2 from then on.
TEST(BackSubstitution, UsesTheInvariant) {
  const BackwardResult result = run_backward_analysis_on_text(make_hybrid_model(
      "x, v", "time 10  max jumps 0", "m { ode { x' = v  v' = [-1, 1] } inv { v <= 1 } }", "",
      "m { x = 0  v = 0 }"));
  ASSERT_EQ(result.status, BackwardStatus::Safe);
  EXPECT_TRUE(result.records.back().end_ranges[0].contains({-50, 9.5}));
  EXPECT_LT(result.records.back().end_ranges[0].get_upper(), 9.8);
}

// The worst input moves v from one bound to the other in each half period of the oscillator.
TEST(BackSubstitution, FollowsAnInputBetweenTwoBounds) {
  const BackwardResult result = run_backward_analysis_on_text(
      make_hybrid_model("x, y, v", "time 20  max jumps 0",
                        "m { ode { x' = y  y' = v - x  v' = [-1, 1] } inv { v >= -1  v <= 1 } }",
                        "", "m { x = 0  y = 0  v = 0 }"),
      1);
  ASSERT_EQ(result.status, BackwardStatus::Safe);
  // A ramp of duration 2 is centered on each zero of the impulse response sin(20 - t).
  double maximum = 0;
  for (int k = 0; k < 20'000; ++k) {
    const double time = (k + 0.5) / 1000;
    const double ramp = std::asin(std::sin(20 - time));
    maximum += std::sin(20 - time) * std::clamp(std::clamp(ramp, -1.0, 1.0), -time, time) / 1000;
  }
  EXPECT_GE(result.records.back().end_ranges[0].get_upper(), maximum);
  EXPECT_LE(result.records.back().end_ranges[0].get_upper(), 1.1 * maximum);
}

TEST(BackSubstitution, StartsAtTheEdgeOfADomainButDoesNotLeaveIt) {
  const auto run_tank = [](const std::string& inflow, const std::string& initial) {
    return run_backward_analysis_on_text(
               make_continuous_model("x", "time 5", "x' = " + inflow + " - sqrt(2*x)", initial))
        .status;
  };
  EXPECT_EQ(run_tank("[0, 1]", "x = 0"), BackwardStatus::Safe);
  EXPECT_EQ(run_tank("[-0.1, 1]", "x = 0.5"), BackwardStatus::Failed);
  EXPECT_EQ(run_tank("1", "x in [-0.1, 1]"), BackwardStatus::Failed);
}

TEST(BackSubstitution, FailsAtABlowUp) {
  const BackwardResult result = run_backward_analysis_on_text(
      make_continuous_model("x", "time 2", "x' = x^2", "x in [0.5, 1]"));
  EXPECT_EQ(result.status, BackwardStatus::Failed);
  EXPECT_LT(result.records.back().end_time, 1);
}

TEST(BackSubstitution, PlanesContainEveryFunctionOfTheTable) {
  RandomSource random(1);
  for (int trial = 0; trial < 400; ++trial) {
    const auto function = static_cast<ElementaryFunction>(trial % function_table<double>.size());
    const Expression x = Expression::make_variable(0);
    std::vector<LinearForm> forms{make_axis_form(0)};
    const RelaxationGraph graph = make_value_graph(
        x * Expression::make_call(function, x * x + Expression::make_constant(Rational(1, 8)) * x),
        1, forms);
    const double lower = random.draw_bernoulli_flag(0.2) ? 0 : random.draw_uniform_real(-2, 2);
    const Interval domain(lower, lower + std::ldexp(1, random.draw_integer(-12, 3)));
    const std::optional<Relaxation> relaxation = relax_graph(graph, {domain});
    if (!relaxation) continue;
    ASSERT_EQ(graph.nodes.size(), graph.outputs.front().node + 1);
    const int node = graph.nodes.back().terms.front().node;
    for (int sample = 0; sample < 10; ++sample) {
      const Rational point(random.draw_point(domain));
      const Rational value = point * evaluate_reference_value(function, point * point + point / 8);
      ASSERT_TRUE(contains_rational(relaxation->node_ranges[node], value)) << trial;
      for (const std::size_t side : {0, 1}) {
        for (const auto& [slopes, offset, radius] : relaxation->get_planes(node, side))
          ASSERT_LE(Rational(abs(value - slopes[0] * point - offset)), radius) << trial;
      }
    }
  }
}

TEST(ClockSchedule, IncludesAJumpAtTheHorizon) {
  const std::string loop = "a -> a guard { c = 0.2 } reset { c' := 0 }";
  const auto schedule = find_schedule_of_text(make_timer_model("time 0.3  max jumps 9", loop));
  ASSERT_TRUE(schedule);
  ASSERT_EQ(schedule->visits.size(), 4);
  EXPECT_EQ(schedule->visits[2].duration, Rational(1, 10));
  EXPECT_EQ(schedule->visits[3].duration, 0);
  EXPECT_EQ(schedule->coverage, Coverage::Complete);
  EXPECT_FALSE(schedule->end_time);

  const auto cut = find_schedule_of_text(make_timer_model("time 0.3  max jumps 1", loop));
  ASSERT_TRUE(cut);
  EXPECT_EQ(cut->coverage, Coverage::CutByJumpBound);
  EXPECT_EQ(cut->end_time, enclose_rational(Rational(1, 5)).get_upper());
}

TEST(ClockSchedule, RejectsRunsWithDifferentTimesOrModes) {
  for (const std::string jumps :
       {"a -> b guard { c >= 0.1 } reset { }", "a -> b guard { x <= 1.5 } reset { }",
        "a -> a guard { c = 0.2 } reset { c' := [0, 0.1] }", "a -> a guard { c = 0.2 } reset { }",
        "a -> b guard { c = 0.2 } reset { } a -> a guard { c = 0.2 } reset { c' := 0 }",
        "a -> a guard { c = 0.2 } reset { c' := 0 } a -> a guard { c = 0.2 } reset { c' := 0.1 }"})
    EXPECT_FALSE(find_schedule_of_text(make_timer_model("time 1  max jumps 1000", jumps))) << jumps;
}

TEST(BackwardStrategy, ProvesOnlyBoundsBeyondTheWorstRun) {
  // The maximum of x is at time 1, with k = 1: 1/2 + exp(-2)/2 = 0.5677.
  const std::string decay =
      make_continuous_model("x, k, c", "time 3", "x' = -2*k*x + [0, 1]  k' = 0  c' = 1",
                            "x in [0, 1]  k in [1, 4]  c = 0");
  EXPECT_EQ(run_backward_strategy(decay + "unsafe { x >= 0.6  c >= 1 }"), Verdict::Safe);
  EXPECT_EQ(run_backward_strategy(decay + "unsafe { x >= 0.567  c >= 1 }"), Verdict::Unknown);
  EXPECT_EQ(run_backward_strategy(decay + "unsafe { { x >= 2 } { x >= 1 } }"), Verdict::Unknown);
}

TEST(BackwardStrategy, ChecksAVisitOfZeroDuration) {
  const std::string model =
      make_timer_model("time 0.1  max jumps 1", "a -> b guard { c = 0.2 } reset { x' := x + 5 }");
  EXPECT_EQ(run_backward_strategy(model + "unsafe { x >= 6.7 }"), Verdict::Safe);
  EXPECT_EQ(run_backward_strategy(model + "unsafe { x >= 6.66 }"), Verdict::Unknown);
}

}  // namespace
}  // namespace reachflow::testing
