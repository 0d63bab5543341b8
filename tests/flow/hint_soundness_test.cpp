// The validated classes must be sound for any hint, including NaN and indices that are out of
// range.
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "core/flow/taylor/generator_absorption.h"
#include "core/flow/taylor/taylor_step.h"
#include "core/taylor/jet_conversion.h"
#include "tests/support/exact_evaluation.h"

namespace reachflow::testing {
namespace {

double draw_real_hint(RandomSource& random) {
  constexpr std::array values{std::numeric_limits<double>::quiet_NaN(),
                              -infinity,
                              -0.3,
                              0.0,
                              1e-320,
                              1e-3,
                              0.02,
                              0.3,
                              1e300,
                              infinity};
  return values.at(random.draw_integer(0, values.size() - 1));
}

int draw_integer_hint(RandomSource& random) {
  constexpr std::array values{std::numeric_limits<int>::min(), -2, -1, 0, 1, 2, 3, 6,
                              std::numeric_limits<int>::max()};
  return values.at(random.draw_integer(0, values.size() - 1));
}

/// Returns a set with one parameter and no generators. `rows[i][k]` is the coefficient of ξ^k.
ParametricZonotope<double> make_curve(const std::vector<std::array<double, 3>>& rows) {
  const auto basis = std::make_shared<const MonomialBasis>(1, 2);
  ParametricZonotope<double> set{basis, {}, {static_cast<int>(rows.size()), 2, 64}};
  for (const std::array<double, 3>& coefficients : rows) {
    Jet<double>& jet = set.polynomials.emplace_back(*basis, 2);
    std::ranges::copy(coefficients, jet.get_row(0));
    jet.commit_row(0, 2, select_kernels<double>());
  }
  return set;
}

/// Returns the range of one state variable of `set` at ξ = `xi`.
Interval enclose_slice(const ParametricZonotope<double>& set, int state, double xi) {
  const double* const p = set.polynomials[state].get_row(0);
  Interval range = p[0] + xi * (p[1] + xi * Interval(p[2]));
  for (std::size_t j = 0; j < set.generators.get_count(); ++j) {
    range += Interval(-1, 1) * (set.generators.get_row(state, 0)[j] +
                                xi * Interval(set.generators.get_row(state, 1)[j]));
  }
  return range;
}

TEST(HintSoundness, StepClockAdvancesExactlyToTheDuration) {
  RandomSource random(1);
  const InputSignal signal{{0, {1}}, {0.375, {2}}};
  StepClock clock({}, 1, 10, 0.75, &signal);
  Rational total;
  for (int step = 0; step < 1000 && !clock.is_finished(); ++step) {
    const double step_size = clock.clamp_step(draw_real_hint(random));
    ASSERT_GT(step_size, 0);
    ASSERT_TRUE(total >= 0.375 || total + step_size <= 0.375);
    total += step_size;
    clock.advance_time(step_size);
    ASSERT_EQ(total, clock.get_time());
  }
  EXPECT_EQ(total, 0.75);
}

TEST(HintSoundness, TaylorStepContainsTheSolution) {
  RandomSource random(2);
  const Expression x = Expression::make_variable(0);
  constexpr double h = 0.125;
  using Solution = Rational (*)(const Rational&);
  const std::array<std::pair<Expression, Solution>, 3> problems{{
      {x,
       [](const Rational& x0) -> Rational {
         return x0 * evaluate_reference_value(ElementaryFunction::Exp, h);
       }},
      {x * x, [](const Rational& x0) -> Rational { return x0 / (1 - x0 * h); }},
      {Expression::make_call(ElementaryFunction::Exp, x),
       [](const Rational& x0) -> Rational {
         return -evaluate_reference_value(
             ElementaryFunction::Log, evaluate_reference_value(ElementaryFunction::Exp, -x0) - h);
       }},
  }};
  for (const auto& [derivative, solve] : problems) {
    const Tape tape = compile_tape({&derivative, 1}, 1);
    int validated_count = 0;
    for (int trial = 0; trial < 150; ++trial) {
      ParametricZonotope<double> set = make_curve({{0.5, 0.125, 0}});
      set.generators.add_box(std::array{0.015625});
      const StepParameters parameters{.order = draw_integer_hint(random),
                                      .jacobian_order = draw_integer_hint(random),
                                      .state_orders = {draw_integer_hint(random)},
                                      .state_degrees = {draw_integer_hint(random)},
                                      .cutoffs = {draw_real_hint(random)},
                                      .remainder_estimates = {draw_real_hint(random)}};
      TaylorStep<double> step(tape, *set.basis, 2, 2);
      // The cutoffs take effect from the second expansion on.
      if (!step.expand_series(set, h, parameters) || !step.expand_series(set, h, parameters))
        continue;
      const std::optional<ValidatedRemainder> remainder = step.validate_remainder(set, parameters);
      if (!remainder) continue;
      ++validated_count;
      step.advance_set(set, *remainder, parameters);
      for (const double xi : {-1.0, 0.0, 1.0}) {
        for (const double eta : {-1.0, 1.0}) {
          ASSERT_TRUE(contains_rational(enclose_slice(set, 0, xi),
                                        solve(0.5 + 0.125 * xi + 0.015625 * eta)))
              << "trial " << trial;
        }
      }
    }
    EXPECT_GT(validated_count, 75);
  }
}

TEST(HintSoundness, TaylorStepRejectsValidationWithoutExpansion) {
  const Expression x = Expression::make_variable(0);
  const Tape tape = compile_tape({&x, 1}, 1);
  const ParametricZonotope<double> set = make_curve({{1, 0, 0}});
  TaylorStep<double> step(tape, *set.basis, 2, 2);
  EXPECT_THROW(step.validate_remainder(set, {}), std::logic_error);
  EXPECT_THROW(step.expand_series(set, 0.125, {}), std::logic_error);
}

TEST(HintSoundness, MergingGeneratorsReducesNoSupportValue) {
  RandomSource random(3);
  for (int trial = 0; trial < 100; ++trial) {
    GeneratorMatrix<double> generators(2, 1, 8);
    generators.add_generators(12,
                              [&](int, std::size_t) { return random.draw_uniform_real(-1, 1); });
    const double weight = random.draw_uniform_real(-2, 2);
    const auto compute_support = [&] {
      Rational sum;
      for (std::size_t j = 0; j < generators.get_count(); ++j)
        sum += abs(generators.get_row(0)[j] + weight * Rational(generators.get_row(1)[j]));
      return sum;
    };
    const Rational before = compute_support();
    std::vector<double> scores(random.draw_integer(0, 20));
    for (double& score : scores) score = draw_real_hint(random);
    generators.merge_generators(scores, static_cast<std::size_t>(draw_integer_hint(random)),
                                trial % 2 == 0);
    ASSERT_GE(compute_support(), before) << "trial " << trial;
  }
}

TEST(HintSoundness, CombiningPairsReducesNoSupportValue) {
  RandomSource random(5);
  for (int trial = 0; trial < 300; ++trial) {
    GeneratorMatrix<double> generators(2, 2, 8);
    generators.add_generators(4, [](int, std::size_t) { return 0.0; });
    // With entries of one sign, the support value along an axis changes only by rounding.
    const double min_entry = trial % 2 == 0 ? -1 : 0;
    for (int entry = 0; entry < 16; ++entry)
      generators.get_entry(entry % 2, entry / 2 % 2, entry / 4) =
          random.draw_uniform_real(min_entry, 1);
    generators.update_norms();
    const double weight = trial % 2 == 0 ? random.draw_uniform_real(-2, 2) : 0;
    const double xi = random.draw_uniform_real(min_entry, 1);
    const auto compute_support = [&] {
      Rational sum;
      for (std::size_t j = 0; j < generators.get_count(); ++j) {
        const auto evaluate_entry = [&](int i) -> Rational {
          return generators.get_row(i)[j] + xi * Rational(generators.get_row(i, 1)[j]);
        };
        sum += abs(evaluate_entry(0) + weight * evaluate_entry(1));
      }
      return sum;
    };
    const Rational before = compute_support();
    std::vector<GeneratorPair> pairs(3);
    for (GeneratorPair& pair : pairs) {
      pair = {static_cast<std::size_t>(random.draw_integer(-1, 4)),
              static_cast<std::size_t>(random.draw_integer(-1, 4)), random.draw_bernoulli_flag(0.5),
              draw_real_hint(random)};
    }
    generators.combine_pairs(pairs);
    ASSERT_GE(compute_support(), before) << "trial " << trial;
  }
}

TEST(HintSoundness, CombiningParallelGeneratorsBoundsItsRounding) {
  GeneratorMatrix<double> generators(1, 1, 8);
  generators.add_generators(2, [](int, std::size_t j) { return j == 0 ? 1 : 0x1p-60; });
  generators.combine_pairs(std::array{GeneratorPair{0, 1, false, 1 - 0x1p-53}});
  generators.get_entry(0, 0, 1) = 0;  // The residual alone may hide the rounding of the sum.
  Rational radius;
  for (std::size_t j = 0; j < generators.get_count(); ++j)
    radius += abs(Rational(generators.get_row(0)[j]));
  EXPECT_GE(radius, 1 + Rational(0x1p-60));
}

TEST(HintSoundness, PairsKeepAFanOfGeneratorsTight) {
  constexpr std::size_t count = 400;
  const auto get_entry = [](int i, std::size_t j) {
    return std::cos(3.14 * static_cast<double>(j) / count - 1.57 * i);
  };
  const auto compute_diagonal_support = [&](bool use_pairs) {
    GeneratorMatrix<double> generators(2, 1, count);
    generators.add_generators(count, get_entry);
    generators.reduce_order(false, use_pairs);
    EXPECT_LT(generators.get_count(), 0.8 * count);
    double sum = 0;
    for (std::size_t j = 0; j < generators.get_count(); ++j)
      sum += std::abs(generators.get_row(0)[j] + generators.get_row(1)[j]);
    return sum;
  };
  double exact = 0;
  for (std::size_t j = 0; j < count; ++j) exact += std::abs(get_entry(0, j) + get_entry(1, j));
  EXPECT_LT(compute_diagonal_support(true), 1.005 * exact);
  EXPECT_GT(compute_diagonal_support(false), 1.02 * exact);
}

/// True if some slice of `set` on a grid in ξ is within the grid's resolution of (`x`, `y`).
bool is_near_slice(const ParametricZonotope<double>& set, double x, double y) {
  constexpr int half_count = 1000;
  constexpr double tolerance = 4.0 / half_count;
  for (int n = -half_count; n <= half_count; ++n) {
    const double xi = static_cast<double>(n) / half_count;
    if (enclose_slice(set, 0, xi).intersects({x - tolerance, x + tolerance}) &&
        enclose_slice(set, 1, xi).intersects({y - tolerance, y + tolerance}))
      return true;
  }
  return false;
}

TEST(HintSoundness, AbsorptionKeepsEveryPoint) {
  RandomSource random(4);
  int changed_count = 0;
  for (int trial = 0; trial < 150; ++trial) {
    // The parabola (ξ, ξ²) with the generator (0.3, 0.6·ξ), which is 0.3 times its tangent.
    ParametricZonotope<double> set = make_curve({{0, 1, 0}, {0, 0, 1}});
    set.generators.add_box(std::array{0.3, 0.0});
    set.generators.get_entry(1, 1, 0) = 0.6;
    set.generators.update_norms();
    AbsorptionHint hint;
    for (int n = 0; n < 3; ++n) hint.columns.push_back(random.draw_integer(0, 1));
    for (int n = random.draw_integer(3, 7); n > 0; --n)
      hint.factors.push_back(draw_real_hint(random));
    if (trial % 10 == 0) hint.promoted_column = random.draw_integer(0, 1);
    if (GeneratorAbsorption<double>(set, 0).apply_hint(hint)) ++changed_count;
    for (const double xi : {-1.0, 0.0, 1.0}) {
      for (const double eta : {-1.0, 1.0})
        ASSERT_TRUE(is_near_slice(set, xi + 0.3 * eta, xi * (xi + 0.6 * eta))) << "trial " << trial;
    }
  }
  EXPECT_GT(changed_count, 20);
}

}  // namespace
}  // namespace reachflow::testing
