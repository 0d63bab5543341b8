#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "core/model/run.h"
#include "core/model/specification.h"
#include "core/model/system.h"
#include "core/simulate/event_functions.h"
#include "core/simulate/ode_integrator.h"

namespace reachflow {

/// The reason why a simulated run, or one of its segments, ends.
enum class TerminationReason : std::uint8_t {
  Completed,  ///< It has the requested duration.
  Deadlock,
  JumpBound,
  DwellTimeBound,
  SegmentLimit,
  WorkLimit,
  IntegrationFailure,
  PathEnd,  ///< An exact run ends at a sampled point of its last segment.
};

double compute_dot_product(const StateVector& a, const StateVector& b);

/// Sets `scale[i]` to max(`scale[i]`, |`x[i]`|) for each i.
void extend_scale(StateVector& scale, const StateVector& x);

/// A step of a trace whose inputs were changed to keep a function of the invariant negative.
struct LimitedStep {
  std::size_t step = 0;
  StateVector normal;     ///< The gradient of that function.
  StateVector direction;  ///< In which the inputs changed the derivative of the state.
};

/// A numerical solution in one mode, sampled at the end of each step.
struct SimulationTrace {
  InputSignal inputs;
  std::vector<double> times;
  std::vector<StateVector> states;
  StateVector initial_scale = {};  ///< The scale of the run up to the first state.
  TerminationReason termination = TerminationReason::Completed;
  std::vector<LimitedStep> limited_steps = {};  ///< Sorted by step.

  /// Returns the maximum magnitude of each variable in the run, up to the step that contains
  /// `time`.
  StateVector compute_scale(double time) const;
};

/// One mode of a model, compiled for simulation. Not thread-safe.
class SimulatedMode {
 public:
  struct SimulatedJump {
    const Jump* jump;
    EventFunctions guard;
    Box value_ranges;
    FloatEvaluator reset;
  };

  /// Updates the inputs of a trace from its last time on.
  using InputController = std::function<void(SimulationTrace& trace)>;
  /// Receives a time interval, and the derivative of the objective with respect to each input when
  /// that changes by a constant over the interval.
  using InputGradientObserver =
      std::function<void(double start, double end, std::span<const double> gradient)>;

  /// Adds the number of operations that it performs to `work`.
  SimulatedMode(const System& system, const Specification& specification, ModeId id, double& work);

  const Box& get_input_ranges() const { return derivatives_.value_ranges; }
  bool is_affine() const { return dynamics_.is_affine(); }
  /// True once a run has proved stiff. `integrate_adjoint` then returns its `direction` unchanged.
  bool is_stiff() const { return integrator_.is_stiff(); }
  /// The derivatives, with the inputs as variables that follow the states.
  const ParameterizedExpressions& get_derivatives() const { return derivatives_; }
  EventFunctions& get_invariant() { return invariant_; }
  std::vector<SimulatedJump>& get_jumps() { return jumps_; }
  /// Returns the outgoing jump with the number `number`, or null.
  SimulatedJump* find_jump(int number);
  std::vector<EventFunctions>& get_unsafe_set() { return unsafe_set_; }

  /// Integrates until `duration` has elapsed, a step fails or the work reaches `max_work`. If
  /// `enforces_invariant`, also stops where the invariant is violated or an urgent guard holds.
  /// `scale` is the scale of the run so far. `update_inputs`, if set, is called before each step.
  SimulationTrace integrate_flow(StateVector start, StateVector scale, InputSignal inputs,
                                 double duration, double max_work, bool enforces_invariant = true,
                                 const InputController& update_inputs = {});
  /// If the next step of `trace` would leave the invariant where no guard lies, changes the inputs
  /// as far as needed to stay just inside, if they can.
  void limit_inputs(SimulationTrace& trace);
  StateVector compute_state(const SimulationTrace& trace, double time);
  /// Returns the derivative at `x` under the inputs that `trace` has at `time`.
  StateVector compute_velocity(const SimulationTrace& trace, double time, const StateVector& x);
  /// Returns the time intervals, possibly single points, in which `trace` satisfies `region`.
  std::vector<Interval> find_time_windows(const SimulationTrace& trace, EventFunctions& region);

  /// Returns the gradient of the objective `direction`·x(`time`) with respect to the first state of
  /// `trace`, and calls `observe` for consecutive intervals from `time` back to 0. For affine
  /// dynamics the gradients are exact, even if `trace` ends before `time`.
  StateVector integrate_adjoint(const SimulationTrace& trace, double time, StateVector direction,
                                double max_work, const InputGradientObserver& observe);

 private:
  /// Returns the time within `step` at which the function of `region` with index `function` changes
  /// sign.
  double locate_event(const SimulationTrace& trace, std::size_t step, EventFunctions& region,
                      std::size_t function);
  void limit_inputs(SimulationTrace& trace, std::size_t function);
  void stop_at_urgent_guards(SimulationTrace& trace);
  void select_inputs(const InputSignal& inputs, double time);

  double max_step_;
  double& work_;
  ParameterizedExpressions derivatives_;
  FloatEvaluator dynamics_;
  std::vector<double> inputs_;
  OdeIntegrator integrator_;
  EventFunctions invariant_;
  /// The indices of the functions of `invariant_` on whose boundary no guard lies. Empty in a mode
  /// without inputs.
  std::vector<std::size_t> blocking_functions_;
  bool is_urgent_;
  std::vector<SimulatedJump> jumps_;
  std::vector<EventFunctions> unsafe_set_;
};

}  // namespace reachflow
