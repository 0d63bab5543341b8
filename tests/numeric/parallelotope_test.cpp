#include "core/numeric/parallelotope.h"

#include <gtest/gtest.h>

#include "tests/support/random.h"

namespace reachflow::testing {
namespace {

TEST(Parallelotope, ContainsThinZonotopeAndIsTighterThanBoundingBox) {
  RandomSource random(6);
  Matrix generators(2, 20);
  for (std::size_t j = 0; j < 20; ++j) {
    generators(0, j) = random.draw_uniform_real(-1, 1);
    generators(1, j) = 1e6 * generators(0, j) + random.draw_uniform_real(-1e3, 1e3);
  }
  const Parallelotope parallelotope = reduce_order_by_pca(generators).value_or(Parallelotope());
  ASSERT_EQ(parallelotope.axes.get_column_count(), 2);
  const auto compute_support = [](const Matrix& columns, double a, double b) {
    Rational sum;
    for (std::size_t j = 0; j < columns.get_column_count(); ++j)
      sum += abs(Rational(a) * columns(0, j) + Rational(b) * columns(1, j));
    return sum;
  };
  for (const double a : {0.0, -1e6, 1e6, -0.999e6, 1e9}) {
    EXPECT_GE(compute_support(parallelotope.axes, a, 1) +
                  std::abs(a) * parallelotope.residual_radii[0] + parallelotope.residual_radii[1],
              compute_support(generators, a, 1));
  }
  EXPECT_LT(compute_support(parallelotope.axes, -1e6, 1), 2 * compute_support(generators, -1e6, 1));
}

}  // namespace
}  // namespace reachflow::testing
