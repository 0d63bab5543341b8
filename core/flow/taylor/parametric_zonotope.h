#pragma once

#include <span>
#include <vector>

#include "core/flow/generator_matrix.h"
#include "core/taylor/jet.h"
#include "core/taylor/taylor_model.h"

namespace reachflow {

/// The time-point set {p(ξ) + Σ g_j(ξ)·η_j : ξ and η in unit boxes}.
template <class Scalar>
struct ParametricZonotope {
  BasisPtr basis;
  std::vector<Jet<Scalar>> polynomials;  ///< Row 0 of each jet is a component of p.
  GeneratorMatrix<Scalar> generators;

  /// Writes the size of each state variable to `extents`, for heuristics.
  void estimate_extents(std::span<VariableExtent> extents) const {
    for (std::size_t i = 0; i < polynomials.size(); ++i) {
      extents[i] = {.polynomial_norm = polynomials[i].get_norm(0),
                    .polynomial_radius = polynomials[i].get_tail_norms(0)[1],
                    .generator_radius = generators.get_row_norms()[i]};
    }
  }

  /// Restricts ξ to `subdomain`, and rescales the subdomain to the unit box.
  void restrict_domain(const Subdomain& subdomain) {
    const KernelTable<Scalar> kernels = select_kernels<Scalar>();
    std::vector<double> errors(polynomials.size());
    for (int axis = 1; axis < subdomain.get_axis_count(); ++axis) {
      const AffineSubstitution substitution = subdomain.get_affine_map(axis);
      if (substitution.is_identity()) continue;
      for (std::size_t i = 0; i < polynomials.size(); ++i) {
        Jet<Scalar>& p = polynomials[i];
        if (p.get_degree(0) < 1) continue;
        errors[i] = inflate_bound(errors[i] + change_variable(p.get_row(0), *basis, p.get_degree(0),
                                                              axis - 1, substitution));
        p.commit_row(0, p.get_degree(0), kernels);
      }
      generators.substitute_parameter(axis - 1, substitution, errors);
    }
    generators.add_box(errors);
  }
};

}  // namespace reachflow
