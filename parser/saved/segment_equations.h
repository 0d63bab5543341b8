// Converts the equations of a .flow file to Taylor models.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/taylor/taylor_model.h"
#include "parser/syntax.h"

namespace reachflow {

/// One block of a .flow file: an equation for each state variable, and the domain of the equations.
class SegmentEquations {
 public:
  /// `variables` are the names in `tm var`; `local_t` precedes them. Throws InputError unless
  /// `block` has exactly one equation per state variable, each a sum of monomials.
  SegmentEquations(const syntax::SetEntry& block, std::span<const std::string> states,
                   std::span<const syntax::Lexeme> variables);

  /// Index 0 is `local_t`. Returns nullopt if the block gives no domain for `variable`.
  const std::optional<Interval>& get_domain(std::size_t variable) const {
    return domains_[variable];
  }

  /// Returns the equations with each variable's domain normalized. Reuses `basis` if it is large
  /// enough.
  std::vector<TaylorModel> to_taylor_models(BasisPtr& basis) const;

  /// Substitutes `values` for the variables, with `local_t` in [0, step]. Throws InputError unless
  /// the equations are affine in the variables.
  std::vector<TaylorModel> substitute_values(std::span<const TaylorModel> values,
                                             const Interval& step) const;

 private:
  struct PolynomialTerm {
    Interval coefficient = 1;
    int time_power = 0;
    std::vector<int> factors;  ///< Variable indices, with multiplicity.
  };

  TaylorModel make_scaled_model(const std::vector<PolynomialTerm>& equation, const BasisPtr& basis,
                                std::span<const int> index_map) const;
  void read_factor(const syntax::Expr& factor, PolynomialTerm& term) const;
  std::size_t get_variable_index(const syntax::Lexeme& name) const;

  SourceRange source_range_;
  std::span<const syntax::Lexeme> variables_;
  std::vector<std::vector<PolynomialTerm>> equations_;
  std::vector<std::optional<Interval>> domains_;
};

/// Encloses a numeric literal or an interval literal.
Interval enclose_literal(const syntax::Expr& expr);

}  // namespace reachflow
