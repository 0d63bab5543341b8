// Fingerprints detect mismatched files. They are not cryptographic.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/model/run.h"
#include "core/model/system.h"

namespace reachflow {

/// Returns a hash of `text` with at most 64 hexadecimal digits.
std::string hash_text(std::string_view text);

/// Returns a hash of the derivatives and resets that `segments` use. Together with the initial
/// state and `segments`, these determine the run, independently of the horizon, the initial set and
/// the unsafe set. The system must not be relational.
std::string hash_dynamics(const System& system, std::span<const TrajectorySegment> segments);

}  // namespace reachflow
