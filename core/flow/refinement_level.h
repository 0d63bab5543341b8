#pragma once

#include <array>

namespace reachflow {

/// The precisions in bits for which the step is instantiated, besides double precision.
inline constexpr std::array supported_precisions{96, 128, 256};

/// How far an analysis may deviate from its settings. Level 0 deviates only if a step fails; each
/// higher level is tried after the previous one was inconclusive. Only heuristics interpret the
/// level.
struct RefinementLevel {
  static constexpr int max_level = 3;
  static constexpr int double_bits = 53;

  int level = 0;
  int bits = double_bits;  ///< `double_bits`, or one of `supported_precisions`.
  /// If false, a set is split only after a step fails, and not to reduce its truncation error.
  bool splits_for_accuracy = true;

  bool is_multiprecision() const { return bits > double_bits; }
};

}  // namespace reachflow
