#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "core/counterexample/run_validator.h"
#include "core/simulate/simulator.h"
#include "core/verify/decide.h"
#include "tests/support/oracle.h"
#include "tests/support/random.h"
#include "tests/support/random_automaton.h"

namespace reachflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::Gt;
using ::testing::HasSubstr;
using ::testing::Lt;

Report verify_text(const std::string& text, int thread_count = 1,
                   std::chrono::milliseconds timeout = std::chrono::seconds(20)) {
  return decide(parse_test_model(text).model,
                {{}, {Deadline::Clock::now() + timeout, nullptr}, thread_count})
      .report;
}

/// x' = a·y - d·x + b·x·y, y' = -a·x - d·y + c·sin(x), with a box as the initial set.
struct RandomOscillator {
  double a, b, c, d;
  Interval x, y;

  explicit RandomOscillator(RandomSource& random) {
    const auto draw_dyadic = [&](double lo, double hi) {
      return std::round(64 * random.draw_uniform_real(lo, hi)) / 64;
    };
    a = draw_dyadic(0.8, 2.5);
    b = draw_dyadic(-0.3, 0.3);
    c = draw_dyadic(-0.5, 0.5);
    d = draw_dyadic(0, 0.2);
    x = draw_dyadic(-0.5, 0) + Interval(0, draw_dyadic(0.05, 0.3));
    y = draw_dyadic(0.5, 1) + Interval(0, draw_dyadic(0.05, 0.3));
  }

  std::string make_model_text(double bound) const {
    return make_continuous_model(
               "x, y", "time 3",
               fmt::format("x' = {0}*y - {3}*x + ({1})*x*y  y' = -{0}*x - {3}*y + ({2})*sin(x)", a,
                           b, c, d),
               fmt::format("x in [{}, {}]  y in [{}, {}]", x.get_lower(), x.get_upper(),
                           y.get_lower(), y.get_upper())) +
           fmt::format("unsafe {{ x >= {} }}", bound);
  }

  /// Returns the maximum of x from `state`, by the classical Runge-Kutta method.
  double simulate_maximum(std::array<double, 2> state) const {
    using StateVector = std::array<double, 2>;
    constexpr double step = 0.005;
    const auto evaluate_field = [&](const StateVector& direction, double fraction) {
      const double u = state[0] + fraction * step * direction[0];
      const double v = state[1] + fraction * step * direction[1];
      return StateVector{a * v - d * u + b * u * v, -a * u - d * v + c * std::sin(u)};
    };
    double maximum = state[0];
    for (int i = 0; i < 600; ++i) {
      const StateVector k1 = evaluate_field({}, 0);
      const StateVector k2 = evaluate_field(k1, 0.5);
      const StateVector k3 = evaluate_field(k2, 0.5);
      const StateVector k4 = evaluate_field(k3, 1);
      for (const int j : {0, 1}) state[j] += step / 6 * (k1[j] + 2 * k2[j] + 2 * k3[j] + k4[j]);
      maximum = std::max(maximum, state[0]);
    }
    return maximum;
  }

  double estimate_global_maximum() const {
    constexpr int grid_size = 10;
    double maximum = -infinity;
    for (int i = 0; i <= grid_size; ++i) {
      for (int j = 0; j <= grid_size; ++j)
        maximum =
            std::max(maximum, simulate_maximum({x.get_lower() + x.get_width() * i / grid_size,
                                                y.get_lower() + y.get_width() * j / grid_size}));
    }
    return maximum;
  }
};

TEST(Verify, DecidesBoundsNearSimulatedMaximum) {
  constexpr int model_count = 50;
  int decided_count = 0;
  for (int seed = 0; seed < model_count; ++seed) {
    RandomSource random(seed);
    const RandomOscillator oscillator(random);
    const double maximum = oscillator.estimate_global_maximum();
    for (const double margin : {1e-3, -1e-3}) {
      const std::string text = oscillator.make_model_text(maximum + margin);
      const Report report = verify_text(text);
      ASSERT_NE(report.verdict, margin > 0 ? Verdict::Unsafe : Verdict::Safe) << text;
      decided_count += report.verdict != Verdict::Unknown ? 1 : 0;
      if (!report.counterexample) continue;
      const Box& start = report.counterexample->start;
      ASSERT_EQ(start.size(), 2U) << text;
      EXPECT_TRUE(oscillator.x.contains(start[0]) && oscillator.y.contains(start[1])) << text;
      EXPECT_GT(oscillator.simulate_maximum({start[0].get_midpoint(), start[1].get_midpoint()}),
                maximum + 1.1 * margin)
          << text;
    }
  }
  EXPECT_GE(decided_count, 0.95 * 2 * model_count);
}

