// Conversions between bounds and decimal text, with outward rounding.
#pragma once

#include <string>
#include <string_view>

#include "core/numeric/interval.h"

namespace reachflow {

/// Returns an interval whose endpoints enclose `x` even when printed in their shortest decimal
/// form.
Interval widen_interval_for_printing(const Interval& x);

/// Appends the shortest decimal that rounds to `x`. The exponent has no `+` sign.
void append_decimal(std::string& text, double x);

/// Appends `[lo , hi]`, rounded outward.
void append_interval(std::string& text, const Interval& x);

// Directed rounding to six significant digits, for messages.
std::string format_lower_bound(double x);
std::string format_upper_bound(double x);

/// Contains the value of the unsigned `literal`. Faster than `parse_decimal`, and one ulp wider.
Interval enclose_decimal(std::string_view literal);

}  // namespace reachflow
