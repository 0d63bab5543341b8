#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace reachflow {

/// The monomials in `variable_count` variables up to `degree`, indexed in graded order: index 0 is
/// the constant and 1 + l is variable l. An index does not depend on the degree of the basis.
class MonomialBasis {
 public:
  MonomialBasis(int variable_count, int degree);

  /// Returns the maximum degree, from 1 to `requested_degree`, at which a truncated product has at
  /// most `max_pair_count` pairs of terms.
  static int find_max_degree(int variable_count, int requested_degree, double max_pair_count);

  int get_variable_count() const { return variable_count_; }
  int get_degree() const { return degree_; }
  /// Returns the number of monomials of degree at most `degree`, which may be -1.
  std::size_t count_monomials(int degree) const { return degree_offsets_[degree + 1]; }
  int get_monomial_degree(std::size_t monomial) const { return monomials_[monomial].degree; }
  /// True if all exponents of `monomial` are even, so that it is non-negative.
  bool is_even(std::size_t monomial) const { return monomials_[monomial].has_even_exponents; }
  int get_exponent(std::size_t monomial, int variable) const;

  /// A non-constant monomial is the product of its parent and its last variable.
  std::size_t get_parent(std::size_t monomial) const { return monomials_[monomial].parent; }
  int get_last_variable(std::size_t monomial) const { return monomials_[monomial].last_variable; }

  /// Returns the index of `monomial`·`variable`. The degree of `monomial` must be below
  /// `get_degree()`.
  std::size_t multiply_by_variable(std::size_t monomial, int variable) const {
    return variable_products_[monomial * variable_count_ + variable];
  }

  /// Entry b is the index of monomial a times monomial b. Requires 1 <= get_monomial_degree(a) <=
  /// get_degree()/2.
  const std::uint32_t* get_products(std::size_t a) const { return &products_[product_offsets_[a]]; }

  /// The maximum number of unordered pairs of monomials with the same product, of at most `degree`.
  std::size_t get_max_factorization_count(int degree) const {
    return factorization_counts_[degree];
  }

 private:
  struct Monomial {
    std::uint32_t parent = 0;
    int last_variable = 0;
    int degree = 0;
    bool has_even_exponents = true;
  };

  void add_monomials_of_degree(int degree);
  void tabulate_products();

  int variable_count_;
  int degree_;
  std::vector<std::size_t> degree_offsets_;
  std::vector<Monomial> monomials_;
  std::vector<std::uint32_t> variable_products_;
  std::vector<std::uint32_t> products_;
  std::vector<std::size_t> product_offsets_;
  std::vector<std::size_t> factorization_counts_;
};

}  // namespace reachflow