TEST(Verify, DoesNotProveSimulatedStateUnreachable) {
  int refuted_count = 0;
  int tried_count = 0;
  constexpr int model_count = 30;
  for (int seed = 0; seed < model_count; ++seed) {
    const std::string text = make_random_automaton(seed);
    const Model model = parse_test_model(text).model;
    double maximum = -infinity;
    for (int run = 0; run < 4; ++run) {
      for (const TrajectorySample& sample : simulate_reference_run(model, run))
        maximum = std::max(maximum, sample.state[0]);
    }
    if (maximum == -infinity) continue;
    ++tried_count;
    const std::string property =
        fmt::format("unsafe {{ {} >= {} }}", model.system.variables[0], maximum - 1e-3);
    const Report report = verify_text(text + property, 1, std::chrono::seconds(5));
    ASSERT_NE(report.verdict, Verdict::Safe) << text << property;
    refuted_count += report.verdict == Verdict::Unsafe ? 1 : 0;
  }
  EXPECT_GT(tried_count, model_count / 2);
  EXPECT_GE(refuted_count, 0.9 * tried_count);
}

/// True if some segment contains the mode, jump count, time and state at the end of `run`.
bool is_covered(const RecordedAnalysis& analysis, const Counterexample& run) {
  return std::ranges::any_of(analysis.segments, [&](const SegmentRecord& row) {
    return row.mode == run.segments.back().mode && row.jump_count < std::ssize(run.segments) &&
           row.time.intersects(run.time) &&
           std::ranges::equal(std::span(row.box).first(run.state.size()), run.state,
                              &Interval::intersects, {}, &std::pair<std::string, Interval>::second);
  });
}

TEST(RunValidator, AcceptsSimulatedRunsOnlyInsideFlowpipe) {
  std::array<int, 2> accepted_counts{};
  int run_count = 0;
  for (int seed = 0; seed < 60; ++seed) {
    // Every state is unsafe, so only the validity of the run is tested.
    const std::string text = make_random_automaton(seed) + "unsafe { 0 <= 1 }";
    const RecordedAnalysis analysis = analyze_text(text);
    Simulator simulator(analysis.model.system, analysis.model.specification);
    RandomGenerator generator(seed);
    for (int trial = 0; trial < 8 && analysis.report.completed == true; ++trial) {
      DecisionVariables decisions(generator, 0.2);
      std::optional<reachflow::Run> run = simulator.simulate_run(decisions);
      if (!run) continue;
      const bool is_perturbed = trial % 2 == 1;
      run_count += is_perturbed ? 0 : 1;
      run->segments.back().duration *= 0.9;
      if (is_perturbed)
        run->segments[trial % run->segments.size()].duration +=
            0.5 + 0.4 * generator.draw_uniform_real();
      const std::optional<Counterexample> counterexample = validate_run(analysis.model, *run, {});
      if (!counterexample) continue;
      ++accepted_counts.at(is_perturbed ? 1 : 0);
      ASSERT_TRUE(is_covered(analysis, *counterexample)) << text << trial;
    }
  }
  EXPECT_GT(accepted_counts[0], 0.8 * run_count);
  EXPECT_LT(accepted_counts[1], accepted_counts[0] / 2);
}

/// The resonant input drives x to 2 at t = π and to its maximum 4 at t = 2π.
std::string make_forced_oscillator_model(double bound) {
  return make_continuous_model("x, v", "time 6.3", "x' = v  v' = -x + [-1, 1]", "x = 0  v = 0") +
         fmt::format("unsafe {{ x >= {} }}", bound);
}

