#include "core/numeric/decimal.h"

#include <gtest/gtest.h>

#include "tests/support/random.h"

namespace reachflow::testing {
namespace {

Rational parse_signed_decimal(const std::string& text) {
  const bool is_negative = text.front() == '-';
  return (is_negative ? -1 : 1) * parse_decimal(text.substr(is_negative ? 1 : 0)).value_or(0);
}

TEST(Decimal, ParsesAndFormatsRationalsExactly) {
  EXPECT_EQ(parse_decimal("0.1"), Rational(1, 10));
  EXPECT_EQ(parse_decimal("1E-3"), Rational(1, 1000));
  EXPECT_EQ(parse_decimal(".5e+2"), Rational(50));
  EXPECT_EQ(parse_decimal("010."), Rational(10));
  EXPECT_EQ(parse_decimal("1e99999999999999999999"), std::nullopt);
  EXPECT_EQ(format_rational(Rational(-3, 400)), "-0.0075");
  EXPECT_EQ(format_rational(Rational(1, 3)), "(1/3)");
}

TEST(Decimal, PrintingAndParsingRoundOutward) {
  RandomSource random(3);
  for (int i = 0; i < 5000; ++i) {
    const double x = random.draw_double();
    std::string lo;
    std::string hi;
    append_decimal(lo, widen_interval_for_printing(x).get_lower());
    append_decimal(hi, widen_interval_for_printing(x).get_upper());
    ASSERT_TRUE(parse_signed_decimal(lo) <= x && x <= parse_signed_decimal(hi)) << lo << ' ' << hi;
    ASSERT_EQ(hi.find('+'), std::string::npos);
    ASSERT_TRUE(hi.front() == '-' ||
                contains_rational(enclose_decimal(hi), parse_signed_decimal(hi)))
        << hi;
  }
}

}  // namespace
}  // namespace reachflow::testing
