#pragma once

#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "core/simulate/decision_variables.h"
#include "core/simulate/simulated_mode.h"

namespace reachflow {

struct SimulatedRun : Run {
  TerminationReason termination = TerminationReason::Completed;
};

double sum_durations(std::span<const TrajectorySegment> segments);

/// Computes runs of a model in floating point. They are candidates only, and prove nothing.
class Simulator {
 public:
  /// Receives the run so far, whose last segment has no jump yet, and the maximal trace of that
  /// segment.
  using SegmentObserver =
      std::function<void(const Run& run, SimulatedMode& mode, const SimulationTrace& trace)>;

  /// `system` and `specification` must outlive the simulator. If `path` is not empty, runs take
  /// only the jumps with those numbers, in that order.
  Simulator(const System& system, const Specification& specification, std::vector<int> path = {})
      : system_(system), specification_(specification), path_(std::move(path)) {}

  /// Returns the run that `decisions` selects, or nullopt if its initial state violates a
  /// constraint. The run jumps whenever a jump is enabled, at a time given by `decisions`, but
  /// closes no zero-time cycle where time can elapse instead. `first_inputs`, if not null, replaces
  /// the inputs of the first segment.
  std::optional<SimulatedRun> simulate_run(DecisionVariables& decisions,
                                           const SegmentObserver& observe = {},
                                           const InputSignal* first_inputs = nullptr);

  /// Integrates `segments` as given, without checking guards or invariants.
  TerminationReason replay_run(
      StateVector start, const std::vector<TrajectorySegment>& segments,
      const std::function<void(ModeId, double time, const StateVector&)>& on_sample);

  /// Returns a run with one segment of duration 0.
  Run choose_start(DecisionVariables& decisions);
  StateVector compute_initial_state(const Run& run);
  /// Returns the gradient of `state_gradient`·(initial state) with respect to `run.domain_point`,
  /// followed by `run.nondeterministic_values`.
  StateVector pull_back_gradient(const Run& run, const StateVector& state_gradient);
  /// Returns the ranges of `Run::nondeterministic_values` for the initial set with index `index`.
  const Box& get_initial_value_ranges(std::size_t index) {
    return get_initial_set(index).value_ranges;
  }
  SimulatedMode& get_mode(ModeId id);

  /// By default only a cycle that also restores the state is skipped, because a search may need the
  /// resets of the other cycles.
  void skip_all_zero_time_cycles() { skips_all_zero_time_cycles_ = true; }

  /// By default a run deadlocks where its inputs drive it out of the invariant. After this call,
  /// `SimulatedMode::limit_inputs` keeps it inside.
  void limit_inputs_to_invariant() { limits_inputs_ = true; }

  /// Returns the number of operations performed so far, which is the same on every machine. Runs
  /// are truncated when it reaches the work limit.
  double get_work() const { return work_; }
  double get_work_limit() const { return max_work_; }
  void set_work_limit(double max_work) { max_work_ = max_work; }

 private:
  struct SimulatedInitialSet {
    Box value_ranges;
    FloatEvaluator image;
    EventFunctions constraints;
  };
  struct JumpCandidate {
    SimulatedMode::SimulatedJump* outgoing;
    Interval window;
  };
  /// The data from which the next segment of a run starts.
  struct SegmentStart {
    StateVector state;
    StateVector scale;
    /// The state in which the run left each mode since time last elapsed.
    std::map<ModeId, StateVector> zero_time_exits = {};
  };

  SimulatedInitialSet& get_initial_set(std::size_t index);

  /// Integrates a segment that starts at the total time `elapsed`, under the inputs of `decisions`.
  SimulationTrace integrate_segment(DecisionVariables& decisions, SimulatedMode& mode,
                                    const SegmentStart& start, double elapsed) const;
  /// Returns the jumps that can end the last segment of `run`, in the order in which to try them.
  std::vector<JumpCandidate> list_jump_candidates(DecisionVariables& decisions, const Run& run,
                                                  const SimulationTrace& trace);
  /// Ends the last segment of `run` with a jump and updates `start` for the next. Returns false if
  /// no jump is enabled.
  bool choose_jump(DecisionVariables& decisions, Run& run, const SimulationTrace& trace,
                   SegmentStart& start);
  bool try_jump(DecisionVariables& decisions, Run& run, const SimulationTrace& trace,
                SimulatedMode::SimulatedJump& outgoing, double time, SegmentStart& start);
  /// Returns why `run` ends with `trace`. `remaining` is the time from the start of `trace` to the
  /// horizon.
  TerminationReason classify_termination(const Run& run, const SimulationTrace& trace,
                                         double remaining);
  bool is_negligible_duration(double duration) const {
    return duration <= 1e-9 * specification_.bounds.get_max_dwell_time().get_d();
  }

  const System& system_;
  const Specification& specification_;
  std::vector<int> path_;
  bool skips_all_zero_time_cycles_ = false;
  bool limits_inputs_ = false;
  double work_ = 0;
  double max_work_ = infinity;
  std::map<std::size_t, SimulatedInitialSet> initial_sets_;
  std::map<ModeId, SimulatedMode> modes_;
};

}  // namespace reachflow
