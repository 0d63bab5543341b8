// Tests the error bound of each layer separately, on data so sparse that single error terms matter.
// A whole analysis overestimates enough to hide most missing terms. scripts/mutate checks that
// these tests detect them.
#include <gtest/gtest.h>

#include <functional>

#include "core/flow/engine_selection.h"
#include "core/flow/linear/linear_engine.h"
#include "core/flow/taylor/generator_absorption.h"
#include "core/flow/taylor/taylor_step.h"
#include "core/sets/image.h"
#include "core/taylor/jet_conversion.h"
#include "core/taylor/range.h"
#include "tests/support/analysis.h"
#include "tests/support/exact_evaluation.h"
#include "tests/support/scalars.h"

namespace reachflow::testing {
namespace {

/// Returns zero, a small magnitude or a large one.
double sample_magnitude(RandomSource& random) {
  return std::array{0.0, 0.0, 1e-4, 0.01, 0.2}.at(random.draw_integer(0, 4)) *
         random.draw_uniform_real(0.5, 1);
}

/// Returns a model with a constant term near 1 and up to three other terms.
TaylorModel make_sparse_model(RandomSource& random, const BasisPtr& basis, int order) {
  TaylorModel model(basis, order, basis->get_degree());
  for (int term = 0; term < 3; ++term) {
    const std::span<double> row = model.get_row(random.draw_integer(0, order));
    row[random.draw_integer(0, static_cast<int>(row.size()) - 1)] = sample_magnitude(random);
  }
  model.get_row(0)[0] = random.draw_uniform_real(0.9, 1.5);
  return model;
}

template <class Scalar>
Jet<Scalar> to_jet(const TaylorModel& model, int order) {
  Jet<Scalar> jet(*model.get_basis(), model.get_basis()->get_degree());
  jet.reserve_rows(order);
  load_jet(jet, model, order, select_kernels<Scalar>());
  return jet;
}

template <class Scalar>
Rational evaluate_jet(const Jet<Scalar>& jet, const BasisPtr& basis, int order,
                      const ExactDomainPoint& point) {
  return testing::evaluate_rational_value(to_taylor_model(basis, jet, order, 0), point);
}

/// Interval coefficients evaluate to their upper endpoints.
Rational evaluate_rational_value(const Expression& e, const std::vector<Rational>& x) {
  const auto evaluate_operand = [&](std::size_t i) {
    return evaluate_rational_value(e.get_operands()[i], x);
  };
  Rational sum;
  switch (e.get_kind()) {
    case Expression::NodeKind::Constant: return e.get_value().hi;
    case Expression::NodeKind::Variable: return x[e.get_index()];
    case Expression::NodeKind::Product: return evaluate_operand(0) * evaluate_operand(1);
    case Expression::NodeKind::Power: return evaluate_operand(0) * evaluate_operand(0);
    case Expression::NodeKind::Call:
      return evaluate_reference_value(e.get_function(), evaluate_operand(0));
    case Expression::NodeKind::Sum:
      for (std::size_t i = 0; i < e.get_operands().size(); ++i) sum += evaluate_operand(i);
  }
  return sum;
}

std::vector<Expression> parse_vector_field(const std::string& variables,
                                           const std::string& equations) {
  return parse_test_model(make_continuous_model(variables, "time 1", equations, ""))
      .model.system.automaton->get_mode({})
      .derivatives;
}

TEST(ErrorTerms, JetSumsBoundTheirRoundingAndTruncation) {
  RandomSource random(1);
  const auto basis = std::make_shared<const MonomialBasis>(1, 3);
  JetAlgebra<WorstCaseRoundingScalar> algebra(*basis);
  for (int trial = 0; trial < 200; ++trial) {
    const Jet<WorstCaseRoundingScalar> a =
        to_jet<WorstCaseRoundingScalar>(make_sparse_model(random, basis, 2), 2);
    const ExactDomainPoint point{1, 1};
    Jet<WorstCaseRoundingScalar> out(*basis, 3);
    const double error = algebra.evaluate_end_value(out, a, 2);
    ASSERT_LE(abs(evaluate_jet(out, basis, 0, point) - evaluate_jet(a, basis, 2, point)),
              inflate_bound(error));
    Jet<WorstCaseRoundingScalar> low(*basis, 1);
    const std::vector<JetAlgebra<WorstCaseRoundingScalar>::WeightedJet> tripled{
        {WorstCaseRoundingScalar(3), &a}};

    const Majorant error_bound =
        algebra.combine_rows(low, 0, tripled, 0, WorstCaseRoundingScalar(1)).to_majorant(0);
    ASSERT_LE(abs(evaluate_jet(low, basis, 0, point) - 3 * evaluate_jet(a, basis, 0, point)),
              inflate_bound(error_bound.sup));
  }
}

TEST(ErrorTerms, TapeJetsBoundTheErrorOfEachNode) {
  RandomSource random(2);
  for (const char* const text : {"x*y",
                                 "x^2*y",
                                 "(x*y + y)*x",
                                 "(x*y)*(x^2)",
                                 "(y + [0, 1]*x)*y",
                                 "(y + [0, 1]*x)*(x*y)",
                                 "sin(x)",
                                 "cos(3*x)",
                                 "sin(x - 1.2)",
                                 "cos(4*x - 4.8)",
                                 "exp(x)",
                                 "exp(8*x)",
                                 "exp(x*y)",
                                 "log(x)",
                                 "log(x - 0.6)",
                                 "1/x",
                                 "1/(x - 0.6)",
                                 "sqrt(x)",
                                 "atan(x)",
                                 "tanh(x)",
                                 "asin(x - 1.2)",
                                 "asin(x - 0.6)",
                                 "asin(x*y/2.3)"}) {
    const Expression formula = parse_vector_field("x, y", std::string("x' = ") + text).front();
    const Tape tape = compile_tape({&formula, 1}, 2);
    for (int trial = 0; trial < 150; ++trial) {
      const auto basis =
          std::make_shared<const MonomialBasis>(1, std::array{1, 2, 3, 12}.at(trial % 4));
      const int order = random.draw_integer(0, 3);
      TapeJets<WorstCaseRoundingScalar> jets(tape, *basis, basis->get_degree(), 0);
      jets.reserve_order(order);
      const ExactDomainPoint point = trial % 3 == 0 ? draw_domain_point(random, 1)
                                                    : ExactDomainPoint{1, trial % 3 == 1 ? 1 : -1};
      std::vector<Rational> x;
      for (int i = 0; i < 2; ++i) {
        load_jet(jets.get_jet(i), make_sparse_model(random, basis, order), order,
                 select_kernels<WorstCaseRoundingScalar>());
        x.push_back(evaluate_jet(jets.get_jet(i), basis, order, point));
      }
      for (int k = 0; k <= order; ++k) ASSERT_TRUE(jets.compute_row(k));
      if (!jets.bound_errors(order)) continue;
      const int node = tape.outputs.front().front().node;
      ASSERT_LE(abs(evaluate_rational_value(formula, x) -
                    evaluate_jet(jets.get_jet(node), basis, order, point)),
                jets.get_error(node).sup)
          << text << ' ' << trial;
    }
  }
}

/// A scalar ODE, and its solution at time t from the initial value x.
struct ClosedFormOde {
  std::string equation;
  std::function<Rational(const Rational& x, const Rational& t)> solution;
};

std::vector<ClosedFormOde> get_solved_equations() {
  using RationalRef = const Rational&;
  const auto solve_exponential = [](RationalRef x, RationalRef t) -> Rational {
    return x * evaluate_reference_value(ElementaryFunction::Exp, t);
  };
  return {{"x' = x", solve_exponential},
          {"x' = [0.99, 1]*x", solve_exponential},
          {"x' = 3", [](RationalRef x, RationalRef t) -> Rational { return x + 3 * t; }},
          {"x' = x^2", [](RationalRef x, RationalRef t) -> Rational { return x / (1 - x * t); }},
          {"x' = [0.99, 1]*x^2",
           [](RationalRef x, RationalRef t) -> Rational { return x / (1 - x * t); }},
          {"x' = x*x^2", [](RationalRef x, RationalRef t) -> Rational {
             return x / evaluate_reference_value(ElementaryFunction::Sqrt, 1 - 2 * x * x * t);
           }}};
}

/// Checks one step from p(ξ) + g(ξ)·η at ξ = η = 1. Returns false if the step is not validated.
template <class Scalar>
bool check_step(const ClosedFormOde& problem, const Expression& formula, RandomSource& random) {
  const Tape tape = compile_tape({&formula, 1}, 1);
  const auto basis =
      std::make_shared<const MonomialBasis>(1, random.draw_bernoulli_flag(0.5) ? 10 : 2);
  const int block_count = random.draw_integer(1, 2);
  TaylorModel start(basis, 0, 1);
  start.get_row(0)[0] = random.draw_bernoulli_flag(0.3) ? 0 : random.draw_uniform_real(0.1, 1);
  start.get_row(0)[1] = sample_magnitude(random);
  ParametricZonotope<Scalar> set{basis, {to_jet<Scalar>(start, 0)}, {1, block_count, 64}};
  set.generators.add_generators(1,
                                [&](int, std::size_t) { return Scalar(sample_magnitude(random)); });
  if (block_count == 2) set.generators.get_entry(0, 1, 0) = Scalar(sample_magnitude(random));
  set.generators.update_norms();
  const auto evaluate_state = [&]() -> Rational {
    Rational x = evaluate_jet(set.polynomials[0], basis, 0, {0, 1});
    for (int b = 0; b < block_count; ++b) x += to_double(set.generators.get_row(0, b)[0]);
    return x;
  };
  const Rational before = evaluate_state();
  const auto sample_order = [&] {
    return random.draw_bernoulli_flag(0.6) ? 14 : random.draw_integer(1, 3);
  };
  const int time_order = sample_order();
  const double step_size = std::array{0.001, 0.03, 0.15}.at(random.draw_integer(0, 2));
  const StepParameters parameters{.order = time_order,
                                  .jacobian_order = sample_order(),
                                  .state_orders = {time_order},
                                  .state_degrees = {random.draw_bernoulli_flag(0.8) ? 10 : 1},
                                  .cutoffs = {random.draw_bernoulli_flag(0.8) ? 0 : 1e-3},
                                  .remainder_estimates = {1}};
  TaylorStep<Scalar> step(tape, *basis, basis->get_degree(), block_count);
  if (!step.expand_series(set, step_size, parameters)) return false;
  const std::optional<ValidatedRemainder> remainder = step.validate_remainder(set, parameters);
  if (!remainder) return false;

  const TaylorModel p = to_taylor_model(basis, step.get_polynomial(0), time_order, 0);
  Rational slope;
  for (int k = 1; k <= p.get_order(); ++k) {
    for (const double coefficient : p.get_row(k)) slope += k * Rational(coefficient);
  }
  EXPECT_LE(abs(step_size * evaluate_rational_value(formula,
                                                    {testing::evaluate_rational_value(p, {1, 1})}) -
                slope),
            step.get_defect(0).sup);
  step.advance_set(set, *remainder, parameters);
  EXPECT_LE(abs(problem.solution(before, step_size) - evaluate_state()),
            get_magnitude(set.generators.get_row(0)[1]));
  return true;
}

TEST(ErrorTerms, TaylorStepBoundsItsDefectAndRemainder) {
  RandomSource random(3);
  for (const ClosedFormOde& problem : get_solved_equations()) {
    const Expression formula = parse_vector_field("x", problem.equation).front();
    int validated_count = 0;
    for (int trial = 0; trial < 800 && !HasFailure(); ++trial) {
      SCOPED_TRACE(problem.equation + ' ' + std::to_string(trial));
      validated_count +=
          (trial % 2 == 0 ? check_step<double>
                          : check_step<WorstCaseRoundingScalar>)(problem, formula, random)
              ? 1
              : 0;
    }
    EXPECT_GT(validated_count, 600) << problem.equation;
  }
}

TEST(ErrorTerms, VariationalFlowBoundsTheErrorOfTheJacobian) {
  RandomSource random(4);
  const auto basis = std::make_shared<const MonomialBasis>(0, 1);
  for (const char* const equation :
       {"x' = 3*x", "x' = [2, 3]*x", "x' = exp(40*x)", "x' = ([2, 3] + x)*x"}) {
    const Expression formula = parse_vector_field("x", equation).front();
    const Tape tape = compile_tape({&formula, 1}, 1);
    TapeJets<WorstCaseRoundingScalar> jets(tape, *basis, 1, 1);
    const double x = random.draw_uniform_real(0.5, 1);
    load_jet(jets.get_jet(0), TaylorModel::make_constant(basis, x), 0,
             select_kernels<WorstCaseRoundingScalar>());
    ASSERT_TRUE(jets.compute_row(0) && jets.bound_errors(0));
    VariationalFlow<WorstCaseRoundingScalar> flow(tape, 1);
    flow.expand_series(jets, 0.3, 0, 1);
    // With no parameters and order 0, the bound `sup` equals the entry.
    const Rational exact =
        0.3 * evaluate_rational_value(formula.compute_lie_derivative(
                                          std::vector{Expression::make_constant(Rational(1))}),
                                      {x});
    EXPECT_LE(abs(exact - flow.get_entries()[0].sup), flow.get_entries()[0].error) << equation;
  }
}

TEST(ErrorTerms, SegmentsContainTheExactSolution) {
  RandomSource random(5);
  const auto basis = std::make_shared<const MonomialBasis>(1, 8);
  for (const ClosedFormOde& problem : get_solved_equations()) {
    const std::vector<Expression> derivatives = parse_vector_field("x", problem.equation);
    const Tape tape = compile_tape(derivatives, 1);
    for (int trial = 0; trial < 20; ++trial) {
      std::vector rows(2, TaylorModel(basis, 0, 1));
      rows[0].get_row(0)[0] = 0.5;
      rows[0].get_row(0)[1] = sample_magnitude(random);
      rows[0].set_generators({sample_magnitude(random) / 100});
      const Rational x = testing::evaluate_rational_value(rows[0], {0, 1}) +
                         compute_l1_norm(rows[0].get_generators());
      AccuracySettings accuracy;
      accuracy.steps = {0.125, 0.125};
      const auto flowpipe = make_flowpipe({tape, accuracy, {}, 0.5, 0.5, false},
                                          ConstrainedImageSet(rows, 1), WitnessGuarantee::None);
      const auto contains_solution = [&](const ConstrainedImageSet& set, double time) {
        const TaylorModel& row = set.get_rows()[0];
        return abs(problem.solution(x, time) - testing::evaluate_rational_value(row, {1, 1})) <=
               row.get_total_error();
      };
      while (flowpipe->advance_step(true)) {
        ASSERT_TRUE(contains_solution(flowpipe->get_time_point_set(),
                                      flowpipe->get_local_time().get_lower()))
            << problem.equation;
        ASSERT_TRUE(contains_solution(flowpipe->get_time_interval_set().get_image_set(),
                                      flowpipe->get_local_time().get_upper()))
            << problem.equation;
      }
    }
  }
}

TEST(ErrorTerms, LinearEngineBoundsItsRoundingError) {
  RandomSource random(8);
  const auto basis = std::make_shared<const MonomialBasis>(0, 1);
  for (int trial = 0; trial < 100; ++trial) {
    const Rational rate =
        random.draw_uniform_real(-1, 1) * std::pow(10.0, random.draw_integer(-4, 1));
    const std::vector derivatives{Expression::make_constant(rate) * Expression::make_variable(0)};
    const Tape tape = compile_tape(derivatives, 1);
    const auto system = make_linear_system(derivatives, 1);
    AccuracySettings accuracy;
    accuracy.steps = {1, 1};
    const auto flowpipe = make_flowpipe(
        {tape, accuracy, {}, 1, 1, false, system.get()},
        ConstrainedImageSet({TaylorModel::make_constant(basis, 1), TaylorModel(basis, 0, 0)}, 1),
        WitnessGuarantee::None);
    while (flowpipe->advance_step(true)) {
    }
    const TaylorModel end = flowpipe->get_time_point_set().get_rows()[0];
    ASSERT_LE(
        abs(evaluate_reference_value(ElementaryFunction::Exp, rate) - end.get_coefficient(0, 0)),
        end.get_total_error())
        << rate.get_d();
    ASSERT_LT(end.get_total_error(), 1e-9 * std::exp(std::max(0.0, rate.get_d())));
  }
}

TEST(ErrorTerms, TaylorModelOperationsEncloseTheExactValue) {
  RandomSource random(6);
  const auto basis = std::make_shared<const MonomialBasis>(1, 3);
  const ExactDomainPoint corner{1, 1};
  const Expression square = Expression::make_variable(0) * Expression::make_variable(0);
  for (int trial = 0; trial < 1000; ++trial) {
    TaylorModel a = make_sparse_model(random, basis, random.draw_integer(0, 3));
    if (random.draw_bernoulli_flag(0.3)) a.get_row(0)[0] = 0;
    a.add_error(sample_magnitude(random));
    const Rational value = testing::evaluate_rational_value(a, corner) + a.get_total_error();
    const auto encloses_value = [&](const TaylorModel& model, const Rational& exact) {
      return abs(testing::evaluate_rational_value(model, corner) - exact) <=
             model.get_total_error();
    };
    ASSERT_TRUE(contains_rational(enclose_range(a), value));
    const double factor = random.draw_bernoulli_flag(0.5) ? 1 : random.draw_uniform_real(1, 2);
    const double constant = random.draw_bernoulli_flag(0.5) ? 0 : random.draw_uniform_real(1, 2);
    TaylorModel sum = TaylorModel::make_constant(basis, constant);
    sum.add_scaled_operand(factor, a);
    ASSERT_TRUE(encloses_value(sum, constant + factor * value));
    sum = a;
    sum.add_term(0, 0, constant);
    ASSERT_TRUE(encloses_value(sum, constant + value));
    ASSERT_TRUE(encloses_value(
        a.change_basis(std::make_shared<const MonomialBasis>(1, 1), std::array{0}), value));
    ASSERT_TRUE(encloses_value(enclose_image(compile_tape({&square, 1}, 1), {&a, 1}).front(),
                               value * value));
    a.truncate_small_terms(0.05);
    ASSERT_TRUE(encloses_value(a, value));
  }
}

TEST(ErrorTerms, OrderReductionReducesNoSupportValue) {
  RandomSource random(7);
  for (int trial = 0; trial < 100; ++trial) {
    GeneratorMatrix<double> generators(2, 2, 8);
    generators.add_generators(12, [&](int i, std::size_t j) {
      return static_cast<double>(j) + i * sample_magnitude(random);
    });
    for (std::size_t j = 0; j < 12 && trial % 4 < 2; ++j)
      generators.get_entry(0, 1, j) = sample_magnitude(random);
    generators.update_norms();
    const auto compute_support = [&](int weight) {
      Rational sum;
      for (std::size_t j = 0; j < generators.get_count(); ++j)
        sum += abs(Rational(generators.get_row(0)[j]) + generators.get_row(0, 1)[j] +
                   weight * Rational(generators.get_row(1)[j]));
      return sum;
    };
    const std::array before{compute_support(0), compute_support(-1)};
    generators.reduce_order(trial % 2 == 0);
    ASSERT_GE(compute_support(0), before[0]);
    ASSERT_GE(compute_support(-1), before[1]);
  }
}

/// The set is the curve (ξ, a·ξ² + b·ξ³), with one tangential generator and one that is linear in
/// ξ.
TEST(ErrorTerms, AbsorptionBoundsTheSecondOrderError) {
  const auto basis = std::make_shared<const MonomialBasis>(1, 3);
  const double shift = 0.0625;
  for (const auto& [a, b, tilt] :
       {std::tuple(1.0, 0.0, 0.0), {1.0, 0.015625, 0.0}, {0.0, 0.0, 0.25}}) {
    std::vector rows(2, TaylorModel(basis, 0, 3));
    std::tie(rows[0].get_row(0)[1], rows[1].get_row(0)[2], rows[1].get_row(0)[3]) =
        std::tuple(1, a, b);
    ParametricZonotope<double> set{
        basis, {to_jet<double>(rows[0], 0), to_jet<double>(rows[1], 0)}, {2, 2, 64}};
    set.generators.add_generators(
        2, [&](int i, std::size_t j) { return i == 0 && j == 0 ? shift : 0; });
    set.generators.get_entry(1, 1, 0) = 2 * a * shift;
    set.generators.get_entry(1, 1, 1) = tilt;
    set.generators.update_norms();
    ASSERT_TRUE(GeneratorAbsorption<double>(set, 0).absorb_generators());
    for (const double xi : {-1.0, -shift, 1.0}) {
      const double x = xi + shift;
      const double y = xi * (xi * (a + b * xi) + 2 * a * shift + tilt);
      const double parameter = x / set.polynomials[0].get_row(0)[1];
      double error = 1e-12;
      for (std::size_t j = 0; j < set.generators.get_count(); ++j)
        error +=
            std::abs(set.generators.get_row(1)[j] + parameter * set.generators.get_row(1, 1)[j]);
      EXPECT_LE(abs(y - evaluate_jet(set.polynomials[1], basis, 0, {0, parameter})), error);
    }
  }
}

TEST(ErrorTerms, GuardIntersectionContainsTheExactCrossing) {
  const auto compute_final_y = [](const std::string& invariant, const std::string& guard) {
    return analyze_text(
               "hybrid reachability { state var x, y setting { time 1 max jumps 1 } modes { a { "
               "ode { x' = 1 + x^2  y' = 3 + 3*x^2 } inv { " +
               invariant + " } } b { ode { } } } jumps { a -> b guard { " + guard +
               " } } init { a { x = 0  y = 0 } } }")
        .report.final->at(1);
  };
  const Interval on_surface = compute_final_y("x <= 0.25", "x = 0.25");
  EXPECT_TRUE(on_surface.contains(0.75));
  EXPECT_LT(on_surface.get_width(), 1e-3);
  const Interval after_short_flow = compute_final_y("x <= 1e-11", "");
  EXPECT_TRUE(after_short_flow.contains({0, 3e-11}));
  EXPECT_LT(after_short_flow.get_width(), 1e-9);
}

}  // namespace
}  // namespace reachflow::testing
