#include "core/taylor/monomial_basis.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

namespace reachflow::testing {
namespace {

TEST(MonomialBasis, IndexesEachMonomialOnce) {
  const MonomialBasis basis(4, 5);
  std::set<std::vector<int>> seen;
  for (std::size_t m = 0; m < basis.count_monomials(5); ++m) {
    std::vector<int> exponents(4);
    for (int l = 0; l < 4; ++l) exponents[l] = basis.get_exponent(m, l);
    EXPECT_EQ(basis.is_even(m), std::ranges::all_of(exponents, [](int e) { return e % 2 == 0; }));
    seen.insert(exponents);
  }
  EXPECT_EQ(seen.size(), 126);
  EXPECT_EQ(MonomialBasis::find_max_degree(7, 9, 40'000), 6);
}

}  // namespace
}  // namespace reachflow::testing
