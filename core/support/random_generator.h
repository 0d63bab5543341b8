#pragma once

#include <cstddef>
#include <cstdint>
#include <random>

namespace reachflow {

/// A seeded generator whose sequence is the same with every standard library.
class RandomGenerator {
 public:
  explicit RandomGenerator(std::uint64_t seed) : engine_(seed) {}

  /// Returns a value in [-1, 1).
  double draw_uniform_real() { return static_cast<double>(engine_() >> 11) * 0x1p-52 - 1; }
  bool draw_bernoulli_flag(double probability) { return draw_uniform_real() < 2 * probability - 1; }
  std::size_t draw_index(std::size_t count) { return engine_() % count; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace reachflow