TEST(Verify, FindsResonantInput) {
  const Report report = verify_text(make_forced_oscillator_model(3.99));
  ASSERT_TRUE(report.counterexample);
  const InputSignal& inputs = report.counterexample->segments.at(0).inputs;
  EXPECT_LT(inputs.front().values[0] * inputs.back().values[0], 0);
  EXPECT_EQ(verify_text(make_forced_oscillator_model(4.02)).verdict, Verdict::Safe);
}

TEST(Verify, ValidatesRunThroughEqualityGuard) {
  const auto make_ball_model = [](double height) {
    return fmt::format(R"(hybrid reachability {{
      state var x, v, n  setting {{ time 3 max jumps 2 }}
      modes {{ air {{ poly ode {{ x' = v  v' = -10  n' = 0 }} inv {{ x >= 0 }} }} }}
      jumps {{ air -> air guard {{ x = 0  v <= 0 }} reset {{ v' := -0.5*v  n' := n + 1 }} }}
      init {{ air {{ x in [4, 5]  v = 0  n = 0 }} }} }}
      unsafe {{ n >= 1  x >= {} }})",
                       height);
  };
  const Report report = verify_text(make_ball_model(1.249));
  ASSERT_TRUE(report.counterexample);
  const Counterexample& run = *report.counterexample;
  ASSERT_EQ(run.segments.size(), 2U);
  EXPECT_GE(run.start[0].get_upper(), 4 * 1.249);
  EXPECT_NEAR(run.segment_end_times[0].get_midpoint(), std::sqrt(run.start[0].get_midpoint() / 5),
              1e-9);
  EXPECT_EQ(verify_text(make_ball_model(1.251)).verdict, Verdict::Safe);
}

TEST(Verify, ReportsProvedFractionForTangentUnsafeSet) {
  // The run from x = 1 reaches y = sin(π/2) = 1, which no enclosure can separate from y > 1.
  const Report report =
      verify_text(make_continuous_model("x, y", "time 2", "x' = -y  y' = x", "x in [0, 1]  y = 0") +
                      "unsafe { y > 1 }",
                  1, std::chrono::seconds(1));
  EXPECT_EQ(report.verdict, Verdict::Unknown);
  EXPECT_THAT(report.proved_fraction.value_or(0), AllOf(Gt(0.9), Lt(1.0 + 1e-15)));
  EXPECT_THAT(report.reason, HasSubstr("of the initial set is proved safe"));
}

TEST(Verify, ResultIsIndependentOfThreadCount) {
  const std::string text = make_continuous_model("x, y", "time 8", "x' = y  y' = 2*(1 - x^2)*y - x",
                                                 "x in [1.55, 1.85]  y in [2.35, 2.45]") +
                           "unsafe { y >= 3.83 }";
  const Report sequential = verify_text(text, 1);
  const Report parallel = verify_text(text, 3);
  EXPECT_EQ(sequential.verdict, Verdict::Safe);
  EXPECT_EQ(parallel.verdict, Verdict::Safe);
  EXPECT_EQ(sequential.segment_count, parallel.segment_count);
}

TEST(Verify, FalsifiesAlongPathOfUnsafeIntersection) {
  std::string modes = "s { ode { x' = 1 } }";
  std::string jumps;
  for (int i = 0; i < 300; ++i) {
    modes += fmt::format(" m{} {{ ode {{ y' = {} }} }}", i, i == 217 ? "y^2" : "-y^2");
    jumps += fmt::format(" s -> m{0} guard {{ x = {0}/1000 }}", i);
  }
  const RecordedAnalysis analysis = analyze_text(fmt::format(
      "hybrid reachability {{ state var x, y setting {{ time 1 max jumps 1 }} modes {{ {} }} "
      "jumps {{ {} }} init {{ s {{ x = 0 y in [0.4, 0.5] }} }} }} unsafe {{ y >= 0.7 }}",
      modes, jumps));
  ASSERT_EQ(analysis.report.verdict, Verdict::Unsafe);
  EXPECT_EQ(analysis.report.counterexample->mode, "m217");
}

}  // namespace
}  // namespace reachflow::testing
