// Exact rational numbers: the values of a model's literals.
#pragma once

#include <gmpxx.h>

#include <optional>
#include <string>
#include <string_view>

#include "core/numeric/interval.h"

namespace reachflow {

using Rational = mpq_class;

/// Returns the exact value of an unsigned `literal` such as `3.`, `.5` or `1E-3`; nullopt if its
/// length or the magnitude of its exponent exceeds `max_literal_length`.
std::optional<Rational> parse_decimal(std::string_view literal);
inline constexpr int max_literal_length = 1000;

/// Returns text that parses to exactly `value`: a decimal if one exists, otherwise `(p/q)`.
std::string format_rational(const Rational& value);

/// Returns the tightest interval of doubles that contains `value`.
Interval enclose_rational(const Rational& value);

/// A closed interval with rational endpoints.
struct RationalRange {
  Rational lo;
  Rational hi;

  RationalRange() = default;
  explicit RationalRange(const Rational& point) : lo(point), hi(point) {}
  RationalRange(Rational lower, Rational upper) : lo(std::move(lower)), hi(std::move(upper)) {}

  bool is_point() const { return lo == hi; }
  bool is_equal_to(int value) const { return lo == value && hi == value; }
  Rational get_midpoint() const { return (lo + hi) / 2; }
  Rational get_radius() const { return (hi - lo) / 2; }
};

RationalRange operator+(const RationalRange& a, const RationalRange& b);
RationalRange operator*(const RationalRange& a, const RationalRange& b);
Interval enclose_rational(const RationalRange& range);

}  // namespace reachflow
