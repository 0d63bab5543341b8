#pragma once

#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "core/numeric/interval.h"
#include "core/numeric/rational.h"

namespace reachflow::testing {

/// Seeded, so that every failure is reproducible.
class RandomSource {
 public:
  explicit RandomSource(std::uint64_t seed) : engine_(seed) {}

  double draw_uniform_real(double lo, double hi) {
    return lo + (hi - lo) * std::generate_canonical<double, 53>(engine_);
  }
  int draw_integer(int lo, int hi) { return lo + static_cast<int>(engine_() % (hi - lo + 1)); }
  bool draw_bernoulli_flag(double probability) { return draw_uniform_real(0, 1) < probability; }

  /// Returns a uniformly distributed element of `texts`.
  std::string draw_choice(const std::vector<std::string>& texts) {
    return texts[draw_integer(0, static_cast<int>(texts.size()) - 1)];
  }

  /// Returns an endpoint of `range` with probability 0.4.
  double draw_point(const Interval& range) {
    if (draw_bernoulli_flag(0.4))
      return draw_bernoulli_flag(0.5) ? range.get_lower() : range.get_upper();
    return std::clamp(draw_uniform_real(range.get_lower(), range.get_upper()), range.get_lower(),
                      range.get_upper());
  }

  /// Returns a double of any magnitude, including zero and subnormals.
  double draw_double() {
    if (draw_bernoulli_flag(0.1)) return draw_integer(-2, 2);
    return std::ldexp(draw_uniform_real(-1, 1),
                      draw_bernoulli_flag(0.7) ? draw_integer(-8, 8) : draw_integer(-1074, 1020));
  }

 private:
  std::mt19937_64 engine_;
};

inline bool contains_rational(const Interval& range, const Rational& value) {
  return (range.get_lower() == -infinity || Rational(range.get_lower()) <= value) &&
         (range.get_upper() == infinity || value <= Rational(range.get_upper()));
}

}  // namespace reachflow::testing
