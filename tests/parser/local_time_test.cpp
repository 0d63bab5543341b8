// The `local time` setting, and HyPro files, in which `time` means `local time`.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/command.h"
#include "tests/support/local_horizon_oracle.h"
#include "tests/support/random_automaton.h"
#include "tests/support/random_models.h"
#include "writers/model_writer.h"

namespace reachflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

/// Returns a model in which x is total time and the jump is always enabled.
std::string make_stopwatch_model(const std::string& settings,
                                 const std::string& jump_clauses = "") {
  return fmt::format(
      "hybrid reachability {{ state var x  setting {{ {} }} modes {{ a {{ poly ode 1 {{ x' = 1 }} "
      "}} }} jumps {{ a -> a {} }} init {{ a {{ x = 0 }} }} }}",
      settings, jump_clauses);
}

/// Expects that the supremum of x over the reachable set of `model` is within 0.1 of `supremum`.
void expect_supremum(const std::string& model, double supremum, const std::string& options = "") {
  const TemporaryWorkspace workspace;
  for (const auto& [offset, status] : {std::pair(-0.1, 10), std::pair(0.1, 0)}) {
    const CommandResult outcome = workspace.run_command(
        fmt::format("reachflow verify --unsafe 'x >= {:g}' {}", supremum + offset, options), model);
    EXPECT_EQ(outcome.status, status) << model << options << outcome.out << outcome.err;
  }
}

TEST(LocalTime, BoundsDwellTimeAndCombinesWithTotalTime) {
  expect_supremum(make_stopwatch_model("local time 2 max jumps 2"), 6);
  expect_supremum(make_stopwatch_model("local time 2 max jumps 0"), 2);
  expect_supremum(make_stopwatch_model("local time 2 time 5 max jumps 2"), 5);
  expect_supremum(make_stopwatch_model("local time 2 time 50 max jumps 2"), 6);
  expect_supremum(make_stopwatch_model("local time 2 max jumps 2"), 6, "--set 'time 20'");
  expect_supremum(make_stopwatch_model("local time 2 max jumps unbounded", "reset { x' := 1 }"), 3);
  expect_supremum(make_continuous_model("x", "local time 2", "x' = 1", "x = 0"), 2);
}

TEST(LocalTime, IsResetByJumpOfAnyAutomaton) {
  const std::string network =
      "hybrid reachability { state var x  setting { local time 2 max jumps 9 } "
      "automaton p { label { go } modes { a { ode { x' = 1 } } } jumps { a -> a label { go } } } "
      "automaton q { modes { a { ode { } } b { ode { } } c { ode { } } } "
      "jumps { a -> b  b -> c label { go } } init { a { } } } init { x = 0 } }";
  expect_supremum(network, 6);
  const std::string text = format_model(parse_test_model(network).model);
  EXPECT_EQ(format_model(parse_test_model(text).model), text);
}

TEST(LocalTime, AbstractionWithoutJumpsRemainsSound) {
  expect_supremum(
      "hybrid reachability { state var x  setting { local time 2 max jumps 2 } "
      "automaton p { modes { a { ode { x' = 1 } } } jumps { a -> a } } "
      "automaton simple for p { modes { a { ode { x' = 1 } } } } init { x = 0 } }",
      6);
}

TEST(LocalTime, AppearsInEveryOutputFormat) {
  const TemporaryWorkspace workspace;
  const std::string model = make_stopwatch_model("local time 2 max jumps 2") + "unsafe { x >= 7 }";
  const std::string bounds = "local time 2 in each visit to a mode and 2 jumps";
  EXPECT_THAT(workspace.run_command("reachflow", model).out, HasSubstr(bounds));
  EXPECT_THAT(workspace.run_command("reachflow outputs/out.flow").out, HasSubstr(bounds));
  EXPECT_THAT(workspace.run_command("reachflow --json", model).out,
              HasSubstr("\"local_horizon\":2.0"));
  EXPECT_THAT(workspace.run_command("reachflow convert", model).out,
              AllOf(HasSubstr("    local time 2\n"), Not(HasSubstr("    time"))));
  EXPECT_THAT(workspace.run_command("reachflow check --graph", model).out,
              Not(HasSubstr("local time")));
}

TEST(LocalTime, DefinesDefaultHorizonWithoutUnsafeSet) {
  const CheckedModel result =
      parse_test_model(make_stopwatch_model("local time 2 max jumps unbounded"));
  EXPECT_FALSE(result.model.specification.bounds.is_unbounded());
  EXPECT_EQ(result.model.specification.bounds.get_horizon(), 2);
  EXPECT_THAT(result.notes, Contains(HasSubstr("total time 2")));
}

TEST(LocalTime, SegmentsContainTheRunsOfRandomAutomata) {
  for (int seed = 0; seed < get_random_model_count(12); ++seed) {
    const std::string text = make_random_automaton(seed);
    const double local_horizon = seed % 2 == 0 ? 0.5 : 0.75;
    const RecordedAnalysis analysis = analyze_text(
        replace_all_occurrences(text, "time 3", fmt::format("local time {}", local_horizon)));
    ASSERT_EQ(analysis.report.completed, true) << text;
    const Model unlimited = parse_test_model(text, {"time 4"}).model;
    EXPECT_EQ(find_uncovered_local_horizon_sample(analysis, unlimited, local_horizon, 12), "")
        << text;
    for (const SegmentRecord& row : analysis.segments)
      ASSERT_LE(row.time.get_lower(),
                local_horizon * static_cast<double>(row.jump_count + 1) + 1e-6)
          << text;
  }
}

TEST(HyProDialect, IsDetectedFromHyProConstructs) {
  const std::string plain = make_stopwatch_model("time 2 max jumps 2");
  for (const auto& [old_text, new_text] :
       std::vector<std::array<std::string, 2>>{{"a -> a", "a -> a box aggregation {}"},
                                               {"a -> a", "a -> a interval aggregation {}"},
                                               {"poly ode 1", "nonlinear ode"},
                                               {"poly ode 1", "lti ode 1"},
                                               {"x' = 1", "x in [1, 1]"},
                                               {"state var x", "state var x discrete var k"}})
    EXPECT_EQ(parse_test_model(replace_all_occurrences(plain, old_text, new_text))
                  .model.specification.bounds.local_horizon,
              2)
        << new_text;
  for (const auto& [old_text, new_text] : std::vector<std::array<std::string, 2>>{
           {"a -> a", "a -> a urgent label { go } interval aggregation"},
           {"a -> a", "a -> a parallelotope aggregation {}"},
           {"poly ode 1", "poly ode"},
           {"x' = 1", "x' in [1, 2]"}})
    EXPECT_FALSE(parse_test_model(replace_all_occurrences(plain, old_text, new_text))
                     .model.specification.bounds.local_horizon)
        << new_text;
}

TEST(HyProDialect, OptionsSelectLocalOrTotalTime) {
  const std::string hypro = make_stopwatch_model("time 2 max jumps 2", "box aggregation {}");
  expect_supremum(hypro, 6);
  expect_supremum(hypro, 2, "--dialect flowstar");
  expect_supremum(hypro, 20, "--set 'time 20'");
  expect_supremum(hypro, 9, "--set 'local time 3'");
  expect_supremum(make_stopwatch_model("time 2 max jumps 2"), 6, "--dialect hypro");
}

}  // namespace
}  // namespace reachflow::testing
