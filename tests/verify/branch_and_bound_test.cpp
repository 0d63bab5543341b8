#include "core/verify/branch_and_bound.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "core/model/transforms/reparameterization.h"
#include "core/verify/gap_estimator.h"
#include "tests/support/analysis.h"
#include "tests/support/random.h"

namespace reachflow::testing {
namespace {

std::string make_parametric_model(const std::string& parameters, const std::string& derivative,
                                  const std::string& unsafe) {
  return fmt::format(
      "continuous reachability {{ state var x  par {{ {} }}  setting {{ time 1 }}"
      "  ode {{ x' = {} }}  init {{ x = 0 }} }} unsafe {{ {} }}",
      parameters, derivative, unsafe);
}

/// Returns the subproblems after the first branching, where `get_gap` gives the result of a trial.
std::vector<Subproblem> branch_root(BranchAndBound& search,
                                    const std::function<double(const BranchingTrial&)>& get_gap) {
  search.record_failure(search.take_batch().front(), {});
  search.branch_generation(
      [&](std::span<const BranchingTrial> trials) {
        std::vector<TrialResult> results;
        for (const BranchingTrial& trial : trials)
          results.push_back({.gap = get_gap(trial), .segment_count = 100});
        return results;
      },
      {});
  return search.take_batch();
}

/// The runs depend on x, and not on y.
Model make_two_axis_model() {
  return parse_test_model(
             make_continuous_model("x, y", "time 1", "x' = 1", "x in [0, 1]  y in [0, 1]") +
             " unsafe { x >= 3 }")
      .model;
}

TEST(BranchAndBound, BisectsTheAxisThatReducesTheGap) {
  const Model model = make_two_axis_model();
  BranchAndBound search(model, {}, SIZE_MAX);
  const std::vector<Subproblem> halves = branch_root(search, [](const BranchingTrial& trial) {
    return trial.initial_set.domain[1].get_radius().get_d();
  });
  ASSERT_EQ(halves.size(), 2);
  for (const Subproblem& half : halves) {
    EXPECT_EQ(half.refinement.level, 0);
    EXPECT_EQ(search.get_partition().make_initial_set(half.part).domain[1].get_radius(), 0.25);
  }
}

TEST(BranchAndBound, RaisesTheLevelIfOnlyThatReducesTheGap) {
  const Model model = make_two_axis_model();
  BranchAndBound search(model, {}, SIZE_MAX);
  const std::vector<Subproblem> next = branch_root(search, [](const BranchingTrial& trial) {
    return 1 - 0.1 * trial.subproblem.refinement.level;
  });
  ASSERT_EQ(next.size(), 1);
  EXPECT_EQ(next.front().refinement.level, 1);
}

TEST(GapEstimator, IncreasesWithTheDepthInTheUnsafeSet) {
  const auto measure_gap = [](double bound) {
    const Model model =
        parse_test_model(make_parametric_model("k = 1", "k", fmt::format("x >= {}", bound))).model;
    GapEstimator meter(model, {Interval(0)}, SIZE_MAX);
    WorkerPool workers(1);
    return meter.estimate_gap(run_analysis_attempt(model, {}, {}, workers, &meter).exploration);
  };
  EXPECT_EQ(measure_gap(1.1), 0);
  // The integral of (t - 0.6)/0.6 from 0.6 to 1.
  EXPECT_NEAR(measure_gap(0.6), 0.08 / 0.6, 0.02);
  // The depth reaches 1 at t = 0.5.
  EXPECT_NEAR(measure_gap(0.25), 0.125 + std::log(2), 0.05);
}

TEST(Reparameterization, AppliesOnlyToAConstantInOneBoundedFunction) {
  const auto is_applied = [](const std::string& range, const std::string& derivative,
                             const std::string& unsafe = "x >= 9") {
    return !Reparameterization(
                parse_test_model(make_parametric_model("p in " + range, derivative, unsafe)).model)
                .is_identity();
  };
  EXPECT_TRUE(is_applied("[1, 2]", "1/p - x/p"));
  EXPECT_TRUE(is_applied("[1, 2]", "sqrt(2*p)*x + 1"));
  EXPECT_TRUE(is_applied("[1, 2]", "1/p", "x/p >= 9"));
  EXPECT_FALSE(is_applied("[1, 2]", "1/p", "x*p >= 9"));
  EXPECT_FALSE(is_applied("[1, 2]", "1/p + p"));
  EXPECT_FALSE(is_applied("[1, 2]", "1/p + exp(p)"));
  EXPECT_FALSE(is_applied("[1, 2]", "1/(p + x)"));
  EXPECT_FALSE(is_applied("[1, 2]", "1/(p + [0, 1])"));
  EXPECT_FALSE(is_applied("[-1, 2]", "1/p"));
}

TEST(Reparameterization, DecidesBothSidesOfTheExactMaximum) {
  RandomSource random(1);
  for (int trial = 0; trial < 4; ++trial) {
    const double min_delay = random.draw_integer(2, 8) / 4.0;
    const double maximum = 1 - std::exp(-1 / min_delay);
    for (const double factor : {0.99, 1.01}) {
      const std::string text =
          make_parametric_model(fmt::format("D in [{}, {}]", min_delay, 50 * min_delay),
                                "(1 - x)/D", fmt::format("x >= {}", factor * maximum));
      EXPECT_EQ(decide_text(text).verdict, factor > 1 ? Verdict::Safe : Verdict::Unsafe) << text;
    }
  }
}

}  // namespace
}  // namespace reachflow::testing
