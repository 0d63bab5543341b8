// Checks whole explorations against extremal runs, closed forms and the reference simulator.
#include "core/regrid/grid_exploration.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <valarray>

#include "core/verify/portfolio.h"
#include "core/verify/strategies/regridding_strategy.h"
#include "tests/support/oracle.h"
#include "tests/support/random.h"
#include "tests/support/random_models.h"

namespace reachflow::regrid {
namespace {

using testing::make_continuous_model;
using testing::make_hybrid_model;

/// Adds an unsafe set that no run reaches, and that puts `variables` in the cone of influence.
Model parse_model_with_axes(const std::string& text, const std::string& variables) {
  return testing::parse_test_model(text + " unsafe { " + variables + " >= 1e9 }").model;
}

Grid make_uniform_grid(double tile_size, double radius = 8) {
  Grid grid{.tile_count = static_cast<int>(2 * radius / tile_size)};
  grid.origin.fill(-radius);
  grid.tile_size.fill(tile_size);
  return grid;
}

/// Returns the state of a run at a time.
using ReferenceRun = std::function<Vector(double)>;

/// Explores `system`, and expects each of `runs` to be in a pending piece throughout.
void expect_runs_covered(const GridSystem& system, const Grid& grid,
                         std::span<const ReferenceRun> runs, double tolerance,
                         std::optional<double> nominal_piece_count = std::nullopt) {
  WorkerPool workers(1);
  GridExploration exploration(system, grid, nominal_piece_count);
  const std::span<const Vector> normals = exploration.get_template().get_normals();
  const auto is_covered = [&](const ReferenceRun& run) {
    return std::ranges::any_of(exploration.get_pending_polytopes(), [&](const auto& entry) {
      const Vector state = run(entry.first * get_tick_duration(system));
      return std::ranges::any_of(entry.second, [&](const TilePolytope& piece) {
        return std::ranges::equal(normals, piece.polytope,
                                  [&](const Vector& normal, double offset) {
                                    return compute_dot_product(normal, state) <= offset + tolerance;
                                  });
      });
    });
  };
  while (!exploration.has_finished()) {
    exploration.advance_earliest_polytopes({}, workers);
    ASSERT_EQ(exploration.get_failure(), std::nullopt);
    ASSERT_TRUE(std::ranges::all_of(runs, is_covered)) << exploration.get_propagation_count();
  }
}

/// x[i]' = -x[i] + a[i]·sin(x[i+1]) + (b[i] ± 0.25)·x[i]·x[i+1] ± 0.25, with cyclic indices.
class DisturbedRing {
 public:
  DisturbedRing(testing::RandomSource& random, std::size_t dimension)
      : a_(dimension), b_(dimension) {
    for (double& entry : a_) entry = random.draw_integer(-12, 12) / 8.0;
    for (double& entry : b_) entry = random.draw_integer(-4, 4) / 8.0;
  }

  Model make_model() const {
    std::string variables = "x0";
    std::string equations;
    std::string initial;
    for (std::size_t i = 0; i < a_.size(); ++i) {
      if (i > 0) variables += fmt::format(", x{}", i);
      equations +=
          fmt::format("x{0}' = -x{0} + ({2})*sin(x{1}) + [{3}, {4}]*x{0}*x{1} + [-0.25, 0.25] ", i,
                      (i + 1) % a_.size(), a_[i], b_[i] - 0.25, b_[i] + 0.25);
      initial += fmt::format("x{} in [0.25, 0.5] ", i);
    }
    return parse_model_with_axes(make_continuous_model(variables, "time 1", equations, initial),
                                 testing::replace_all_occurrences(variables, ",", " +"));
  }

