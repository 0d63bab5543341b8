#include "core/falsify/trajectory_sampler.h"

#include <cmath>
#include <utility>

#include "core/invariant/scale_estimate.h"
#include "core/model/transforms/restart.h"
#include "core/numeric/ball.h"
#include "core/polyhedra/exact_run.h"

namespace reachflow {
namespace {

/// The work limit of one run, which may be too stiff to finish.
constexpr double work_per_run = 2e10;
constexpr int max_attempts_per_run = 1000;

Trajectory make_polyline_trajectory(const ExactRun& run) {
  std::vector<TrajectorySample> samples;
  Rational elapsed;
  const auto add_vertex = [&](ModeId mode, const std::vector<Rational>& point) {
    StateVector& state =
        samples.emplace_back(TrajectorySample{mode, enclose_rational(elapsed).get_midpoint(), {}})
            .state;
    for (const Rational& value : point)
      state.push_back(Ball<double>::from_rational(value).midpoint);
  };
  for (const ExactTrajectorySegment& segment : run) {
    add_vertex(segment.mode, segment.start);
    elapsed += segment.duration;
    add_vertex(segment.mode, segment.end);
  }
  return {std::move(samples)};
}

}  // namespace

std::string_view describe_termination(TerminationReason termination) {
  switch (termination) {
    case TerminationReason::Completed: return "completed";
    case TerminationReason::Deadlock: return "time cannot pass and no jump is enabled";
    case TerminationReason::JumpBound: return "jump bound reached";
    case TerminationReason::DwellTimeBound: return "local time bound reached";
    case TerminationReason::SegmentLimit: return "jump limit of the simulator reached";
    case TerminationReason::WorkLimit: return "work limit of the simulator reached";
    case TerminationReason::IntegrationFailure: return "the solution diverges or is undefined";
    case TerminationReason::PathEnd: return "end of the sampled path";
  }
  std::unreachable();
}

TrajectorySampler::TrajectorySampler(const Model& model, std::uint64_t seed)
    : has_horizon_(!model.specification.bounds.is_unbounded() &&
                   model.specification.bounds.horizon_origin != HorizonOrigin::Implied),
      model_(model.specification.bounds.is_unbounded()
                 ? replace_horizon(model, ScaleEstimate(model).get_simulation_horizon())
                 : model),
      simulator_(model_.system, model_.specification),
      random_(seed) {
  simulator_.skip_all_zero_time_cycles();
}

std::optional<Trajectory> TrajectorySampler::sample_trajectory() {
  for (int attempt = 0; attempt < max_attempts_per_run; ++attempt) {
    if (model_.system.is_relational) {
      const std::optional<ExactRun> run =
          sample_exact_run(model_.system, model_.specification, random_);
      if (!run) continue;
      Trajectory trajectory = make_polyline_trajectory(*run);
      if (has_horizon_ &&
          trajectory.samples.back().time <
              enclose_rational(model_.specification.bounds.get_horizon()).get_lower())
        trajectory.termination = TerminationReason::PathEnd;
      return trajectory;
    }
    DecisionVariables decisions(random_, 0.3);
    simulator_.set_work_limit(simulator_.get_work() + work_per_run);
    std::optional<SimulatedRun> run = simulator_.simulate_run(decisions);
    if (!run) continue;
    Trajectory trajectory =
        replay_run(RecordedRun{simulator_.compute_initial_state(*run), std::move(run->segments)});
    if (trajectory.termination == TerminationReason::Completed)
      trajectory.termination = run->termination;
    return trajectory;
  }
  return std::nullopt;
}

Trajectory TrajectorySampler::replay_run(const RecordedRun& run) {
  if (!run.exact_run.empty()) return make_polyline_trajectory(run.exact_run);
  Trajectory trajectory;
  const auto add_sample = [&](ModeId mode, double time, const StateVector& state) {
    // A step of a discrete map yields one sample, when its clock is 0.
    if (!model_.system.is_discrete() || time == 0 || state.back() == 0)
      trajectory.samples.push_back(
          {mode, model_.system.is_discrete() ? std::ceil(time) : time, state});
  };
  simulator_.set_work_limit(simulator_.get_work() + work_per_run);
  trajectory.termination = simulator_.replay_run(run.initial_state, run.segments, add_sample);
  return trajectory;
}

Trajectory TrajectorySampler::replay_run(const Counterexample& run) {
  StateVector start;
  for (const Interval& value : run.start) start.push_back(value.get_midpoint());
  return replay_run(RecordedRun{std::move(start), run.segments, run.exact});
}

}  // namespace reachflow
