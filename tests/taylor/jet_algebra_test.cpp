#include "core/taylor/jet_algebra.h"

#include <gtest/gtest.h>

#include "core/taylor/jet_conversion.h"
#include "tests/support/exact_evaluation.h"
#include "tests/support/simd.h"
#include "tests/taylor/random_taylor_model.h"

namespace reachflow::testing {
namespace {

/// Checks the error bound of a product of two random jets, and that it is at rounding level if
/// nothing is truncated.
void check_product(RandomSource& random) {
  const auto basis = std::make_shared<const MonomialBasis>(random.draw_integer(1, 5), 4);
  const int order = 3;
  const int factor_order = random.draw_bernoulli_flag(0.5) ? 1 : order;
  JetAlgebra<double> algebra(*basis);
  std::vector<Jet<double>> jets(3, Jet<double>(*basis, 4));
  for (Jet<double>& jet : jets) jet.reserve_rows(order);
  const TaylorModel a = draw_taylor_model(random, basis, factor_order, random.draw_integer(0, 4));
  const TaylorModel b = draw_taylor_model(random, basis, factor_order, random.draw_integer(0, 4));
  load_jet(jets[0], a, order, algebra.get_kernels());
  load_jet(jets[1], b, order, algebra.get_kernels());
  Majorant error = JetAlgebra<double>::bound_product_tail(jets[0], jets[1], order);
  for (int k = 0; k <= order; ++k)
    error += algebra.multiply_jets(jets[2], k, jets[0], jets[1], {4, 0}).to_majorant(k);
  const TaylorModel product = to_taylor_model(basis, jets[2], order, 0);
  const ExactDomainPoint point = draw_domain_point(random, basis->get_variable_count());
  ASSERT_LE(abs(evaluate_rational_value(a, point) * evaluate_rational_value(b, point) -
                evaluate_rational_value(product, point)),
            inflate_bound(error.sup));
  ASSERT_TRUE(factor_order > 1 || a.get_degree() + b.get_degree() > 4 || error.sup < 1e-13);
}

TEST(JetAlgebra, ProductErrorIsWithinItsBound) {
  run_test_on_each_simd_target([] {
    RandomSource random(1);
    for (int i = 0; i < 150; ++i) check_product(random);
  });
}

}  // namespace
}  // namespace reachflow::testing
