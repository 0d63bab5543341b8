#pragma once

#include <optional>
#include <vector>

#include "core/flow/flowpipe.h"
#include "core/hybrid/compiled_mode.h"

namespace reachflow {

/// True only if time cannot elapse in `mode` from any of `states`.
bool is_time_blocked(const CompiledMode& mode, const ConstrainedImageSet& states);

/// Derives invariants that prevent the steps of one flowpipe from crossing urgent guards.
///
/// If all but one constraint of a guard hold and the function of that constraint is continuous, a
/// run stays on its side of the constraint. The half-space on that side then acts as an invariant.
class UrgencyTracker {
 public:
  /// The runs satisfy `entry_constraints` at mode entry. Both arguments must outlive this object.
  UrgencyTracker(const CompiledMode& mode, std::span<const RangeConstraint> entry_constraints)
      : mode_(mode),
        entry_constraints_(entry_constraints),
        invariants_(mode.urgent_guards.size()) {}

  /// Must be called for every step. Adds to `constraints` the invariants that hold over the current
  /// step of `flowpipe`. Returns false if no run continues after the step.
  bool add_invariants(Flowpipe& flowpipe, ConstraintSet& constraints);

 private:
  struct UrgencyInvariant {
    RangeConstraint constraint;
    ConstraintSet half_space;
  };

  const CompiledMode& mode_;
  std::span<const RangeConstraint> entry_constraints_;
  std::vector<std::optional<UrgencyInvariant>> invariants_;  ///< Per guard, for the last step.
};

}  // namespace reachflow
