#include "core/taylor/taylor_model.h"

#include <gtest/gtest.h>

#include <stdexcept>

#include "tests/support/exact_evaluation.h"
#include "tests/taylor/random_taylor_model.h"

namespace reachflow::testing {
namespace {

TEST(TaylorModel, RestrictionAndAdditionBoundRoundingError) {
  RandomSource random(4);
  for (int i = 0; i < 300; ++i) {
    const TaylorModel model = draw_taylor_model(random);
    const ExactDomainPoint inner =
        draw_domain_point(random, model.get_basis()->get_variable_count());
    Subdomain subdomain(model.get_basis()->get_variable_count());
    ExactDomainPoint outer;
    for (int axis = 0; axis < subdomain.get_axis_count(); ++axis) {
      subdomain.set_interval(axis, compute_hull(Interval(random.draw_uniform_real(0, 1)),
                                                random.draw_uniform_real(-1, 1)));
      outer.emplace_back(subdomain.get_affine_map(axis).offset +
                         subdomain.get_affine_map(axis).scale * inner[axis]);
    }
    TaylorModel result = model;
    result.restrict_domain(subdomain);
    const double factor = random.draw_uniform_real(-3, 3);
    result.add_scaled_operand(factor, model);
    ASSERT_LE(
        abs(evaluate_rational_value(model, outer) + factor * evaluate_rational_value(model, inner) -
            evaluate_rational_value(result, inner)),
        result.get_total_error())
        << i;
    ASSERT_LT(result.get_total_error(), 1e-12);
  }
}

TEST(TaylorModel, ChecksPreconditions) {
  const auto basis = std::make_shared<const MonomialBasis>(2, 3);
  EXPECT_THROW(TaylorModel(basis, 0, 4), std::logic_error);
  TaylorModel model(basis, 1, 2);
  EXPECT_THROW(model.restrict_domain(Subdomain(3)), std::logic_error);
  EXPECT_THROW(model.change_variable(3, {.offset = 0, .scale = 0.5}), std::logic_error);
}

}  // namespace
}  // namespace reachflow::testing
