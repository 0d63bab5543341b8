#include "core/numeric/interval.h"

#include <gtest/gtest.h>

#include "tests/support/random.h"

namespace reachflow::testing {
namespace {

TEST(Interval, OperationsContainTheExactResult) {
  RandomSource random(1);
  for (int i = 0; i < 20'000; ++i) {
    const Interval a = compute_hull(Interval(random.draw_double()), random.draw_double());
    const Interval b = compute_hull(Interval(random.draw_double()), random.draw_double());
    const Rational x(random.draw_point(a));
    const Rational y(random.draw_point(b));
    ASSERT_TRUE(contains_rational(a + b, x + y)) << i;
    ASSERT_TRUE(contains_rational(a - b, x - y)) << i;
    ASSERT_TRUE(contains_rational(a * b, x * y)) << i;
    ASSERT_TRUE(y == 0 || contains_rational(a / b, x / y)) << i;
    ASSERT_TRUE(contains_rational(enclose_power(a, 3), x * x * x)) << i;
    ASSERT_TRUE(Interval::from_midpoint_radius(a.get_midpoint(), a.get_radius()).contains(a)) << i;
  }
}

TEST(Interval, OperationsAreCorrectlyRounded) {
  RandomSource random(2);
  for (int i = 0; i < 2000; ++i) {
    const double a = random.draw_uniform_real(-9, 9);
    const double b = random.draw_uniform_real(1, 9);
    ASSERT_EQ(Interval(a) + b, enclose_rational(Rational(Rational(a) + b)));
    ASSERT_EQ(Interval(a) * b, enclose_rational(Rational(Rational(a) * b)));
    ASSERT_EQ(Interval(a) / b, enclose_rational(Rational(Rational(a) / b)));
  }
}

TEST(Interval, NanAndOverflowGiveUnboundedIntervals) {
  EXPECT_EQ(Interval(std::nan("")), Interval::make_entire_line());
  EXPECT_EQ(Interval(1) / Interval(-1, 1), Interval::make_entire_line());
  EXPECT_EQ(Interval::make_entire_line() - Interval::make_entire_line(),
            Interval::make_entire_line());
  EXPECT_EQ(Interval(1e308) * 10, Interval(std::numeric_limits<double>::max(), infinity));
}

}  // namespace
}  // namespace reachflow::testing
