// Detects proofs of safety that hold only because the model lacks runs that its author intended.
#pragma once

#include <optional>

#include "core/model/model.h"
#include "core/support/deadline.h"
#include "core/verify/checkers/diagnosis.h"

namespace reachflow {

/// True is a proof that `specification` has an unsafe set, and that no state satisfies it.
bool is_unsafe_set_empty(const Specification& specification);

/// Returns the cause if it is proved that no run starts or that the unsafe set is empty.
std::optional<VacuityCause> find_vacuity(const Model& model);

/// False is a proof that no run jumps to another mode and back in zero time.
bool may_chatter(const System& system);

struct SlidingExtension {
  UnprovedSliding chatter;  ///< The first simulated run that chatters.
  /// A model whose runs slide where those of the original chatter. Absent if it cannot be built.
  std::optional<Model> model;
};

/// Returns nullopt if no simulated run of `model` chatters. `model` must not be relational.
std::optional<SlidingExtension> make_sliding_extension(const Model& model);

/// Returns a time by which all runs end, if a short analysis proves that none reaches the horizon.
std::optional<double> find_end_time(const Model& model, const Deadline& deadline);

}  // namespace reachflow
