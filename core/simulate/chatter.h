// Chattering: if two modes share a boundary and both flows point across it, a run that reaches the
// boundary can only alternate between them in zero time.
#pragma once

#include <array>
#include <optional>

#include "core/model/specification.h"
#include "core/model/system.h"
#include "core/simulate/float_evaluator.h"

namespace reachflow {

struct ChatterCycle {
  std::array<ModeId, 2> modes;
  std::array<int, 2> jump_numbers;  ///< From each mode to the other.
  double time;
  StateVector state;  ///< In `modes[0]`.
  StateVector scale;  ///< The maximum magnitude of each variable in the run.
};

/// Simulates a few runs, for at most `max_work` operations. Returns the first state from which
/// every sequence of jumps is a cycle and time cannot elapse under nominal inputs. The result is
/// not validated.
std::optional<ChatterCycle> find_chatter(const System& system, const Specification& specification,
                                         double max_work);

}  // namespace reachflow
