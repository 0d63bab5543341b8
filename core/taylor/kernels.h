// The inner loops on rows of coefficients. They round to nearest and compute no error bound; the
// bounds of their callers hold with or without fused multiply-add.
#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <span>
#include <string_view>
#include <vector>

#include "core/taylor/monomial_basis.h"

namespace reachflow {

/// Kernels process groups of this many scalars, so the storage of a row is a multiple of it.
inline constexpr std::size_t lane_group_size = 8;

/// The number of scratch rows that `multiply_rows` needs.
inline constexpr std::size_t scratch_row_count = 4;

constexpr std::size_t pad_size_to_lane_groups(std::size_t size) {
  return (size + lane_group_size - 1) / lane_group_size * lane_group_size;
}

/// Aligns rows to a cache line, which makes wide loads up to twice as fast.
template <class T>
struct AlignedAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming): named by the standard
  static constexpr std::align_val_t alignment{64};

  AlignedAllocator() = default;
  template <class U>
  explicit AlignedAllocator(const AlignedAllocator<U>& /*other*/) {}
  T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), alignment));
  }
  void deallocate(T* memory, std::size_t /*count*/) { ::operator delete(memory, alignment); }
  bool operator==(const AlignedAllocator&) const = default;
};

template <class Scalar>
using AlignedVector = std::vector<Scalar, AlignedAllocator<Scalar>>;

template <class Scalar>
struct WeightedRow {
  Scalar weight;
  const Scalar* row;
};

template <class Scalar>
struct WeightedPair {
  Scalar weight;
  const Scalar* a;
  const Scalar* b;
};

/// The degrees of a truncated product: of the result, and of the lower- and higher-degree factors.
struct ProductDegrees {
  int result;
  int lower;
  int higher;
};

/// A scalar factor and a row, both affine in the variables: block 0 is the constant part, and block
/// 1 + l is the coefficient of variable l.
template <class Scalar>
struct AffineTerm {
  const Scalar* factor;
  const Scalar* row;
};

struct AffineLayout {
  std::size_t block_count;
  std::size_t factor_stride;  ///< Between the blocks of a factor.
  std::size_t row_stride;     ///< Between the blocks of a row or of the result.
  std::size_t first;          ///< The columns [first, end), in full lane groups.
  std::size_t end;
};

template <class Scalar>
struct KernelTable {
  /// out = Σ weight·row, summed in the order of `terms`. Zeroes up to one lane group past `size`.
  void (*combine_rows)(Scalar* out, std::size_t size, std::span<const WeightedRow<Scalar>> terms);

  /// out = Σ weight·a·b, truncated. The factors must be readable up to the size of the result,
  /// padded to lane groups. A row of `scratch` holds a polynomial of one degree less. Each
  /// coefficient is a sum of two products per term and per factorization of its monomial.
  void (*multiply_rows)(Scalar* out, const MonomialBasis& basis, ProductDegrees degrees,
                        std::span<const WeightedPair<Scalar>> terms, Scalar* scratch);

  /// out = scale·Σ factor·row, without the terms of degree 2.
  void (*transform_rows)(Scalar* out, const AffineLayout& layout, Scalar scale,
                         std::span<const AffineTerm<Scalar>> terms);

  /// norms[d] = Σ |coefficient| over the monomials of degree d, for d up to `degree`.
  void (*compute_degree_norms)(const Scalar* row, const MonomialBasis& basis, int degree,
                               double* norms);

  /// Σ |entry|·weights[column] over `block_count` blocks, `stride` apart, of `size` columns in full
  /// lane groups. If `weights` is null, every weight is 1.
  double (*compute_weighted_norm)(const Scalar* row, std::size_t block_count, std::size_t stride,
                                  std::size_t size, const double* weights);
};

struct SimdTarget {
  std::string_view name;
  KernelTable<double> (*get_kernels)();
};

/// Returns the targets that this processor supports, widest first.
std::vector<SimdTarget> list_simd_targets();

/// Returns the kernels for `Scalar`. For doubles, uses the target named by REACHFLOW_SIMD, or else
/// the widest.
template <class Scalar>
KernelTable<Scalar> select_kernels();

template <>
KernelTable<double> select_kernels<double>();

}  // namespace reachflow
