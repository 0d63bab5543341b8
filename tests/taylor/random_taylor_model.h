#pragma once

#include <cmath>
#include <memory>

#include "core/taylor/taylor_model.h"
#include "tests/support/random.h"

namespace reachflow::testing {

inline TaylorModel draw_taylor_model(RandomSource& random, const BasisPtr& basis, int order,
                                     int degree) {
  TaylorModel model(basis, order, degree);
  for (int k = 0; k <= order; ++k) {
    for (std::size_t m = 0; m < model.get_row(k).size(); ++m) {
      model.get_row(k)[m] =
          random.draw_uniform_real(-1, 1) * std::pow(0.3, k + basis->get_monomial_degree(m));
    }
  }
  return model;
}

inline TaylorModel draw_taylor_model(RandomSource& random) {
  return draw_taylor_model(random,
                           std::make_shared<const MonomialBasis>(random.draw_integer(0, 3), 4),
                           random.draw_integer(0, 4), random.draw_integer(0, 4));
}

}  // namespace reachflow::testing
