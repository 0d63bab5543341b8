#include "cli/simulate.h"

#include <fmt/format.h>

#include <map>

#include "cli/images.h"
#include "core/numeric/matrix.h"

namespace reachflow {
namespace {

constexpr int default_run_count = 10;

void print_header(const System& system) {
  fmt::print("run,mode,time,{}\n",
             fmt::join(std::span(system.variables).first(system.declared_count), ","));
}

/// If `run` terminates early, its last row is repeated with the cause in the mode column.
void print_rows(const System& system, int number, const Trajectory& run) {
  const auto print_row = [&](std::string_view mode, const TrajectorySample& sample) {
    fmt::print("{},{},{},{}\n", number, mode, sample.time,
               fmt::join(std::span(sample.state).first(system.declared_count), ","));
  };
  for (const TrajectorySample& sample : run.samples)
    print_row(system.automaton->get_mode(sample.mode).name, sample);
  if (run.termination != TerminationReason::Completed)
    print_row(fmt::format("(ended: {})", describe_termination(run.termination)),
              run.samples.back());
}

/// Throws UsageError unless `run` ends in `expected`, up to the error of the simulation.
void check_final_state(const System& system, const Trajectory& run, const Box& expected) {
  constexpr double component_tolerance = 1e-4;
  constexpr double norm_tolerance = 1e-8;
  StateVector scale(system.get_dimension());
  for (const TrajectorySample& sample : run.samples) extend_scale(scale, sample.state);
  const double min_tolerance = norm_tolerance * compute_l1_norm(scale);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double value = run.samples.back().state[i];
    if ((expected[i] - value).get_mignitude() <= component_tolerance * scale[i] + min_tolerance)
      continue;
    throw UsageError(fmt::format("the saved run ends with {} = {:g}, but its replay with {:g}; {}",
                                 system.variables[i], expected[i].get_midpoint(), value,
                                 replay_hint));
  }
}

void replay_run(const Model& model, const CommandLineOptions& options,
                const SavedCounterexample& saved, Supervisor& supervisor) {
  const Trajectory run = TrajectorySampler(model, options.seed).replay_run(saved.run);
  check_final_state(model.system, run, saved.expected_state);
  if (const std::unique_ptr<Figure> figure = make_figure(model, model, options)) {
    figure->add_counterexample(run);
    write_images(*figure, options, supervisor, 0);
  } else {
    print_header(model.system);
    print_rows(model.system, 1, run);
  }
}

Trajectory sample_trajectory(const Model& model, TrajectorySampler& sampler) {
  if (std::optional<Trajectory> run = sampler.sample_trajectory()) return std::move(*run);
  throw UsageError(
      model.system.is_relational
          ? "no run was found; constraints on primed variables are simulated only in linear models"
          : "no sampled initial state satisfies the constraints of `init` and the invariant");
}

void simulate_random_runs(const Model& model, const CommandLineOptions& options,
                          Supervisor& supervisor) {
  TrajectorySampler sampler(model, options.seed);
  const std::unique_ptr<Figure> figure = make_figure(model, model, options);
  const Deadline deadline = supervisor.get_deadline();
  int run_count = options.run_count.value_or(default_run_count);
  std::map<TerminationReason, int> early_end_counts;
  for (int number = 1; number <= run_count; ++number) {
    if (number > 1 && deadline.has_expired()) {
      fmt::print(stderr, "reachflow: {} after {} of {} runs; the output is incomplete\n",
                 deadline.is_interrupted() ? "interrupted" : "timeout", number - 1, run_count);
      run_count = number - 1;
      break;
    }
    const Trajectory run = sample_trajectory(model, sampler);
    if (run.termination != TerminationReason::Completed) ++early_end_counts[run.termination];
    if (figure) {
      figure->add_trajectory(run);
      continue;
    }
    if (number == 1) print_header(model.system);
    print_rows(model.system, number, run);
  }
  if (!figure) return;
  for (const auto& [termination, count] : early_end_counts) {
    fmt::print("Note: {} of {} runs ended early: {}.\n", count, run_count,
               describe_termination(termination));
  }
  write_images(*figure, options, supervisor, 0);
}

}  // namespace

void run_simulation(const Model& model, const CommandLineOptions& options,
                    const std::optional<SavedCounterexample>& replay, Supervisor& supervisor) {
  if (replay) {
    replay_run(model, options, *replay, supervisor);
  } else {
    simulate_random_runs(model, options, supervisor);
  }
  supervisor.set_fallback(make_silent_fallback(0));
}

}  // namespace reachflow
