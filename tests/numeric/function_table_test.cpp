// Checks every row of the function table against MPFR at 256 bits.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "core/numeric/elementary.h"
#include "tests/support/random.h"

namespace reachflow::testing {
namespace {

using HighPrecisionNumber = MpfrNumber<256>;

HighPrecisionNumber evaluate_reference(ElementaryFunction function, const HighPrecisionNumber& x) {
  HighPrecisionNumber y;
  get_function_definition(function).evaluate_mpfr(y.get_pointer(), x.get_pointer(), MPFR_RNDN);
  return y;
}

Interval enclose_reference(ElementaryFunction function, double x) {
  return enclose_scalar(evaluate_reference(function, HighPrecisionNumber(x)));
}

class FunctionTable : public ::testing::TestWithParam<FunctionRow<double>> {
 protected:
  static const FunctionDefinition& get_definition() { return GetParam().definition; }
  static ElementaryFunction get_function() { return get_definition().function; }

  /// Returns a point in the interior of the domain, often close to its boundary.
  double draw_center() {
    const FunctionDomain& domain = get_definition().domain;
    const Interval range(std::max(domain.lower, -6.0), std::min(domain.upper, 6.0));
    const double fraction =
        std::pow(random_.draw_uniform_real(0.01, 0.99), random_.draw_integer(1, 4));
    return random_.draw_bernoulli_flag(0.5) ? range.get_lower() + fraction * range.get_width()
                                            : range.get_upper() - fraction * range.get_width();
  }

  /// Returns the distance from `x` to the boundary of the domain, but at most 1.5.
  static double get_boundary_distance(double x) {
    const FunctionDomain& domain = get_definition().domain;
    return std::min({1.5, x - domain.lower, domain.upper - x,
                     domain.has_pole_at_zero ? std::abs(x) : infinity});
  }

