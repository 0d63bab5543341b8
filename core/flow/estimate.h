#pragma once

namespace reachflow {

/// A number without an error bound. A validated class returns this type where a plain `double`
/// could be mistaken for one of its bounds. It has no arithmetic; only heuristics read `value`.
struct Estimate {
  double value = 0;
};

}  // namespace reachflow
