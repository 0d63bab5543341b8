// Prints the speed of the kernels on each SIMD target, in GFLOP/s, as a Markdown table.
#include <fmt/core.h>

#include <algorithm>

#include "core/support/deadline.h"
#include "core/taylor/portable_kernels.h"

namespace reachflow {
namespace {

constexpr std::size_t term_count = 5;  // Typical for one row of a product.

template <class Callable>
double measure_gflops(double operation_count, Callable call) {
  const auto call_count = static_cast<int>(1e7 / operation_count) + 1;
  double seconds = infinity;
  for (int round = 0; round < 30; ++round) {
    const Stopwatch stopwatch;
    for (int i = 0; i < call_count; ++i) call();
    seconds = std::min(seconds, stopwatch.get_elapsed_seconds());
  }
  return operation_count * call_count / seconds / 1e9;
}

/// Counts only the pairs of terms that contribute to the truncated result.
double measure_product_gflops(const KernelTable<double>& kernels, int variable_count, int degree) {
  const MonomialBasis basis(variable_count, degree);
  const std::size_t stride = pad_size_to_lane_groups(basis.count_monomials(degree));
  AlignedVector<double> rows((2 * term_count + 2) * stride, 0.5);
  AlignedVector<double> scratch(scratch_row_count * stride);
  std::vector<WeightedPair<double>> pairs;
  for (std::size_t t = 1; t <= term_count; ++t)
    pairs.push_back({1, &rows[2 * t * stride], &rows[(2 * t + 1) * stride]});
  double pair_count = 0;
  for (std::size_t m = 0; m < basis.count_monomials(degree); ++m)
    pair_count += static_cast<double>(basis.count_monomials(degree - basis.get_monomial_degree(m)));
  return measure_gflops(2 * term_count * pair_count, [&] {
    kernels.multiply_rows(rows.data(), basis, {degree, degree, degree}, pairs, scratch.data());
  });
}

/// Measures one row of the generator transform for 12 states.
double measure_transform_gflops(const KernelTable<double>& kernels) {
  constexpr std::size_t state_count = 12;
  constexpr std::size_t column_count = 384;
  AlignedVector<double> rows((state_count + 1) * column_count, 0.5);
  std::vector<AffineTerm<double>> factors;
  for (std::size_t i = 1; i <= state_count; ++i)
    factors.push_back({&rows[column_count], &rows[i * column_count]});
  return measure_gflops(2 * state_count * column_count, [&] {
    kernels.transform_rows(rows.data(), {1, 1, column_count, 0, column_count}, 1, factors);
  });
}

void print_row(std::string_view name, const KernelTable<double>& kernels) {
  fmt::print("| {} | {:.1f} | {:.1f} | {:.1f} | {:.1f} |\n", name,
             measure_product_gflops(kernels, 2, 5), measure_product_gflops(kernels, 7, 5),
             measure_product_gflops(kernels, 40, 2), measure_transform_gflops(kernels));
}

}  // namespace
}  // namespace reachflow

int main() {
  using namespace reachflow;
  fmt::print(
      "| Target | Product: 2 variables, degree 5 | 7, degree 5 | 40, degree 2 | Map of generators "
      "|\n|---|--:|--:|--:|--:|\n");
  for (const SimdTarget& target : list_simd_targets()) print_row(target.name, target.get_kernels());
  print_row("scalar", portable::KernelLoops<portable::ScalarLanes<double>>::make_table());
}
