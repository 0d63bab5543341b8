#include "core/numeric/decimal.h"

#include <mpfr.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace reachflow {
namespace {

/// True only if `x` has at most 14 significant digits, so that its shortest decimal form is exact.
bool is_exactly_printable(double x) { return std::abs(x) < 1e6 && x * 256 == std::trunc(x * 256); }

std::string format_bound(double x, mpfr_rnd_t direction) {
  MPFR_DECL_INIT(value, std::numeric_limits<double>::digits);  // NOLINT(modernize-avoid-c-arrays)
  mpfr_set_d(value, x + 0.0, MPFR_RNDN);                       // Adding 0 turns -0 into 0.
  std::array<char, 32> text{};
  mpfr_snprintf(text.data(), text.size(), "%.6R*g", direction, value);
  return text.data();
}

}  // namespace

std::string format_lower_bound(double x) { return format_bound(x, MPFR_RNDD); }
std::string format_upper_bound(double x) { return format_bound(x, MPFR_RNDU); }

Interval widen_interval_for_printing(const Interval& x) {
  // The shortest form is within half an ulp of its double. Adding 0 turns -0 into 0.
  return {
      is_exactly_printable(x.get_lower()) ? x.get_lower() + 0.0
                                          : get_previous_double(x.get_lower()),
      is_exactly_printable(x.get_upper()) ? x.get_upper() + 0.0 : get_next_double(x.get_upper())};
}

void append_decimal(std::string& text, double x) {
  std::array<char, 32> digits{};
  char* const end = std::to_chars(digits.begin(), digits.end(), x).ptr;
  text.append(digits.begin(), std::abs(x) < 1e5 ? end : std::remove(digits.begin(), end, '+'));
}

void append_interval(std::string& text, const Interval& x) {
  const Interval outward = widen_interval_for_printing(x);
  text += '[';
  append_decimal(text, outward.get_lower());
  text += " , ";
  append_decimal(text, outward.get_upper());
  text += ']';
}

Interval enclose_decimal(std::string_view literal) {
  double nearest = 0;
  if (std::from_chars(literal.begin(), literal.end(), nearest).ec != std::errc()) {
    const bool is_underflow = literal.contains('-') && literal.size() < 100;
    return {0, is_underflow ? underflow_bound : infinity};
  }
  // Two decimals of at most 15 digits never round to the same double.
  if (nearest == 0 || (literal.size() <= 15 && is_exactly_printable(nearest))) return nearest;
  return {get_previous_double(nearest), get_next_double(nearest)};
}

}  // namespace reachflow
