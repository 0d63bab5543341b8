// Tests that the validated code of core/hybrid is sound for arbitrary hints.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <array>

#include "core/hybrid/explore.h"
#include "core/hybrid/initial_set.h"
#include "core/hybrid/intersection_check.h"
#include "tests/hybrid/random_hints/random_hints.h"
#include "tests/support/degenerate_models.h"
#include "tests/support/oracle.h"
#include "tests/support/random_automaton.h"
#include "tests/support/random_models.h"
#include "tests/support/recording_sink.h"

namespace reachflow::testing {
namespace {

void seed_hints_for_trial(int seed) {
  seed_random_hints(seed, std::array{0.0, 0.03, 0.3}.at(seed % 3));
}

TEST(RandomHints, ExplorationWithCoverageEnclosesSimulatedRuns) {
  const int model_count = get_random_model_count(120);
  int jumping_model_count = 0;
  WorkerPool workers(1);
  for (int seed = 0; seed < model_count; ++seed) {
    const std::string text =
        seed % 4 == 0 ? make_zero_time_model(seed) : make_random_automaton(seed);
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, text));
    RecordedAnalysis analysis{parse_test_model(text).model, {}, {}};
    RecordingSink sink(analysis.model.system, analysis.segments);
    seed_hints_for_trial(seed);
    const ExplorationResult result = explore_reach_tree(
        analysis.model, {.refinement = {}, .deadline = {}, .max_segments = 1500}, workers, sink);
    if (!result.get_coverage()) continue;
    analysis.report.final = Box(analysis.model.system.declared_count, Interval::make_entire_line());
    EXPECT_THAT(find_uncovered_sample(analysis, 4),
                ::testing::AnyOf("", "no run could be simulated"));
    if (std::ranges::any_of(analysis.segments, &SegmentRecord::jump_count)) ++jumping_model_count;
  }
  EXPECT_GT(jumping_model_count, model_count / 4);
}

TEST(RandomHints, IntersectionCheckReturnsNoWrongStatus) {
  // x has the maximum 1/4, at a = b = 1/2.
  const Model model =
      parse_test_model(
          make_continuous_model("x", "time 1", "x' = 0",
                                "tm var a, b  x = a - a^2 - (b - 0.5)^2  a in [0, 1]  b in [0, 1]"))
          .model;
  const InitialSet& initial_set = model.system.automaton->get_initial_sets().front();
  const auto make_lower_bound = [](const Rational& bound) {
    return ConstraintSet({{Expression::make_variable(0), bound, std::nullopt}}, 1);
  };
  std::array<int, 2> decided_counts{};
  for (int seed = 0; seed < 300; ++seed) {
    seed_hints_for_trial(seed);
    const ImageSetEnclosure set(
        enclose_initial_set(model.system, model.solver, initial_set, {}).value(),
        WitnessGuarantee::EveryPoint);
    const SafetyStatus intersecting =
        check_intersection(set, make_lower_bound(Rational(1, 5))).safety;
    const SafetyStatus disjoint =
        check_intersection(set, make_lower_bound(Rational(13, 50))).safety;
    EXPECT_NE(intersecting, SafetyStatus::Safe) << seed;
    EXPECT_NE(disjoint, SafetyStatus::Unsafe) << seed;
    decided_counts[0] += intersecting == SafetyStatus::Unsafe ? 1 : 0;
    decided_counts[1] += disjoint == SafetyStatus::Safe ? 1 : 0;
  }
  EXPECT_THAT(decided_counts, ::testing::Each(::testing::Gt(5)));
}

}  // namespace
}  // namespace reachflow::testing
