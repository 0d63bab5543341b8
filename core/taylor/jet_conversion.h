// Conversions between jets and Taylor models.
#pragma once

#include <algorithm>
#include <span>

#include "core/numeric/matrix.h"
#include "core/taylor/jet.h"
#include "core/taylor/taylor_model.h"

namespace reachflow {

/// Rounds `source` to doubles in `target`. Returns an upper bound on the 1-norm of the rounding
/// error.
template <class Scalar>
double round_to_doubles(const Scalar* source, std::span<double> target) {
  std::transform(source, source + target.size(), target.begin(), to_double<Scalar>);
  if constexpr (ScalarTraits<Scalar>::bits <= ScalarTraits<double>::bits) return 0;
  return inflate_bound(bound_relative_error(1) * compute_l1_norm(target));
}

/// Converts rows 0 to `order` of `jet` to a Taylor model with the additional error bound `error`.
template <class Scalar>
TaylorModel to_taylor_model(const BasisPtr& basis, const Jet<Scalar>& jet, int order,
                            double error) {
  while (order > 0 && jet.get_degree(order) < 0) --order;
  int degree = 0;
  for (int k = 0; k <= order; ++k) degree = std::max(degree, jet.get_degree(k));
  TaylorModel model(basis, order, degree);
  model.add_error(error);
  for (int k = 0; k <= order; ++k) {
    model.add_error(round_to_doubles(
        jet.get_row(k), model.get_row(k).first(basis->count_monomials(jet.get_degree(k)))));
  }
  return model;
}

/// Sets rows 0 to `order` of `jet` to the polynomial of `model`, whose order and degree must not
/// exceed those of the jet.
template <class Scalar>
void load_jet(Jet<Scalar>& jet, const TaylorModel& model, int order,
              const KernelTable<Scalar>& kernels) {
  for (int k = 0; k <= order; ++k) {
    if (k <= model.get_order()) {
      std::ranges::transform(model.get_row(k), jet.get_row(k), [](double x) { return Scalar(x); });
    }
    jet.commit_row(k, k <= model.get_order() ? model.get_degree() : -1, kernels);
  }
}

}  // namespace reachflow
