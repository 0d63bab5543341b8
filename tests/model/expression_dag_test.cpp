// The chains below have 1,000 nodes and expand to trees of 2^1000 nodes, so a traversal that is not
// linear in the DAG does not terminate.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <set>

#include "core/model/domain_violation.h"
#include "core/model/expression_pool.h"
#include "core/model/tape.h"
#include "core/polyhedra/linearized_constraints.h"
#include "core/simulate/float_evaluator.h"
#include "tests/support/analysis.h"

namespace reachflow::testing {
namespace {

constexpr int chain_length = 1000;

Expression make_number(const Rational& value) { return Expression::make_constant(value); }
Expression make_sine(const Expression& x) {
  return Expression::make_call(ElementaryFunction::Sin, x);
}

/// Applies `apply_link` to `start`, `chain_length` times.
template <class Link>
Expression make_chain(Expression start, Link apply_link) {
  for (int i = 0; i < chain_length; ++i) start = apply_link(start);
  return start;
}

/// The value is that of `start`.
Expression make_affine_chain(const Expression& start) {
  return make_chain(start,
                    [](const Expression& e) { return make_number(Rational(1, 2)) * (e + e); });
}

Expression make_sine_chain(const Expression& start) {
  return make_chain(
      start, [](const Expression& e) { return e + make_number(Rational(1, 1024)) * make_sine(e); });
}

/// Returns the value and the derivative of `make_sine_chain` at `x`.
std::pair<double, double> evaluate_sine_chain(double x) {
  double derivative = 1;
  for (int i = 0; i < chain_length; ++i) {
    derivative *= 1 + std::cos(x) / 1024;
    x += std::sin(x) / 1024;
  }
  return {x, derivative};
}

Interval enclose_expression(const Expression& expression, const Interval& x) {
  const Tape tape = compile_tape({&expression, 1}, 1);
  return TapeEnclosure(tape, {&x, 1}).get_output(0);
}

TEST(ExpressionPool, MergesStructurallyEqualChains) {
  ExpressionPool pool;
  const auto intern_chain = [&](int variable) {
    return pool.intern_expression(make_sine_chain(Expression::make_variable(variable)));
  };
  EXPECT_EQ(intern_chain(0).get_id(), intern_chain(0).get_id());
  EXPECT_NE(intern_chain(0).get_id(), intern_chain(1).get_id());
}

TEST(ExpressionPool, KeepsEqualRangeConstantsDistinct) {
  const auto make_range = [] { return Expression::make_constant(RationalRange(0, 1)); };
  const Expression sum =
      ExpressionPool().intern_expression(make_sine(make_range()) + make_sine(make_range()));
  EXPECT_NE(sum.get_operands()[0].get_id(), sum.get_operands()[1].get_id());
}

TEST(ExpressionPool, ParserSharesRepeatedSubexpressions) {
  const Model model =
      parse_test_model(
          make_continuous_model("x, y", "time 1", "x' = sin(2*x + y)*exp(sin(2*x + y))", ""))
          .model;
  const std::vector<Expression>& factors =
      model.system.automaton->get_mode({}).derivatives[0].get_operands();
  EXPECT_EQ(factors.at(0).get_id(), factors.at(1).get_operands().at(0).get_id());
}

TEST(ExpressionDag, QueriesVisitEachNodeOnce) {
  const Expression chain = make_sine_chain(Expression::make_variable(3));
  int visit_count = 0;
  EXPECT_FALSE(
      chain.has_subexpression([&](const Expression& /*node*/) { return ++visit_count < 0; }));
  EXPECT_LT(visit_count, 5 * chain_length);
  std::set<int> variables;
  chain.for_each_variable([&](int variable) { variables.insert(variable); });
  EXPECT_EQ(variables, std::set{3});
  EXPECT_TRUE(chain.has_variables(3));
  EXPECT_FALSE(chain.has_variables(4));
  EXPECT_FALSE(chain.has_ranges());
  EXPECT_EQ(chain.get_tree_size(), std::numeric_limits<int>::max());
}

TEST(ExpressionDag, SubstitutionPreservesSharing) {
  const Expression x = Expression::make_variable(0);
  const Expression result = make_sine_chain(x).substitute_variables(std::array{x * x});
  ExpressionPool pool;
  EXPECT_EQ(pool.intern_expression(result).get_id(),
            pool.intern_expression(make_sine_chain(x * x)).get_id());
}

TEST(ExpressionDag, ConstantFoldingDoesNotGrowExponentially) {
  const Expression x = Expression::make_variable(0);
  const Expression squares = make_chain(x, [](const Expression& e) { return e * e; });
  const Interval value =
      enclose_expression(squares.substitute_variables(std::array{make_number(Rational(1, 2))}), 0);
  EXPECT_GT(value.get_upper(), 0);
  EXPECT_LT(value.get_magnitude(), 1e-300);
}

TEST(ExpressionDag, TapeIsLinearInTheChain) {
  const Expression chain = make_sine_chain(Expression::make_variable(0));
  const Tape tape = compile_tape({&chain, 1}, 1);
  std::size_t term_count = 0;
  for (const Tape::Node& node : tape.nodes) term_count += node.terms.size() + node.operands.size();
  EXPECT_LT(term_count, 50 * chain_length);
  const auto [value, derivative] = evaluate_sine_chain(0.5);
  const TapeEnclosure enclosure(tape, Box{0.5}, true);
  EXPECT_NEAR(enclosure.get_output(0).get_lower(), value, 1e-10);
  EXPECT_NEAR(enclosure.get_output(0).get_upper(), value, 1e-10);
  EXPECT_NEAR(enclosure.get_jacobian_entry(tape.jacobian.at(0)).get_midpoint(), derivative, 1e-10);
  EXPECT_NEAR(FloatEvaluator({&chain, 1}, 1)(std::array{0.5})[0], value, 1e-10);
}

TEST(ExpressionDag, LieDerivativeIsLinearInTheChain) {
  const Expression derivative = make_sine_chain(Expression::make_variable(0))
                                    .compute_lie_derivative(std::array{make_number(1)});
  int node_count = 0;
  derivative.has_subexpression([&](const Expression& /*node*/) { return ++node_count < 0; });
  EXPECT_LT(node_count, 20 * chain_length);
  EXPECT_NEAR(enclose_expression(derivative, 0.5).get_midpoint(), evaluate_sine_chain(0.5).second,
              1e-10);
}

TEST(ExpressionDag, LinearizationIsExactOnAnAffineChain) {
  const Expression chain = make_affine_chain(Expression::make_variable(0) +
                                             Expression::make_constant(RationalRange(0, 1)));
  const AffineForm form(chain, 1);
  EXPECT_EQ(form.terms, (LinearExpression{{0, 1}}));
  EXPECT_EQ(enclose_rational(form.offset), Interval(0, 1));
  EXPECT_TRUE(has_free_offset(chain));
}

TEST(ExpressionDag, SignalsAreShared) {
  const Expression chain =
      make_sine_chain(Expression::make_signal(0) * Expression::make_variable(0));
  const Interval range = enclose_expression(chain, 0.5);
  EXPECT_NEAR(range.get_upper(), evaluate_sine_chain(0.5).first, 1e-10);
  int signal_count = 0;
  EXPECT_FALSE(chain.replace_signals(1, signal_count).has_ranges());
  EXPECT_EQ(signal_count, 1);
}

TEST(ExpressionDag, OccurrencesOfASharedRangeStayIndependent) {
  Expression shared = Expression::make_constant(RationalRange(0, 1)) * Expression::make_variable(0);
  while (shared.is_small()) shared = make_sine(shared);
  const double maximum = enclose_expression(shared, 1).get_upper();
  ASSERT_GT(maximum, 0.3);
  EXPECT_TRUE(enclose_expression(shared - shared, 1).contains({-maximum, maximum}));
}

TEST(ExpressionDag, EachOutputKeepsTheDomainOfASharedCall) {
  const Expression x = Expression::make_variable(0);
  const Expression root = make_affine_chain(Expression::make_call(ElementaryFunction::Sqrt, x));
  const Expression negated = -root;
  const Tape tape = compile_tape(std::array{root, root + negated}, 1);
  EXPECT_EQ(TapeEnclosure(tape, Box{4}).get_outputs(), (Box{2, 0}));
  EXPECT_EQ(TapeEnclosure(tape, Box{-1}).get_output(1), Interval::make_entire_line());
}

TEST(ExpressionDag, MessagesTruncateTheExpandedText) {
  const Expression call =
      Expression::make_call(ElementaryFunction::Log, make_sine_chain(Expression::make_variable(0)));
  const std::array<std::string, 1> names{"x"};
  EXPECT_EQ(call.to_string(names, 10), "log(x + 0....");
  EXPECT_THAT(describe_domain_violation(call, ElementaryFunction::Reciprocal, names),
              ::testing::EndsWith("... may reach zero or below"));
}

}  // namespace
}  // namespace reachflow::testing
