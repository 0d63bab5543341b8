// The kernels, generic over a `Lanes` type whose vectors hold `width` scalars.
//
// This file has no include guard and no namespace: it is included once per SIMD target, inside that
// target's namespace, and once more for scalars without SIMD.

template <class Lanes>
struct KernelLoops {
  using Scalar = Lanes::Scalar;
  using Vector = Lanes::Vector;
  static constexpr std::size_t width = Lanes::width;

  /// Covers [start, end) with calls `block.operator()<N>(start)` on N vectors each. The vectors of
  /// a block reuse each broadcast and hide the latency of the additions.
  template <std::size_t MaxVectorCount = 4, class Block>
  [[gnu::always_inline]] static void for_each_block(std::size_t start, std::size_t end,
                                                    Block block) {
    if constexpr (MaxVectorCount == 4) {
      for (; start + 3 * width < end; start += 4 * width) block.template operator()<4>(start);
    }
    for (; start + width < end; start += 2 * width) block.template operator()<2>(start);
    if (start < end) block.template operator()<1>(start);
  }

  template <std::size_t N>
  struct VectorAccumulator {
    Vector lanes[N];  // NOLINT(modernize-avoid-c-arrays): std::array drops vector attributes

    VectorAccumulator() {
      for (Vector& sum : lanes) sum = Lanes::make_zero_literal();
    }
    [[gnu::always_inline]] void add_row(const Scalar& weight, const Scalar* row) {
      const Vector factor = Lanes::broadcast_scalar(weight);
      for (std::size_t v = 0; v < N; ++v) {
        lanes[v] = Lanes::multiply_add(factor, Lanes::load_vector(row + v * width), lanes[v]);
      }
    }
    /// Stores the sums, with zeros from column `valid_count` on.
    [[gnu::always_inline]] void store_sums(Scalar* out, std::size_t valid_count) {
      lanes[N - 1] = Lanes::mask_lanes(lanes[N - 1], valid_count - (N - 1) * width);
      store_sums(out);
    }
    [[gnu::always_inline]] void store_sums(Scalar* out) const {
      for (std::size_t v = 0; v < N; ++v) Lanes::store_vector(lanes[v], out + v * width);
    }
  };

  static void combine_rows(Scalar* out, std::size_t size,
                           std::span<const WeightedRow<Scalar>> terms) {
    for_each_block(0, size, [&]<std::size_t N>(std::size_t start) {
      VectorAccumulator<N> sums;
      for (const WeightedRow<Scalar>& term : terms) sums.add_row(term.weight, term.row + start);
      sums.store_sums(out + start, size - start);
    });
  }

  /// Writes the products of the constant terms with every monomial below `end`.
  [[gnu::always_inline]] static void multiply_constant_terms(
      Scalar* out, std::size_t end, std::span<const WeightedPair<Scalar>> terms) {
    for_each_block(0, end, [&]<std::size_t N>(std::size_t start) {
      VectorAccumulator<N> sums;
      VectorAccumulator<N> mirrored;
      for (const WeightedPair<Scalar>& term : terms) {
        sums.add_row(term.weight * term.a[0], term.b + start);
        mirrored.add_row(term.weight * term.b[0], term.a + start);
      }
      for (std::size_t v = 0; v < N; ++v) sums.lanes[v] = sums.lanes[v] + mirrored.lanes[v];
      sums.store_sums(out + start, end - start);
    });
    out[0] = out[0] * Scalar(0.5);
  }

  /// Adds the products of each monomial a in [first, first + Q) with the monomials in [a, end). The
  /// loop is load-bound, so the Q monomials reuse each load. The sum over `terms` is dense
  /// arithmetic on contiguous rows; only its result is scattered.
  template <std::size_t Q>
  [[gnu::always_inline]] static void add_products(Scalar* out, const MonomialBasis& basis,
                                                  std::size_t first, std::size_t end,
                                                  std::span<const WeightedPair<Scalar>> terms,
                                                  Scalar* scratch) {
    const std::size_t stride = pad_size_to_lane_groups(end);
    for_each_block<2>(first / width * width, end, [&]<std::size_t N>(std::size_t start) {
      std::array<VectorAccumulator<N>, Q> sums;
      for (const WeightedPair<Scalar>& term : terms) {
        for (std::size_t v = 0; v < N; ++v) {
          const Vector a =
              Lanes::broadcast_scalar(term.weight) * Lanes::load_vector(term.a + start + v * width);
          const Vector b =
              Lanes::broadcast_scalar(term.weight) * Lanes::load_vector(term.b + start + v * width);
          for (std::size_t q = 0; q < Q; ++q) {
            Vector& sum = sums[q].lanes[v];
            sum = Lanes::multiply_add(Lanes::broadcast_scalar(term.a[first + q]), b, sum);
            sum = Lanes::multiply_add(Lanes::broadcast_scalar(term.b[first + q]), a, sum);
          }
        }
      }
      for (std::size_t q = 0; q < Q; ++q) sums[q].store_sums(scratch + q * stride + start);
    });
    for (std::size_t a = first; a < first + Q; ++a, scratch += stride) {
      const std::uint32_t* const product_indices = basis.get_products(a);
      out[product_indices[a]] = out[product_indices[a]] + scratch[a] * Scalar(0.5);
      for (std::size_t b = a + 1; b < end; ++b)
        out[product_indices[b]] = out[product_indices[b]] + scratch[b];
    }
  }

