// The kernels for any scalar type, without SIMD.
#pragma once

#include <algorithm>

#include "core/numeric/scalar.h"
#include "core/taylor/kernels.h"

namespace reachflow {
namespace portable {

template <class Number>
struct ScalarLanes {
  using Scalar = Number;
  using Vector = Number;
  static constexpr std::size_t width = 1;

  static Vector make_zero_literal() { return Scalar(); }
  static Vector broadcast_scalar(const Scalar& x) { return x; }
  static const Vector& load_vector(const Scalar* from) { return *from; }
  static void store_vector(const Vector& v, Scalar* to) { *to = v; }
  static Vector multiply_add(const Vector& a, const Vector& b, const Vector& c) {
    return a * b + c;
  }
  static Vector mask_lanes(const Vector& v, std::size_t /*count*/) { return v; }
  static double make_zero_magnitudes() { return 0; }
  static double load_magnitudes(const Scalar* from) { return get_magnitude(*from); }
  static double load_weights(const double* from) { return *from; }
  static double sum_lanes(double sum) { return sum; }
};

#include "core/taylor/kernel_loops.h"

}  // namespace portable

template <class Scalar>
KernelTable<Scalar> select_kernels() {
  return portable::KernelLoops<portable::ScalarLanes<Scalar>>::make_table();
}

}  // namespace reachflow