  /// Returns the run that satisfies Pontryagin's maximum principle for a random initial costate.
  /// Every point on the boundary of the reachable set is the end of such a run.
  ReferenceRun draw_extremal_run(testing::RandomSource& random) const {
    const std::size_t n = a_.size();
    State state(2 * n);  // x, then the costate.
    for (std::size_t i = 0; i < n; ++i) {
      state[n + i] = random.draw_uniform_real(-1, 1);
      state[i] = state[n + i] > 0 ? 0.5 : 0.25;
    }
    constexpr int step_count = 512;
    constexpr double h = 1.0 / step_count;
    std::vector<State> states{state};
    for (int k = 0; k < step_count; ++k) states.push_back(integrate_step(states.back(), h));
    return [*this, states, n](double time) {
      const auto k = static_cast<std::size_t>(time / h);
      const State end = integrate_step(states[k], time - k * h);
      Vector x{};
      std::copy_n(std::begin(end), n, x.begin());
      return x;
    };
  }

 private:
  using State = std::valarray<double>;

  /// The inputs are those that are extremal at `sample`.
  State compute_derivative(const State& state, const State& sample) const {
    const std::size_t n = a_.size();
    State derivative(2 * n);
    for (std::size_t i = 0; i < n; ++i) {
      const std::size_t j = (i + 1) % n;
      const double b = b_[i] + std::copysign(0.25, sample[n + i] * sample[i] * sample[j]);
      derivative[i] = -state[i] + a_[i] * std::sin(state[j]) + b * state[i] * state[j] +
                      std::copysign(0.25, sample[n + i]);
      derivative[n + i] -= state[n + i] * (b * state[j] - 1);
      derivative[n + j] -= state[n + i] * (a_[i] * std::cos(state[j]) + b * state[i]);
    }
    return derivative;
  }

  State integrate_step(const State& state, double h) const {
    const State k1 = compute_derivative(state, state);
    const State k2 = compute_derivative(state + h / 2 * k1, state);
    const State k3 = compute_derivative(state + h / 2 * k2, state);
    const State k4 = compute_derivative(state + h * k3, state);
    return state + h / 6 * (k1 + 2.0 * k2 + 2.0 * k3 + k4);
  }

