// Point initial sets at high order, where rounding is the only source of error.
#include <gtest/gtest.h>

#include <functional>

#include "core/flow/taylor/taylor_step.h"
#include "core/taylor/jet_conversion.h"
#include "tests/support/analysis.h"
#include "tests/support/scalars.h"
#include "tests/support/simd.h"

namespace reachflow::testing {
namespace {

using ReferenceNumber = MpfrNumber<400>;

ReferenceNumber evaluate_reference(ElementaryFunction function, const ReferenceNumber& x) {
  ReferenceNumber y;
  get_function_definition(function).evaluate_mpfr(y.get_pointer(), x.get_pointer(), MPFR_RNDN);
  return y;
}

/// An ODE, and its solution x(t) from x = 1 and y = 0.
struct ClosedFormSolution {
  std::string equations;
  std::function<ReferenceNumber(const ReferenceNumber& t)> x;
};

std::vector<ClosedFormSolution> get_closed_form_solutions() {
  using enum ElementaryFunction;
  const ReferenceNumber one(1.0);
  return {
      {"x' = 0.1*x",
       [](const ReferenceNumber& t) { return evaluate_reference(Exp, t / ReferenceNumber(10.0)); }},
      {"x' = -y  y' = x", [](const ReferenceNumber& t) { return evaluate_reference(Cos, t); }},
      {"x' = -x^2", [=](const ReferenceNumber& t) { return one / (one + t); }},
      {"x' = 1/x", [=](const ReferenceNumber& t) { return evaluate_reference(Sqrt, one + t + t); }},
      {"x' = 2*sqrt(x)", [=](const ReferenceNumber& t) { return (one + t) * (one + t); }},
      {"x' = exp(1 - x)",
       [=](const ReferenceNumber& t) { return one + evaluate_reference(Log, one + t); }},
      {"x' = cos(y)  y' = 1",
       [=](const ReferenceNumber& t) { return one + evaluate_reference(Sin, t); }},
      {"x' = log(1 + y)  y' = 1",
       [=](const ReferenceNumber& t) {
         return one + (one + t) * evaluate_reference(Log, one + t) - t;
       }},
      {"x' = 1 - tanh(y)^2  y' = 1",
       [=](const ReferenceNumber& t) { return one + evaluate_reference(Tanh, t); }},
      {"x' = atan(y)  y' = 1",
       [=](const ReferenceNumber& t) {
         return one + t * evaluate_reference(Atan, t) -
                evaluate_reference(Log, one + t * t) / ReferenceNumber(2.0);
       }},
  };
}

struct ErrorBoundCheck {
  double bound = 0;          ///< At the final time.
  bool is_violated = false;  ///< The true error exceeded the bound at some step.
};

template <class Scalar>
ErrorBoundCheck integrate_and_check(const ClosedFormSolution& problem, int step_count, int order) {
  const Model model =
      parse_test_model(make_continuous_model("x, y", "time 1", problem.equations, "")).model;
  const Tape tape = compile_tape(model.system.automaton->get_mode({}).derivatives, 2);
  const auto basis = std::make_shared<const MonomialBasis>(0, 1);
  ParametricZonotope<Scalar> set{basis, {2, Jet<Scalar>(*basis, 1)}, {2, 1, 64}};
  load_jet(set.polynomials[0], TaylorModel::make_constant(basis, 1), 0, select_kernels<Scalar>());
  TaylorStep<Scalar> step(tape, *basis, 1, 1);
  constexpr double step_size = 1.0 / 64;
  const StepParameters parameters{.order = order,
                                  .jacobian_order = 6,
                                  .state_orders = {order, order},
                                  .state_degrees = {1, 1},
                                  .cutoffs = {0, 0},
                                  .remainder_estimates = {1, 1}};
  ErrorBoundCheck check;
  for (int i = 1; i <= step_count; ++i) {
    const auto remainder = step.expand_series(set, step_size, parameters)
                               ? step.validate_remainder(set, parameters)
                               : std::nullopt;
    if (!remainder) return {infinity, true};
    step.advance_set(set, *remainder, parameters);
    ReferenceNumber x;
    mpfr_set(x.get_pointer(),
             ScalarTraits<Scalar>::to_mpfr(set.polynomials[0].get_row(0)[0]).get_pointer(),
             MPFR_RNDN);
    check.bound = set.generators.get_row_norms()[0];
    check.is_violated =
        check.is_violated ||
        !(get_magnitude(x - problem.x(ReferenceNumber(i * step_size))) <= check.bound);
  }
  return check;
}

TEST(Rounding, ErrorBoundHoldsOnEachSimdTarget) {
  run_test_on_each_simd_target([] {
    for (const ClosedFormSolution& problem : get_closed_form_solutions()) {
      const ErrorBoundCheck check = integrate_and_check<double>(problem, 128, 20);
      EXPECT_FALSE(check.is_violated) << problem.equations;
      EXPECT_LT(check.bound, 3e-13) << problem.equations;
    }
  });
}

TEST(Rounding, ErrorBoundFailsWithoutTheRoundingTerms) {
  for (const ClosedFormSolution& problem : get_closed_form_solutions()) {
    if (problem.equations == "x' = 2*sqrt(x)") continue;  // Its solution is exact in doubles.
    const ErrorBoundCheck check = integrate_and_check<ZeroRoundoffScalar>(problem, 128, 20);
    EXPECT_TRUE(check.is_violated) << problem.equations;
    EXPECT_LT(check.bound, 1e-16) << problem.equations;
  }
}

TEST(Rounding, ErrorBoundHoldsWithMpfrCoefficients) {
  for (const ClosedFormSolution& problem : get_closed_form_solutions()) {
    const ErrorBoundCheck check = integrate_and_check<MpfrNumber<192>>(problem, 8, 36);
    EXPECT_FALSE(check.is_violated) << problem.equations;
    EXPECT_LT(check.bound, 1e-54) << problem.equations;
  }
}

TEST(Truncation, ErrorBoundHoldsAtLowOrder) {
  for (const ClosedFormSolution& problem : get_closed_form_solutions()) {
    for (const int order : {1, 2, 3}) {
      const ErrorBoundCheck check = integrate_and_check<double>(problem, 64, order);
      EXPECT_FALSE(check.is_violated) << problem.equations << " at order " << order;
      EXPECT_LT(check.bound, 10 * std::pow(64, -order))
          << problem.equations << " at order " << order;
    }
  }
}

}  // namespace
}  // namespace reachflow::testing
