#pragma once

#include <cstdint>

namespace reachflow {

/// Identifies a mode. Valid only for the automaton that returned it.
enum class ModeId : std::uint64_t {};

}  // namespace reachflow