  std::vector<double> a_;
  std::vector<double> b_;
};

TEST(Regridding, PiecesContainExtremalRuns) {
  testing::RandomSource random(5);
  for (int trial = 0; trial < 12; ++trial) {
    SCOPED_TRACE(trial);
    const int dimension = 1 + trial % max_dimension;
    const DisturbedRing ring(random, dimension);
    std::vector<ReferenceRun> runs(16);
    for (ReferenceRun& run : runs) run = ring.draw_extremal_run(random);
    const double tile_size = std::array{0.01, 0.04, 0.17, 0.3}[dimension - 1];
    expect_runs_covered(*make_grid_system(ring.make_model()), make_uniform_grid(tile_size), runs,
                        1e-9, trial < max_dimension ? std::nullopt : std::optional(100));
  }
}

TEST(Regridding, PiecesContainABouncingBall) {
  const Model model = parse_model_with_axes(
      make_hybrid_model("x, v", "time 4  max jumps 10",
                        "fall { ode { x' = v  v' = -2 } inv { x >= 0 } }",
                        "fall -> fall guard { x = 0  v <= 0 } reset { v' := -[0.7, 0.8]*v }",
                        "fall { x in [0.9, 1]  v = 0 }"),
      "x");
  std::vector<ReferenceRun> runs;
  for (const double height : {0.9, 0.95, 1.0}) {
    for (const double restitution : {0.7, 0.8}) {
      runs.emplace_back([=](double time) {
        double speed = 2 * std::sqrt(height);  // A flight with this initial speed lasts as long.
        time += speed / 2;
        while (time > speed) {
          time -= speed;
          speed *= restitution;
        }
        return Vector{(speed - time) * time, speed - 2 * time};
      });
    }
  }
  for (const double tile_size : {0.03, 0.11})
    expect_runs_covered(*make_grid_system(model), make_uniform_grid(tile_size), runs, 1e-12);
}

TEST(Regridding, PiecesContainRunsWithManyJumpsInOneStep) {
  // y rises only in `up`, and each cycle lasts 3/1024. The mode `turn` takes no time.
  const Model model = parse_model_with_axes(
      make_hybrid_model("x, y", "time 1  max jumps 10000",
                        "up { ode { x' = 1  y' = 3 } inv { x <= 0.001953125 } }"
                        "turn { ode { x' = 1  y' = 0 } inv { x = 0.001953125 } }"
                        "down { ode { x' = -2  y' = -1 } inv { x >= 0 } }",
                        "up -> turn guard { x >= 0.001953125 } turn -> down guard { }"
                        "down -> up guard { x <= 0 }",
                        "up { x = 0  y = 0 }"),
      "y");
  const ReferenceRun run = [](double time) {
    const double phase = std::fmod(1024 * time, 3);
    const double rise = std::min(phase, 2.0);
    const double fall = phase - rise;
    return Vector{(rise - 2 * fall) / 1024,
                  ((1024 * time - phase) / 3 * 5 + 3 * rise - fall) / 1024};
  };
  for (const double tile_size : {0.1, 0.4})
    expect_runs_covered(*make_grid_system(model), make_uniform_grid(tile_size), {&run, 1}, 1e-12);
}

/// Makes the states near `sample` the only unsafe ones.
void replace_unsafe_regions(GridSystem& system, const testing::TrajectorySample& sample) {
  Conjunction region;
  const auto add_range = [&](int axis, double value) {
    region.push_back(
        {Expression::make_variable(axis), Rational(value - 1e-6), Rational(value + 1e-6)});
  };
  for (int j = 0; j < system.get_dimension(); ++j) add_range(j, sample.state[system.variables[j]]);
  add_range(time_axis, sample.time);
  for (GridMode& mode : system.modes) {
    mode.unsafe_regions.clear();
    if (mode.id == sample.mode) mode.unsafe_regions.emplace_back(region, time_axis + 1);
  }
}

TEST(Regridding, NoSimulatedStateOfARandomModelIsProvedUnreachable) {
  WorkerPool workers(1);
  int detected_count = 0;
  for (int seed = 0; seed < testing::get_random_model_count(156); ++seed) {
    const std::string text = testing::make_random_model(seed);
    const Model model = parse_model_with_axes(text, "x");
    std::optional<GridSystem> system = make_grid_system(model);
    if (!system) continue;
    const std::vector samples = testing::simulate_reference_run(model, seed);
    if (samples.empty()) continue;
    replace_unsafe_regions(*system,
                           samples[seed % 2 == 0 ? samples.size() - 1 : samples.size() / 2]);
    GridExploration exploration(*system, make_uniform_grid(0.05 * system->get_dimension(), 32));
    while (!exploration.has_finished() && exploration.get_work() < 2e4)
      exploration.advance_earliest_polytopes({}, workers);
    ASSERT_FALSE(exploration.has_proved_safety()) << text;
    if (exploration.get_failure() == GridFailure::UnsafeIntersection) ++detected_count;
  }
  EXPECT_GE(detected_count, 20);
}

/// Runs the strategy alone, for at most `max_work`. Returns the result and the work.
std::pair<VerificationResult, WorkUnits> run_regridding(const std::string& text, WorkUnits max_work,
                                                        int thread_count = 1) {
  const Model model = testing::parse_test_model(text).model;
  WorkerPool workers(thread_count);
  const StrategyFactory factory = make_regridding_strategy;
  Portfolio portfolio(model, {}, {}, workers, {&factory, 1});
  while (portfolio.get_total_work() < max_work && portfolio.run_next_step()) {
  }
  return {portfolio.get_result(), portfolio.get_total_work()};
}

Verdict decide_model_by_regridding(const std::string& text) {
  return get_verdict(run_regridding(text, 1e5).first);
}

TEST(Regridding, ProvesABoundWithinThreePercentForALargeInput) {
  // The largest run is x = 3/(1 + 29·exp(-3t)), and x(1) = 1.22758.
  const std::string model =
      make_continuous_model("x, c, y", "time 2", "x' = [-1, 3]*x - x^2  c' = 2  y' = x",
                            "x in [0.05, 0.1]  c = 1  y = 0");
  EXPECT_EQ(make_grid_system(parse_model_with_axes(model, "x + c"))->variables, std::vector{0});
  EXPECT_EQ(decide_model_by_regridding(model + "unsafe { x >= 1.264  c <= 3 }"), Verdict::Safe);
  EXPECT_EQ(decide_model_by_regridding(model + "unsafe { x >= 1.2275  c <= 3 }"), Verdict::Unknown);
}

TEST(Regridding, ChecksJumpsAtTimeZeroAndAtTheHorizon) {
  const auto decide_for_guard = [](const std::string& guard) {
    return decide_model_by_regridding(
        make_hybrid_model("x, c", "time 0.3  max jumps 1",
                          "a { ode { x' = -x  c' = 1 } } b { ode { x' = 0  c' = 1 } }",
                          "a -> b guard { " + guard + " } reset { x' := x + 5 }",
                          "a { x in [0, 1]  c = 0 }") +
        "unsafe { x >= 4 }");
  };
  EXPECT_EQ(decide_for_guard("c <= 0"), Verdict::Unknown);
  EXPECT_EQ(decide_for_guard("c >= 0.3"), Verdict::Unknown);
  EXPECT_EQ(decide_for_guard("c >= 0.301"), Verdict::Safe);
}

TEST(Regridding, ClaimsCompleteCoverageOnlyIfTheJumpBoundIsIrrelevant) {
  const auto get_coverage = [](const std::string& max_jumps, const std::string& guard) {
    const auto [result, work] = run_regridding(
        make_hybrid_model("x", "time 10  max jumps " + max_jumps,
                          "a { ode { x' = [1, 2] } inv { x <= 3 } }",
                          "a -> a guard { " + guard + " } reset { x' := 0 }", "a { x in [0, 1] }") +
            "unsafe { x <= -2 }",
        1e5);
    const auto& proof = std::get<SafetyProof>(result);
    // Its pieces may outlast all runs, so `decide` must find their end time separately.
    EXPECT_FALSE(proof.get_claims().has_tracked_run_ends);
    return proof.get_claims().coverage;
  };
  EXPECT_EQ(get_coverage("0", "x >= 3"), Coverage::CutByJumpBound);
  EXPECT_EQ(get_coverage("0", "x >= 4"), Coverage::Complete);
  EXPECT_EQ(get_coverage("unbounded", "x >= 3"), Coverage::Complete);
}

TEST(Regridding, DoesNotProveARunThatDivergesOrLeavesADomain) {
  for (const std::string equation : {"x' = x^2", "x' = -1 - sqrt(x)", "x' = -1/x"}) {
    const std::string model = make_continuous_model("x, y", "time 2", equation + "  y' = -y",
                                                    "x in [0.9, 1]  y in [0, 1]");
    for (const std::string region : {"unsafe { x <= -100 }", "unsafe { y <= -100 }"})
      EXPECT_EQ(decide_model_by_regridding(model + region), Verdict::Unknown) << equation << region;
  }
}

TEST(Regridding, TheThreadCountDoesNotChangeTheProof) {
  const std::string model =
      make_continuous_model("x, y", "time 7", "x' = y  y' = (1 - x*x)*y - x + [-0.2, 0.2]",
                            "x in [1.25, 1.55]  y in [2.35, 2.45]") +
      "unsafe { y >= 3.2 }";
  const auto [result, work] = run_regridding(model, 2e6);
  EXPECT_EQ(get_verdict(result), Verdict::Safe);
  EXPECT_EQ(run_regridding(model, 2e6, 3).second, work);
}

}  // namespace
}  // namespace reachflow::regrid
