#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "core/flow/heuristics/hints.h"
#include "core/flow/taylor/parametric_zonotope.h"
#include "core/flow/taylor/tangent_component.h"
#include "core/support/precondition.h"

namespace reachflow {

/// Absorbs the generators that are nearly parallel to the tangent ∂p/∂ξ_l into the parameter ξ_l,
/// by rescaling that parameter.
///
/// An absorbed error follows the curvature of the set, whereas a generator stays straight and adds
/// width in the other directions. The result contains the original set (see docs/step.md), but is
/// reparameterized: a value of ξ no longer identifies the same runs.
template <class Scalar>
class GeneratorAbsorption {
 public:
  /// The generators of `set` must be affine in ξ. `parameter` is the index l.
  GeneratorAbsorption(ParametricZonotope<Scalar>& set, int parameter)
      : set_(set),
        basis_(*set.basis),
        parameter_(parameter),
        state_count_(static_cast<int>(set.polynomials.size())),
        block_count_(set.generators.get_block_count()),
        tangents_(state_count_),
        errors_(state_count_) {
    REACHFLOW_EXPECTS(parameter >= 0 && parameter + 1 < block_count_);
    for (int i = 0; i < state_count_; ++i) compute_tangent(i);
  }

  /// Absorbs the generators that the heuristics select. Returns false if the set is unchanged.
  bool absorb_generators() && {
    std::vector<VariableExtent> extents(state_count_);
    set_.estimate_extents(extents);
    std::vector<double> buffer;
    const GeneratorView generators = set_.generators.make_view(buffer, to_double<Scalar>);
    if constexpr (std::is_same_v<Scalar, double>) {
      return std::move(*this).apply_hint(suggest_absorption(generators, tangents_, extents));
    } else {
      return std::move(*this).apply_hint(suggest_absorption(generators, round_tangents(), extents));
    }
  }

  /// The same for any `hint`. Its entries are ignored if the column does not exist, or unless
  /// ‖κ‖ <= 1.
  bool apply_hint(const AbsorptionHint& hint) && {
    if (hint.promoted_column) return promote_generator(*hint.promoted_column);
    const std::size_t count = std::min(hint.columns.size(), hint.factors.size() / block_count_);
    double shift = 0;
    for (std::size_t n = 0; n < count; ++n) {
      const auto factors = std::span(hint.factors).subspan(n * block_count_, block_count_);
      if (hint.columns[n] < set_.generators.get_count() && compute_l1_norm(factors) <= 1)
        shift += subtract_tangent(hint.columns[n], factors);
    }
    if (shift == 0) return false;
    rescale_parameter(inflate_bound(shift));
    return true;
  }

 private:
  void compute_tangent(int state) {
    const Jet<Scalar>& p = set_.polynomials[state];
    TangentComponent<Scalar>& tangent = tangents_[state];
    tangent.low_terms.resize(block_count_);
    for (std::size_t m = 0; m < basis_.count_monomials(std::max(p.get_degree(0), 0) - 1); ++m) {
      const Scalar term = p.get_row(0)[basis_.multiply_by_variable(m, parameter_)] *
                          Scalar(basis_.get_exponent(m, parameter_) + 1.0);
      if (basis_.get_monomial_degree(m) < 2) tangent.low_terms[m] = term;
      if (m > 0)
        (basis_.get_monomial_degree(m) < 2 ? tangent.slope_norm : tangent.curvature_norm) +=
            get_magnitude(term);
    }
  }

  std::vector<TangentComponent<double>> round_tangents() const {
    std::vector<TangentComponent<double>> rounded;
    for (const auto& [low_terms, slope_norm, curvature_norm] : tangents_) {
      rounded.push_back({std::vector<double>(block_count_), slope_norm, curvature_norm});
      std::ranges::transform(low_terms, rounded.back().low_terms.begin(), to_double<Scalar>);
    }
    return rounded;
  }

  /// Subtracts κ·tangent from the generator `column`, and returns ‖κ‖.
  double subtract_tangent(std::size_t column, std::span<const double> factors) {
    const double factor_norm = compute_l1_norm(factors);
    for (int i = 0; i < state_count_; ++i) {
      const TangentComponent<Scalar>& tangent = tangents_[i];
      const double tangent_norm = get_magnitude(tangent.low_terms[0]) + tangent.slope_norm;
      if (tangent_norm + tangent.curvature_norm == 0) continue;
      double residual_norm = 0;
      for (int block = 0; block < block_count_; ++block) {
        Scalar& entry = set_.generators.get_entry(i, block, column);
        entry = tangent.compute_residual(entry, factors, block);
        residual_norm += get_magnitude(entry);
      }
      errors_[i] += tangent.bound_nonaffine_terms(factors) +
                    bound_rounding_error<Scalar>(4) * (residual_norm + factor_norm * tangent_norm) +
                    underflow_bound;
    }
    return factor_norm;
  }

  /// Substitutes ξ_l + θ for ξ_l, where |θ| <= `shift`, and rescales its range to [-1, 1].
  void rescale_parameter(double shift) {
    const double scale = round_sum_up(1, shift);
    const KernelTable<Scalar> kernels = select_kernels<Scalar>();
    for (int i = 0; i < state_count_; ++i) {
      Jet<Scalar>& p = set_.polynomials[i];
      double second_order_bound = 0;
      for (std::size_t m = basis_.count_monomials(1); m < basis_.count_monomials(p.get_degree(0));
           ++m) {
        const int power = basis_.get_exponent(m, parameter_);
        double term = get_magnitude(p.get_row(0)[m]) * power * (power - 1) / 2;
        for (int k = 2; k < power; ++k) term *= scale;
        second_order_bound += term;
      }
      double slope_norm = 0;
      for (std::size_t j = 0; j < set_.generators.get_count(); ++j)
        slope_norm += get_magnitude(set_.generators.get_row(i, 1 + parameter_)[j]);
      double error = errors_[i] + shift * (shift * second_order_bound + slope_norm);
      if (p.get_degree(0) > 0) {
        error += change_variable(p.get_row(0), basis_, p.get_degree(0), parameter_, {0, scale});
        p.commit_row(0, p.get_degree(0), kernels);
      }
      errors_[i] = p.get_degree(0) > 0 || slope_norm != 0 ? inflate_bound(error) : 0;
    }
    set_.generators.substitute_parameter(parameter_, {0, scale}, errors_);
    set_.generators.add_box(errors_);
  }

  /// If the set does not depend on ξ, ξ_l can replace the η of one generator without error.
  bool promote_generator(std::size_t column) {
    GeneratorMatrix<Scalar>& generators = set_.generators;
    const auto is_point = [](const Jet<Scalar>& p) { return p.get_degree(0) < 1; };
    if (column >= generators.get_count() || !std::ranges::all_of(set_.polynomials, is_point) ||
        compute_l1_norm(generators.get_slope_norms()) > 0)
      return false;
    for (int i = 0; i < state_count_; ++i) {
      set_.polynomials[i].get_row(0)[1 + parameter_] =
          std::exchange(generators.get_entry(i, 0, column), Scalar());
      set_.polynomials[i].commit_row(0, 1, select_kernels<Scalar>());
    }
    generators.update_norms();
    return true;
  }

  ParametricZonotope<Scalar>& set_;
  const MonomialBasis& basis_;
  int parameter_;
  int state_count_;
  int block_count_;
  std::vector<TangentComponent<Scalar>> tangents_;
  std::vector<double> errors_;
};

}  // namespace reachflow
