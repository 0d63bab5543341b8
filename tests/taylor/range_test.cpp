#include "core/taylor/range.h"

#include <gtest/gtest.h>

#include "tests/support/exact_evaluation.h"
#include "tests/taylor/random_taylor_model.h"

namespace reachflow::testing {
namespace {

TEST(TaylorModelRange, ContainsEveryValue) {
  RandomSource random(2);
  for (int i = 0; i < 500; ++i) {
    const TaylorModel model = draw_taylor_model(random);
    const Rational value = evaluate_rational_value(
        model, draw_domain_point(random, model.get_basis()->get_variable_count()));
    ASSERT_TRUE(contains_rational(enclose_range(model), value)) << i;
    ASSERT_LE(value, compute_upper_bound(model, 10)) << i;
  }
}

TEST(TaylorModelRange, BisectionConvergesToInteriorMaximum) {
  TaylorModel model(std::make_shared<const MonomialBasis>(1, 2), 0, 2);  // ξ - ξ²
  model.add_term(0, 1, 1);
  model.add_term(0, 2, -1);
  EXPECT_NEAR(enclose_range(model).get_upper(), 1, 1e-12);
  EXPECT_NEAR(compute_upper_bound(model, 30), 0.25, 1e-6);
}

TEST(TaylorModelRange, ContractionPreservesTheSublevelSet) {
  RandomSource random(3);
  double mean_volume_fraction = 0;
  for (int i = 0; i < 500; ++i) {
    const TaylorModel model = draw_taylor_model(random);
    const ExactDomainPoint point =
        draw_domain_point(random, model.get_basis()->get_variable_count());
    Subdomain subdomain(model.get_basis()->get_variable_count());
    for (int round = 0; round < 3; ++round)
      ASSERT_TRUE(contract_subdomain(
          subdomain, model, enclose_rational(evaluate_rational_value(model, point)).get_upper()))
          << i;
    double volume = 1;
    for (int axis = 0; axis < subdomain.get_axis_count(); ++axis) {
      ASSERT_TRUE(contains_rational(subdomain.get_interval(axis), point[axis])) << i;
      volume *= subdomain.get_width_fraction(axis);
    }
    mean_volume_fraction += volume / 500;
    EXPECT_FALSE(contract_subdomain(subdomain, model, enclose_range(model).get_lower() - 1));
  }
  EXPECT_LT(mean_volume_fraction, 0.85);
}

}  // namespace
}  // namespace reachflow::testing
