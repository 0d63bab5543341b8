#include "core/verify/portfolio.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <thread>

#include "core/verify/analysis_attempt.h"
#include "core/verify/decide.h"
#include "core/verify/strategies/registry.h"
#include "tests/support/analysis.h"

namespace reachflow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsSubsetOf;

Model make_decay_model(const std::string& unsafe_set) {
  return parse_test_model(make_continuous_model("x", "time 1", "x' = -x", "x in [1, 2]") +
                          "unsafe { " + unsafe_set + " }")
      .model;
}

struct MockBehavior {
  SchedulingParameters allocation = {};
  WorkUnits step_work = 1e3;
  int max_step_count = 1000;
  bool decides_at_last_step = false;
  bool blocks_after_first_step = false;  ///< If true, later steps last until the deadline expires.
};

/// Does a fixed work in each step, and reports its step count as a note.
class MockStrategy final : public Strategy {
 public:
  MockStrategy(const StrategyContext& context, const MockBehavior& behavior)
      : context_(context), behavior_(behavior) {}

  std::optional<SchedulingParameters> get_scheduling_parameters() const override {
    if (step_count_ == behavior_.max_step_count) return std::nullopt;
    return behavior_.allocation;
  }

  StepResult run_step(WorkUnits /*budget*/, SharedHints& /*hints*/) override {
    StepResult step{.work = behavior_.step_work};
    while (behavior_.blocks_after_first_step && step_count_ > 0 && !context_.deadline.has_expired())
      std::this_thread::yield();
    if (++step_count_ == behavior_.max_step_count && behavior_.decides_at_last_step) {
      step.result =
          run_analysis_attempt(context_.model, std::nullopt, {}, context_.workers, nullptr)
              .analysis.result;
    }
    return step;
  }

  void extend_summary(PortfolioSummary& summary) const override {
    summary.notes.push_back(std::to_string(step_count_));
  }

 private:
  const StrategyContext& context_;
  MockBehavior behavior_;
  int step_count_ = 0;
};

/// Runs a portfolio of the strategies that `Behaviors` return, and returns their step counts.
template <auto... Behaviors>
std::vector<std::string> count_steps(Verdict expected_verdict, int thread_count = 1) {
  const Model model = make_decay_model("x >= 3");
  const std::array<StrategyFactory, sizeof...(Behaviors)> factories{
      [](const StrategyContext& context) -> std::unique_ptr<Strategy> {
        return std::make_unique<MockStrategy>(context, Behaviors());
      }...};
  WorkerPool workers(thread_count);
  Portfolio portfolio(model, {}, {}, workers, factories);
  EXPECT_EQ(get_verdict(portfolio.run_all_steps()), expected_verdict);
  return portfolio.make_summary().notes;
}

MockBehavior make_ten_step_prover() { return {.max_step_count = 10, .decides_at_last_step = true}; }
MockBehavior make_ten_step_failure() { return {.max_step_count = 10}; }

TEST(Portfolio, DividesWorkByWeight) {
  constexpr auto make_heavy = [] { return MockBehavior{.allocation = {.weight = 4}}; };
  constexpr auto make_coarse = [] { return MockBehavior{.step_work = 3e3}; };
  EXPECT_THAT((count_steps<make_ten_step_prover, make_heavy, make_coarse>(Verdict::Safe)),
              ElementsAre("10", "36", "3"));
}

TEST(Portfolio, HonorsFreeWorkAndStartTime) {
  constexpr auto make_early = [] { return MockBehavior{.allocation = {.free_work = 5e4}}; };
  constexpr auto make_late = [] { return MockBehavior{.allocation = {.start_time = 5e4}}; };
  EXPECT_THAT((count_steps<make_ten_step_prover, make_early, make_late>(Verdict::Safe)),
              ElementsAre("10", "59", "0"));
}

TEST(Portfolio, StopsAuxiliaryStrategiesAfterTheOthers) {
  constexpr auto make_brief = [] { return MockBehavior{.allocation = {.max_work_alone = 0}}; };
  constexpr auto make_long = [] { return MockBehavior{.allocation = {.max_work_alone = 2e4}}; };
  EXPECT_THAT((count_steps<make_ten_step_failure, make_brief, make_long>(Verdict::Unknown)),
              ElementsAre("10", "10", "20"));
}

TEST(Portfolio, FinishesRequiredStrategiesAfterTheVerdict) {
  constexpr auto make_required = [] {
    return MockBehavior{.allocation = {.is_required = true}, .max_step_count = 30};
  };
  EXPECT_THAT((count_steps<make_ten_step_prover, make_required>(Verdict::Safe)),
              ElementsAre("10", "30"));
}

TEST(Portfolio, OverlapsStepsIndependentlyOfTheThreadCount) {
  constexpr auto make_leader = [] {
    return MockBehavior{.allocation = {.allows_overlap = true}, .step_work = 1e5};
  };
  for (const int thread_count : {1, 2, 4}) {
    EXPECT_THAT((count_steps<make_leader, make_ten_step_prover>(Verdict::Safe, thread_count)),
                ElementsAre("1", "10"));
  }
}

TEST(Portfolio, CancelsAnOverlappedStepAfterTheVerdict) {
  constexpr auto make_leader = [] {
    return MockBehavior{
        .allocation = {.allows_overlap = true}, .step_work = 1e5, .blocks_after_first_step = true};
  };
  EXPECT_THAT((count_steps<make_leader, make_ten_step_prover>(Verdict::Safe, 2)),
              ElementsAre("1", "10"));
}

TEST(Portfolio, VerifyIncludesAllPlainCommandStrategies) {
  EXPECT_THAT(list_strategy_factories(PortfolioConfiguration::Command::Plain),
              IsSubsetOf(list_strategy_factories(PortfolioConfiguration::Command::Verify)));
}

TEST(Portfolio, PreemptsAnAbstractionWhoseProofIsTooLong) {
  const Report report = decide_text(R"(hybrid reachability {
      state var level
      setting { time 1e5 max jumps 3 }
      automaton plant { modes { run { ode { level' = 0 } } } jumps { } }
      automaton contract for plant {
        state var p, q
        modes { run { ode { level' = 0  p' = 1000*q  q' = -1000*p } inv { p <= 100 } } }
        jumps { }
        init { run { p = 1 q = 0 } } }
      init { plant.run { level in [4, 6] } }
    } unsafe { level > 9 })");
  EXPECT_EQ(report.verdict, Verdict::Safe);
}

TEST(Portfolio, EndsThePlainReviewOfSlidingAtTheFirstIntersection) {
  const std::string oscillator = "y' = 100*z  z' = -100*y  w' = 1";
  const std::string text = make_hybrid_model(
      "x, y, z, w", "time 20000 max jumps 10",
      "up { ode { x' = 1 " + oscillator + " } inv { x <= 0 } } down { ode { x' = -1 " + oscillator +
          " } inv { x >= 0 } }",
      "up -> down guard { x = 0 } down -> up guard { x = 0 }",
      "up { x = -0.01 y = 1 z = 0 w = 0 }");
  const Report report = analyze_text(text + "unsafe { w + y >= 3 }").report;
  EXPECT_EQ(report.verdict, Verdict::Unknown);
  EXPECT_THAT(report.reason, ::testing::HasSubstr("chattering"));
}

}  // namespace
}  // namespace reachflow::testing
