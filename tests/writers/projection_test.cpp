#include "writers/plot/projection.h"

#include <gtest/gtest.h>

#include "tests/support/random.h"

namespace reachflow::testing {
namespace {

bool contains_point(const Polygon& polygon, const Rational& x, const Rational& y) {
  for (std::size_t i = 0; i + 1 < polygon.size(); ++i) {
    const Rational x0(polygon[i][0]);
    const Rational y0(polygon[i][1]);
    // Rounding may reverse the orientation of a degenerate edge.
    if (abs(polygon[i + 1][0] - x0) < 1e-12 * abs(x0) &&
        abs(polygon[i + 1][1] - y0) < 1e-12 * abs(y0))
      continue;
    if ((polygon[i + 1][0] - x0) * (y - y0) < (polygon[i + 1][1] - y0) * (x - x0)) return false;
  }
  return true;
}

double compute_area(const Polygon& polygon) {
  double doubled_area = 0;
  for (std::size_t i = 0; i + 1 < polygon.size(); ++i)
    doubled_area += polygon[i][0] * polygon[i + 1][1] - polygon[i + 1][0] * polygon[i][1];
  return doubled_area / 2;
}

/// Returns a set of two variables, each c[0] + c[1]·τ + c[2]·ξ for its row c of `coefficients`.
ConstrainedImageSet make_affine_set(const std::array<std::array<double, 3>, 2>& coefficients) {
  const auto basis = std::make_shared<const MonomialBasis>(1, 1);
  std::vector<TaylorModel> rows(3, TaylorModel(basis, 1, 1));
  for (std::size_t i = 0; i < 2; ++i) {
    rows[i].get_row(0)[0] = coefficients[i][0];
    rows[i].get_row(1)[0] = coefficients[i][1];
    rows[i].get_row(0)[1] = coefficients[i][2];
  }
  return {rows, 2};
}

TEST(Projection, EveryShapeEnclosesTheSet) {
  RandomSource random(1);
  for (int i = 0; i < 600; ++i) {
    std::array<std::array<double, 3>, 2> c{};
    for (auto& row : c) {
      const double scale = std::pow(10.0, random.draw_integer(-6, 6));
      for (double& coefficient : row) coefficient = scale * random.draw_uniform_real(-1, 1);
    }
    const PlotSettings plot{
        PlotSettings::Format::Gnuplot, static_cast<PlotSettings::Shape>(i % 3), 3, {0, 1}};
    const Rational time(random.draw_point({0, 1}));
    const Rational parameter(random.draw_point({-1, 1}));
    ASSERT_TRUE(std::ranges::any_of(
        project_set_to_polygons(ImageSetEnclosure(make_affine_set(c), WitnessGuarantee::None),
                                plot),
        [&](const Polygon& polygon) {
          return contains_point(polygon, c[0][0] + c[0][1] * time + c[0][2] * parameter,
                                c[1][0] + c[1][1] * time + c[1][2] * parameter);
        }))
        << i;
  }
}

TEST(Projection, OctagonIsTightForAnisotropicallyScaledSet) {
  const ImageSetEnclosure thin_set(make_affine_set({{{0, 1000, 0}, {0, 1, 0.005}}}),
                                   WitnessGuarantee::None);
  const Polygon octagon =
      project_set_to_polygons(
          thin_set, {PlotSettings::Format::Gnuplot, PlotSettings::Shape::Octagon, 1, {0, 1}})
          .front();
  EXPECT_EQ(octagon.size(), 9);
  EXPECT_LT(compute_area(octagon), 2.1 * 10);
  EXPECT_EQ(project_set_to_polygons(
                thin_set, {PlotSettings::Format::Gnuplot, PlotSettings::Shape::Grid, 5, {0, 1}})
                .size(),
            25);
}

}  // namespace
}  // namespace reachflow::testing
