#pragma once

#include <cfenv>

namespace reachflow {

/// For its lifetime, the calling thread rounds to nearest, keeps subnormal numbers and masks traps,
/// as every error bound assumes. A host program may have changed these: linking with -ffast-math
/// sets flush-to-zero. A new thread inherits the environment of its parent.
class ScopedFloatingPointEnvironment {
 public:
  ScopedFloatingPointEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ScopedFloatingPointEnvironment(const ScopedFloatingPointEnvironment&) = delete;
  ScopedFloatingPointEnvironment& operator=(const ScopedFloatingPointEnvironment&) = delete;
  ~ScopedFloatingPointEnvironment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace reachflow