  static void multiply_rows(Scalar* out, const MonomialBasis& basis, ProductDegrees degrees,
                            std::span<const WeightedPair<Scalar>> terms, Scalar* scratch) {
    const std::size_t filled = basis.count_monomials(std::min(degrees.result, degrees.higher));
    multiply_constant_terms(out, filled, terms);
    std::fill(out + filled, out + basis.count_monomials(degrees.result), Scalar());
    for (int d = 1; d <= std::min(degrees.lower, degrees.result / 2); ++d) {
      const std::size_t end = basis.count_monomials(std::min(degrees.result - d, degrees.higher));
      std::size_t a = basis.count_monomials(d - 1);
      for (; a + scratch_row_count <= basis.count_monomials(d); a += scratch_row_count)
        add_products<scratch_row_count>(out, basis, a, end, terms, scratch);
      const std::size_t remaining_count = basis.count_monomials(d) - a;
      if (remaining_count == 3) add_products<3>(out, basis, a, end, terms, scratch);
      if (remaining_count == 2) add_products<2>(out, basis, a, end, terms, scratch);
      if (remaining_count == 1) add_products<1>(out, basis, a, end, terms, scratch);
    }
  }

  static void transform_rows(Scalar* out, const AffineLayout& layout, Scalar scale,
                             std::span<const AffineTerm<Scalar>> terms) {
    for_each_block(layout.first, layout.end, [&]<std::size_t N>(std::size_t start) {
      for (std::size_t block = 0; block < layout.block_count; ++block) {
        const std::size_t offset = block * layout.row_stride + start;
        VectorAccumulator<N> sums;
        VectorAccumulator<N> slopes;
        for (const AffineTerm<Scalar>& term : terms) {
          sums.add_row(term.factor[0], term.row + offset);
          if (block > 0)
            slopes.add_row(term.factor[block * layout.factor_stride], term.row + start);
        }
        for (std::size_t v = 0; v < N; ++v) {
          sums.lanes[v] = (sums.lanes[v] + slopes.lanes[v]) * Lanes::broadcast_scalar(scale);
        }
        sums.store_sums(out + offset);
      }
    });
  }

  static void compute_degree_norms(const Scalar* row, const MonomialBasis& basis, int degree,
                                   double* norms) {
    for (int d = 0; d <= degree; ++d) {
      std::size_t m = basis.count_monomials(d - 1);
      const std::size_t end = basis.count_monomials(d);
      double norm = 0;
      if (m + 2 * width <= end) {
        auto sums = Lanes::load_magnitudes(row + m);
        for (m += width; m + width <= end; m += width)
          sums = sums + Lanes::load_magnitudes(row + m);
        norm = Lanes::sum_lanes(sums);
      }
      for (; m < end; ++m) norm += get_magnitude(row[m]);
      norms[d] = norm;
    }
  }

  static double compute_weighted_norm(const Scalar* row, std::size_t block_count,
                                      std::size_t stride, std::size_t size, const double* weights) {
    auto sums = Lanes::make_zero_magnitudes();
    for (std::size_t column = 0; column < size; column += width) {
      auto column_sums = Lanes::make_zero_magnitudes();
      for (std::size_t block = 0; block < block_count; ++block) {
        column_sums = column_sums + Lanes::load_magnitudes(row + block * stride + column);
      }
      sums = sums + (weights != nullptr ? column_sums * Lanes::load_weights(weights + column)
                                        : column_sums);
    }
    return Lanes::sum_lanes(sums);
  }

  static KernelTable<Scalar> make_table() {
    return {combine_rows, multiply_rows, transform_rows, compute_degree_norms,
            compute_weighted_norm};
  }
};
