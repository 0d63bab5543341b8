#include "core/numeric/rational.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "core/numeric/mpfr_number.h"

namespace reachflow {
namespace {

mpz_class compute_power_of_ten(unsigned long exponent) {
  mpz_class result;
  mpz_ui_pow_ui(result.get_mpz_t(), 10, exponent);
  return result;
}

/// Removes all factors `prime` from `number`, and returns their count.
unsigned long remove_factor(mpz_class& number, int prime) {
  return mpz_remove(number.get_mpz_t(), number.get_mpz_t(), mpz_class(prime).get_mpz_t());
}

double round_to_double(const Rational& value, mpfr_rnd_t direction) {
  MpfrNumber<53> number;
  mpfr_set_q(number.get_pointer(), value.get_mpq_t(), direction);
  return mpfr_get_d(number.get_pointer(), direction);
}

/// Formats `value`; one that is too large for a literal becomes a polynomial in a power of ten.
std::string format_integer(const mpz_class& value) {
  constexpr std::size_t chunk_size = 300;  // A literal must be below the largest double.
  const std::string digits = mpz_class(abs(value)).get_str();
  const std::size_t first_size = (digits.size() - 1) % chunk_size + 1;
  std::string text = digits.substr(0, first_size);
  for (std::size_t start = first_size; start < digits.size(); start += chunk_size)
    text = fmt::format("({}*1e{} + {})", text, chunk_size, digits.substr(start, chunk_size));
  return value < 0 ? "-" + text : text;
}

std::string format_fraction(const Rational& value) {
  return fmt::format("({}/{})", format_integer(value.get_num()), format_integer(value.get_den()));
}

}  // namespace

std::optional<Rational> parse_decimal(std::string_view literal) {
  if (literal.size() > max_literal_length) return std::nullopt;
  long exponent = 0;
  if (const auto exponent_index = literal.find_first_of("eE");
      exponent_index != std::string_view::npos) {
    const std::string_view text =
        literal.substr(exponent_index + (literal[exponent_index + 1] == '+' ? 2 : 1));
    const bool is_in_range = std::from_chars(text.begin(), text.end(), exponent).ec == std::errc();
    if (!is_in_range || exponent < -max_literal_length || exponent > max_literal_length)
      return std::nullopt;
    literal = literal.substr(0, exponent_index);
  }
  std::string digits(literal);
  if (const auto point_index = digits.find('.'); point_index != std::string::npos) {
    digits.erase(point_index, 1);
    exponent -= static_cast<long>(digits.size() - point_index);
  }
  const Rational significand(mpz_class(digits, 10));
  const Rational scale(compute_power_of_ten(std::labs(exponent)));
  return exponent < 0 ? Rational(significand / scale) : Rational(significand * scale);
}

std::string format_rational(const Rational& value) {
  mpz_class cofactor = value.get_den();
  const unsigned long factor_two_count = remove_factor(cofactor, 2);
  const unsigned long decimal_count = std::max(factor_two_count, remove_factor(cofactor, 5));
  if (cofactor != 1) return format_fraction(value);
  const mpz_class scaled =
      abs(value.get_num()) * compute_power_of_ten(decimal_count) / value.get_den();
  std::string text = scaled.get_str();
  if (decimal_count > 0) {
    if (text.size() <= decimal_count) text.insert(0, decimal_count + 1 - text.size(), '0');
    text.insert(text.size() - decimal_count, ".");
  }
  if (text.size() > max_literal_length || !enclose_rational(value).is_finite())
    return format_fraction(value);
  return value < 0 ? "-" + text : text;
}

Interval enclose_rational(const Rational& value) {
  return {round_to_double(value, MPFR_RNDD), round_to_double(value, MPFR_RNDU)};
}

Interval enclose_rational(const RationalRange& range) {
  return {round_to_double(range.lo, MPFR_RNDD), round_to_double(range.hi, MPFR_RNDU)};
}

RationalRange operator+(const RationalRange& a, const RationalRange& b) {
  return {a.lo + b.lo, a.hi + b.hi};
}

RationalRange operator*(const RationalRange& a, const RationalRange& b) {
  if (a.is_point() && b.is_point()) return RationalRange(a.lo * b.lo);
  const std::array<Rational, 4> products{a.lo * b.lo, a.lo * b.hi, a.hi * b.lo, a.hi * b.hi};
  const auto [minimum, maximum] = std::ranges::minmax_element(products);
  return {*minimum, *maximum};
}

}  // namespace reachflow
