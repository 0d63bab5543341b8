#include "core/flow/engine_selection.h"

#include <gtest/gtest.h>

#include "core/flow/linear/linear_engine.h"
#include "tests/support/analysis.h"
#include "tests/support/exact_evaluation.h"

namespace reachflow::testing {
namespace {

/// Returns x_i' = -x_i for `state_count` variables.
std::vector<Expression> make_decay_field(int state_count) {
  std::vector<Expression> derivatives;
  for (int i = 0; i < state_count; ++i)
    derivatives.push_back(Expression::make_constant(Rational(-1)) * Expression::make_variable(i));
  return derivatives;
}

bool is_linear_engine_selected(const std::vector<Expression>& derivatives, bool is_restarted) {
  const auto state_count = static_cast<int>(derivatives.size());
  return select_linear_system(derivatives, compile_tape(derivatives, state_count), 1,
                              {.state_count = state_count, .is_restarted = is_restarted}) !=
         nullptr;
}

TEST(EngineSelection, UsesTheLinearEngineExceptForSmallRestartedOrNonlinearSystems) {
  EXPECT_TRUE(is_linear_engine_selected(make_decay_field(2), false));
  EXPECT_TRUE(is_linear_engine_selected(make_decay_field(100), true));
  EXPECT_FALSE(is_linear_engine_selected(make_decay_field(2), true));
  const Expression x = Expression::make_variable(0);
  EXPECT_FALSE(is_linear_engine_selected({x * x}, false));
}

TEST(EngineSelection, UsesTheAdjointEngineForFewFormsOfLargeSystems) {
  EXPECT_NE(select_adjoint_system(make_decay_field(100), 2, 1), nullptr);
  EXPECT_EQ(select_adjoint_system(make_decay_field(100), 90, 1), nullptr);
  EXPECT_EQ(select_adjoint_system(make_decay_field(4), 1, 1), nullptr);
}

TEST(EngineSelection, AdjointEngineBoundsAFormThroughTheSupportInterface) {
  const Model model = parse_test_model(make_continuous_model("x, y", "time 1", "x' = -x  y' = -y",
                                                             "x in [1, 2]  y in [0, 1]"))
                          .model;
  const Automaton& automaton = *model.system.automaton;
  const std::vector<Expression>& derivatives = automaton.get_mode({}).derivatives;
  const Tape tape = compile_tape(derivatives, 2);
  const auto system = make_linear_system(derivatives, 1);
  const AccuracySettings accuracy;
  const LinearForm sum{{0, 1}, {1, 1}};
  const std::unique_ptr<SupportFlowpipe> flowpipe = make_adjoint_flowpipe(
      {.dynamics = tape, .accuracy = accuracy, .refinement = {}, .horizon = 1, .duration = 1},
      *system, automaton.get_initial_sets().front(), {&sum, 1});
  double time = 0;
  while (flowpipe->advance_step(true)) {
    ASSERT_EQ(flowpipe->get_local_time().get_lower(), time);
    const Rational maximum = 3 * evaluate_reference_value(ElementaryFunction::Exp, -time);
    time = flowpipe->get_local_time().get_upper();
    const Rational minimum = evaluate_reference_value(ElementaryFunction::Exp, -time);
    const Interval range = flowpipe->get_time_interval_set().enclose_linear_form(make_axis_form(0));
    ASSERT_TRUE(contains_rational(range, minimum) && contains_rational(range, maximum));
    ASSERT_LT(range.get_width(), 1.05 * Rational(maximum - minimum).get_d());
  }
  EXPECT_EQ(time, 1);
}

}  // namespace
}  // namespace reachflow::testing
