#include "core/numeric/linear_program.h"

#include <gtest/gtest.h>

#include <array>

#include "core/numeric/rational.h"

namespace reachflow::testing {
namespace {

TEST(LinearProgram, BoundsAreValidAndTight) {
  LinearProgram triangle({{0, 9}, {0, 9}}, {{{1, 2}, {-infinity, 4}}, {{3, 1}, {-infinity, 6}}});
  const double bound = triangle.compute_upper_bound(std::array{1.0, 1.0});
  EXPECT_GE(Rational(bound), Rational(14, 5));
  EXPECT_LT(bound, 2.8 + 1e-12);
  EXPECT_TRUE(triangle.estimate_farkas_multipliers().empty());

  LinearProgram strip({{-1, 1}, {-1, 1}}, {{{1, 2}, {0.5, 0.5}}});
  EXPECT_NEAR(strip.compute_upper_bound(std::array{0.0, 1.0}), 0.75, 1e-15);
  EXPECT_NEAR(strip.compute_upper_bound(std::array{0.0, -1.0}), 0.25, 1e-15);
}

TEST(LinearProgram, BoundsAreValidWithIllScaledOrNanCoefficients) {
  LinearProgram scaled({{0, 1e12}}, {{{1e-11}, {1, infinity}}, {{1}, {-infinity, 5e11}}});
  EXPECT_GE(scaled.compute_upper_bound(std::array{1.0}), 5e11);
  EXPECT_TRUE(scaled.estimate_farkas_multipliers().empty());
  LinearProgram nan_program({{0, 1}}, {{{std::nan("")}, {5, 6}}, {{1}, {0, 1}}});
  EXPECT_GE(nan_program.compute_upper_bound(std::array{1.0}), 1);
}

}  // namespace
}  // namespace reachflow::testing
