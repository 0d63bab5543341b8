#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "core/taylor/kernels.h"

namespace reachflow::testing {

/// Runs `test` once for each SIMD target that the processor supports.
template <class TestFunction>
void run_test_on_each_simd_target(TestFunction test) {
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs between tests.
  for (const SimdTarget& target : list_simd_targets()) {
    SCOPED_TRACE(target.name);
    setenv("REACHFLOW_SIMD", std::string(target.name).c_str(), 1);
    ASSERT_EQ(select_kernels<double>().multiply_rows, target.get_kernels().multiply_rows);
    test();
  }
  unsetenv("REACHFLOW_SIMD");
  // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace reachflow::testing