  RandomSource random_{4};
};

TEST_P(FunctionTable, ImageEnclosureContainsEveryValue) {
  for (int i = 0; i < 300; ++i) {
    const Interval x =
        Interval::from_midpoint_radius(draw_center(), random_.draw_uniform_real(0, 1));
    const std::optional<Interval> image = enclose_function(get_function(), x);
    ASSERT_EQ(image.has_value(), get_definition().domain.has_in_interior(x));
    if (!image) continue;
    ASSERT_TRUE(image->contains(enclose_reference(get_function(), random_.draw_point(x))));
    ASSERT_TRUE(!get_definition().is_positive || image->get_lower() > 0);
  }
}

TEST_P(FunctionTable, PointValuesAreCorrectlyRounded) {
  for (int i = 0; i < 300; ++i) {
    const double x = draw_center();
    const Interval expected = enclose_reference(get_function(), x);
    ASSERT_EQ(enclose_function(get_function(), x), expected);
    ASSERT_NEAR(get_definition().evaluate_double(x), expected.get_midpoint(),
                1e-15 * expected.get_magnitude());
    TaylorSeries<double> series = make_taylor_series<double>(get_function());
    series.set_center(x);
    ASSERT_TRUE(series.get_coefficient(0).to_interval().contains(expected));
    ASSERT_LE(series.get_coefficient(0).radius, 2e-16 * expected.get_magnitude());
  }
}

TEST_P(FunctionTable, DoubleCoefficientsContainHighPrecisionCoefficients) {
  for (int i = 0; i < 100; ++i) {
    const double center = draw_center();
    TaylorSeries<double> series = make_taylor_series<double>(get_function());
    auto reference = make_taylor_series<HighPrecisionNumber>(get_function());
    series.set_center(center);
    reference.set_center(HighPrecisionNumber(center));
    for (int j = 0; j < 10; ++j) {
      const Ball<double> coefficient = series.get_coefficient(j);
      ASSERT_LE(get_magnitude(reference.get_coefficient(j).midpoint -
                              HighPrecisionNumber(coefficient.midpoint)),
                coefficient.radius)
          << center << ' ' << j;
    }
  }
}

TEST_P(FunctionTable, RemainderAndDerivativeBoundsHold) {
  for (int i = 0; i < 600; ++i) {
    const double center = draw_center();
    const double radius = random_.draw_uniform_real(0.01, 0.9) * get_boundary_distance(center);
    const HighPrecisionNumber offset(random_.draw_point(make_symmetric_interval(radius)));
    const int first = random_.draw_integer(2, 9);
    auto series = make_taylor_series<HighPrecisionNumber>(get_function());
    series.set_center(HighPrecisionNumber(center));
    HighPrecisionNumber sum;
    for (int j = first - 1; j >= 0; --j) sum = sum * offset + series.get_coefficient(j).midpoint;
    const HighPrecisionNumber expected =
        evaluate_reference(get_function(), HighPrecisionNumber(center) + offset);
    const double remainder = series.bound_remainder(first, radius);
    ASSERT_LE(get_magnitude(expected - sum), remainder) << center << ' ' << first;
    ASSERT_LT(remainder, infinity);
    ASSERT_LE(get_magnitude(expected - series.get_coefficient(0).midpoint),
              series.bound_derivative(Interval::from_midpoint_radius(center, radius)) * radius);
  }
}

TEST_P(FunctionTable, DerivativeRuleMatchesCentralDifference) {
  const DerivativeRule& rule = get_definition().derivative;
  const bool is_value_operand = rule.operand == DerivativeRule::Operand::Value;
  ASSERT_EQ(get_definition().bound_lipschitz_constant != nullptr, is_value_operand);
  int exponent = 0;
  ASSERT_EQ(std::frexp(std::abs(rule.scale), &exponent), 0.5);
  const HighPrecisionNumber h(0x1p-100);
  for (int i = 0; i < 100; ++i) {
    const HighPrecisionNumber x(draw_center());
    const HighPrecisionNumber t = is_value_operand ? evaluate_reference(get_function(), x) : x;
    HighPrecisionNumber result;
    for (int k = 2; k >= 0; --k) result = result * t + HighPrecisionNumber(rule.polynomial[k]);
    for (const std::optional<ElementaryFunction>& function : rule.outer_functions) {
      if (function) result = evaluate_reference(*function, result);
    }
    const HighPrecisionNumber expected =
        (evaluate_reference(get_function(), x + h) - evaluate_reference(get_function(), x - h)) /
        (h + h);
    ASSERT_LE(get_magnitude(HighPrecisionNumber(rule.scale) * result - expected),
              1e-30 * get_magnitude(expected));
  }
}

INSTANTIATE_TEST_SUITE_P(EachRow, FunctionTable, ::testing::ValuesIn(function_table<double>),
                         [](const auto& row) {
                           const std::string_view name = row.param.definition.name;
                           return std::string(name.empty() ? "reciprocal" : name);
                         });

TEST(FunctionLookup, FindsEachNameOnce) {
  const std::vector<std::string_view> names = list_function_names();
  EXPECT_EQ(std::set(names.begin(), names.end()).size(), names.size());
  for (const std::string_view name : names)
    EXPECT_NE(find_function(name) == nullptr, find_quotient(name) == nullptr) << name;
  EXPECT_EQ(find_function("exp"), &get_function_definition(ElementaryFunction::Exp));
  EXPECT_EQ(find_function(""), nullptr);
}

TEST(FunctionDomain, IncludesOnlyClosedEndpoints) {
  EXPECT_EQ(enclose_function(ElementaryFunction::Sqrt, {0, 4}), Interval(0, 2));
  EXPECT_EQ(enclose_function(ElementaryFunction::Sqrt, {-1e-300, 4}), std::nullopt);
  EXPECT_EQ(enclose_function(ElementaryFunction::Log, {0, 4}), std::nullopt);
  EXPECT_EQ(enclose_function(ElementaryFunction::Reciprocal, {0, 4}), std::nullopt);
  EXPECT_EQ(enclose_function(ElementaryFunction::Tanh, Interval::make_entire_line()),
            Interval(-1, 1));
}

TEST(SinusoidImage, IncludesOnlyInteriorExtrema) {
  EXPECT_EQ(enclose_function(ElementaryFunction::Sin, {1, 2}).value_or(0).get_upper(), 1);
  EXPECT_LT(enclose_function(ElementaryFunction::Sin, {2, 3}).value_or(1).get_upper(), 0.91);
}

}  // namespace
}  // namespace reachflow::testing
