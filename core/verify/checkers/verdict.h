#pragma once

#include <cstdint>

namespace reachflow {

enum class Verdict : std::uint8_t { Safe, Unsafe, Unknown };

/// Returns "SAFE", "UNSAFE" or "UNKNOWN". The name is part of the library's public interface.
inline const char* name_of(Verdict verdict) {
  if (verdict == Verdict::Unknown) return "UNKNOWN";
  return verdict == Verdict::Unsafe ? "UNSAFE" : "SAFE";
}

}  // namespace reachflow
