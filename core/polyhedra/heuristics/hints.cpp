#include "core/polyhedra/heuristics/hints.h"

#include <algorithm>

namespace reachflow {

// The maximum is convex and piecewise linear in y, so its minimum is where a falling line crosses a
// rising one.
double suggest_multiplier(std::span<const Interval> values, std::span<const Interval> rates) {
  const auto find_argmax = [&](double y) {
    std::size_t argmax = 0;
    for (std::size_t i = 1; i < values.size(); ++i) {
      if (values[i].get_upper() + y * rates[i].get_upper() >
          values[argmax].get_upper() + y * rates[argmax].get_upper())
        argmax = i;
    }
    return argmax;
  };
  std::size_t falling = find_argmax(0);
  std::size_t rising = std::ranges::max_element(rates, {}, &Interval::get_upper) - rates.begin();
  double y = 0;
  for (int iteration = 0; iteration < 20 && rates[falling].get_upper() < 0; ++iteration) {
    y = (values[falling].get_upper() - values[rising].get_upper()) /
        (rates[rising].get_upper() - rates[falling].get_upper());
    const std::size_t argmax = find_argmax(y);
    if (argmax == falling || argmax == rising) break;
    (rates[argmax].get_upper() < 0 ? falling : rising) = argmax;
  }
  return y;
}

}  // namespace reachflow
