#include "core/taylor/monomial_basis.h"

#include <algorithm>

#include "core/support/precondition.h"

namespace reachflow {

MonomialBasis::MonomialBasis(int variable_count, int degree)
    : variable_count_(variable_count), degree_(degree), degree_offsets_{0, 1}, monomials_(1) {
  REACHFLOW_EXPECTS(variable_count >= 0 && degree >= 0);
  for (int d = 1; d <= degree; ++d) add_monomials_of_degree(d);
  tabulate_products();
}

int MonomialBasis::find_max_degree(int variable_count, int requested_degree,
                                   double max_pair_count) {
  int degree = 1;
  // The pairs of total degree at most d correspond to the monomials in twice as many variables.
  for (double pair_count = 2.0 * variable_count + 1; degree < requested_degree; ++degree) {
    pair_count *= (2.0 * variable_count + degree + 1) / (degree + 1);
    if (pair_count > max_pair_count) break;
  }
  return degree;
}

int MonomialBasis::get_exponent(std::size_t monomial, int variable) const {
  int count = 0;
  for (; monomial != 0 && get_last_variable(monomial) >= variable;
       monomial = get_parent(monomial)) {
    count += get_last_variable(monomial) == variable ? 1 : 0;
  }
  return count;
}

void MonomialBasis::add_monomials_of_degree(int degree) {
  const std::size_t first = count_monomials(degree - 2);
  const std::size_t end = count_monomials(degree - 1);
  variable_products_.resize(end * variable_count_);
  for (std::size_t a = first; a < end; ++a) {
    for (int l = get_last_variable(a); l < variable_count_; ++l) {
      const bool has_even_exponents = a != 0 && l == get_last_variable(a) && is_even(get_parent(a));
      variable_products_[a * variable_count_ + l] = static_cast<std::uint32_t>(monomials_.size());
      monomials_.push_back({static_cast<std::uint32_t>(a), l, degree, has_even_exponents});
    }
  }
  // The remaining products were already created with their factors in ascending order.
  for (std::size_t a = first; a < end; ++a) {
    for (int l = 0; l < get_last_variable(a); ++l) {
      variable_products_[a * variable_count_ + l] = static_cast<std::uint32_t>(
          multiply_by_variable(multiply_by_variable(get_parent(a), l), get_last_variable(a)));
    }
  }
  degree_offsets_.push_back(monomials_.size());
}

void MonomialBasis::tabulate_products() {
  std::vector<std::size_t> pair_counts(monomials_.size(), 1);
  product_offsets_.resize(count_monomials(degree_ / 2));
  for (std::size_t a = 1; a < product_offsets_.size(); ++a) {
    product_offsets_[a] = products_.size();
    for (std::size_t b = 0; b < count_monomials(degree_ - get_monomial_degree(a)); ++b) {
      const std::size_t partial = get_parent(a) == 0 ? b : get_products(get_parent(a))[b];
      products_.push_back(
          static_cast<std::uint32_t>(multiply_by_variable(partial, get_last_variable(a))));
      if (b >= a) ++pair_counts[products_.back()];
    }
  }
  for (int d = 0; d <= degree_; ++d) {
    factorization_counts_.push_back(
        std::ranges::max(std::span(pair_counts).first(count_monomials(d))));
  }
}

}  // namespace reachflow
