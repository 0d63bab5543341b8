#pragma once

#include <map>
#include <vector>

#include "core/flow/flow_problem.h"
#include "core/flow/flowpipe.h"
#include "core/model/model.h"
#include "core/model/tape.h"
#include "core/sets/constraint_set.h"
#include "core/support/lazy.h"

namespace reachflow {

/// A range constraint on a function g that holds in every state in which a jump is enabled. If the
/// flow is transversal to it, it can serve as the section of a Poincaré map.
struct GuardSurface {
  RangeConstraint constraint;
  Tape function;        ///< g.
  Tape lie_derivative;  ///< The derivative of g along the flow.
};

/// The part of a compiled jump that is needed only if the jump may be enabled.
struct JumpConstraints {
  ConstraintSet enabled_in_invariant;  ///< Includes the source mode's invariant.
  /// If the guard holds only on the boundary of the invariant: the condition that the flow does not
  /// point inward. It holds at every jump except those at mode entry. Otherwise it has no
  /// constraints.
  ConstraintSet outward_flow;
  std::vector<GuardSurface> surfaces;
  std::optional<Tape> reset;  ///< nullopt for the identity.
};

struct CompiledJump {
  const Jump* jump;
  /// The guard, intersected with the preimage of the target mode's invariant under the reset.
  ConstraintSet enabled;
  LazyValue<JumpConstraints> constraints;
};

/// An ODE, compiled for the Taylor engine and optionally for the linear engine.
struct CompiledDynamics {
  Tape tape;
  std::shared_ptr<const LinearSystem> linear;  ///< Null selects the Taylor engine.
};

/// A mode with its expressions compiled to tapes and constraint sets.
struct CompiledMode {
  const Mode* mode;
  const AccuracySettings* accuracy;
  CompiledDynamics dynamics;
  /// `dynamics` with the elapsed time as an additional state.
  LazyValue<CompiledDynamics> timed_dynamics;
  /// `timed_dynamics` multiplied by a constant, which is the last state.
  LazyValue<CompiledDynamics> scaled_dynamics;
  ConstraintSet invariant;
  std::vector<CompiledJump> jumps;
  /// True if the dynamics, the invariant, the guards and the unsafe set are all affine.
  bool is_affine;
  std::vector<ConstraintSet> urgent_guards = {};
};

/// Compiles each mode on first access.
class CompiledModeCache {
 public:
  explicit CompiledModeCache(const Model& model) : model_(&model) {}

  const CompiledMode& operator[](ModeId id);

 private:
  const Model* model_;
  std::map<ModeId, CompiledMode> modes_;
};

/// Returns the constraint `from` <= elapsed time <= `until`. nullopt omits a bound.
ConstraintSet make_time_constraint(const System& system, std::optional<Rational> from,
                                   std::optional<Rational> until);

}  // namespace reachflow
