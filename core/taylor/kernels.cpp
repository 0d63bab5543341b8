// Compiles the kernels once per SIMD target, and selects a target at run time.
#include "core/taylor/kernels.h"

#include <algorithm>
#include <cstdlib>

#include "core/numeric/scalar.h"

// Sizeless vectors cannot be members or array elements. Processors with SVE also have NEON.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/taylor/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace reachflow::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

struct SimdLanes {
  using Scalar = double;
  using Tag = hn::CappedTag<double, lane_group_size>;
  using Vector = hn::Vec<Tag>;
  static constexpr std::size_t width = hn::MaxLanes(Tag());

  static Vector make_zero_literal() { return hn::Zero(Tag()); }
  static Vector broadcast_scalar(double x) { return hn::Set(Tag(), x); }
  static Vector load_vector(const double* from) { return hn::LoadU(Tag(), from); }
  static void store_vector(Vector v, double* to) { hn::StoreU(v, Tag(), to); }
  static Vector multiply_add(Vector a, Vector b, Vector c) { return hn::MulAdd(a, b, c); }
  static Vector mask_lanes(Vector v, std::size_t count) {
    return hn::IfThenElseZero(hn::FirstN(Tag(), std::min(count, width)), v);
  }
  static Vector make_zero_magnitudes() { return make_zero_literal(); }
  static Vector load_magnitudes(const double* from) { return hn::Abs(load_vector(from)); }
  static Vector load_weights(const double* from) { return load_vector(from); }
  static double sum_lanes(Vector v) { return hn::GetLane(hn::SumOfLanes(Tag(), v)); }
};

#include "core/taylor/kernel_loops.h"

KernelTable<double> get_simd_kernels() { return KernelLoops<SimdLanes>::make_table(); }

}  // namespace reachflow::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reachflow {

// Highway's dispatch needs its shared library, whose timer calibration adds 4 ms to startup.
std::vector<SimdTarget> list_simd_targets() {
  std::vector<SimdTarget> targets;
#if HWY_ARCH_X86
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                        __builtin_cpu_supports("bmi2");
#if HWY_TARGETS & HWY_AVX3
  if (has_avx2 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw")) {
    targets.push_back({"avx512", N_AVX3::get_simd_kernels});
  }
#endif
#if HWY_TARGETS & HWY_AVX2
  if (has_avx2) targets.push_back({"avx2", N_AVX2::get_simd_kernels});
#endif
#if HWY_TARGETS & HWY_SSE4
  if (__builtin_cpu_supports("sse4.2")) targets.push_back({"sse4", N_SSE4::get_simd_kernels});
#endif
#endif
  targets.push_back({"baseline", HWY_STATIC_DISPATCH(get_simd_kernels)});
  return targets;
}

template <>
KernelTable<double> select_kernels<double>() {
  const std::vector<SimdTarget> targets = list_simd_targets();
  const char* const requested = std::getenv("REACHFLOW_SIMD");  // NOLINT(concurrency-mt-unsafe)
  const auto match =
      std::ranges::find(targets, requested != nullptr ? requested : "", &SimdTarget::name);
  return (match != targets.end() ? *match : targets.front()).get_kernels();
}

}  // namespace reachflow
#endif
