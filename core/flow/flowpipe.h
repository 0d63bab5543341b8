// The interfaces of the engines, in order of increasing capability. An engine implements the last
// one that its set representation supports, and a caller takes the first one that it needs.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/flow/integration_diagnostics.h"
#include "core/model/expression.h"
#include "core/sets/enclosure.h"

namespace reachflow {

/// The time at which validated integration failed, and the cause.
struct IntegrationFailure {
  double time = 0;  ///< Local time of the flowpipe.
  /// The call whose argument may leave the domain of `function`; nullopt if the enclosure diverged.
  std::optional<Expression> call;
  ElementaryFunction function = ElementaryFunction::Reciprocal;
};

/// The runs from one initial set under one ODE, as a sequence of steps. Over each step, it bounds
/// the states in any direction.
class SupportFlowpipe {
 public:
  virtual ~SupportFlowpipe() = default;

  /// Validates the next step. Returns false at the end of the duration or after a failure. With
  /// `keep_parameterization`, ξ is reparameterized only if the set must be split.
  virtual bool advance_step(bool keep_parameterization) = 0;

  // These two require that the last `advance_step` returned true.
  virtual Interval get_local_time() const = 0;
  /// Contains the state of every run at every time in `get_local_time`.
  virtual const SupportEnclosure& get_time_interval_set() const = 0;

  virtual std::optional<IntegrationFailure> get_failure() const = 0;
  virtual IntegrationDiagnostics get_diagnostics() const = 0;
};

/// A flowpipe whose steps are also available as Taylor models, from which witnesses are derived.
class ImageSetFlowpipe : public SupportFlowpipe {
 public:
  const Enclosure& get_time_interval_set() const override = 0;
  /// Returns the order in time of the current step.
  virtual int get_order() const = 0;
};

/// A flowpipe of the whole state, from whose sets another flowpipe can start, as after a jump. It
/// may split off flowpipes, and contains every run only together with those.
class Flowpipe : public ImageSetFlowpipe {
 public:
  /// Returns the set at the start of the current step, or at the end of the last step.
  virtual ConstrainedImageSet get_time_point_set() const = 0;

  /// True if the last `advance_step` reparameterized ξ by splitting or generator absorption.
  /// `restrict_domain` does not count.
  virtual bool is_reparameterized() const = 0;
  /// Returns the flowpipes that `advance_step` has split off since the last call. Their runs are no
  /// longer contained in this flowpipe.
  virtual std::vector<std::unique_ptr<Flowpipe>> take_split_flowpipes() = 0;

  /// Starts no step after `time`, and ends later steps there, rounded up to the time quantum.
  virtual void limit_duration(double time) = 0;
  /// Records that some runs may have ended in the current step, so the sets have no witness
  /// guarantee from now on.
  virtual void clear_witness_guarantee() = 0;
  /// Restricts ξ to `subdomain` from the next step on, and rescales it to the unit box. The
  /// parameters of all runs that continue must lie in `subdomain`.
  virtual void restrict_domain(const Subdomain& subdomain) = 0;
};

}  // namespace reachflow
