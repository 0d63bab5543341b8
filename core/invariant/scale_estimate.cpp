#include "core/invariant/scale_estimate.h"

#include <algorithm>
#include <cmath>

#include "core/model/transforms/restart.h"
#include "core/model/transforms/variable_roles.h"
#include "core/sets/constraint_set.h"
#include "core/simulate/simulator.h"

namespace reachflow {
namespace {

constexpr int simulation_count = 4;
constexpr double work_per_run = 2e6;
constexpr double margin_in_extents = 4;
/// Scales the extent of a variable outside the cone of influence, so that it causes no bisection
/// and no cut point.
constexpr double irrelevant_variable_scale = 1e9;
/// The search ignores values of greater magnitude.
constexpr double max_magnitude = 1e30;

/// Returns the minimum positive lengths[i] / speeds[i], rounded to a power of two; 1 if there is
/// none.
double estimate_min_time(std::span<const double> lengths, std::span<const double> speeds) {
  double min_time = infinity;
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    if (const double time = lengths[i] / speeds[i]; time > 0) min_time = std::min(min_time, time);
  }
  return min_time < infinity
             ? std::exp2(
                   std::round(std::log2(std::clamp(min_time, 1 / max_magnitude, max_magnitude))))
             : 1;
}

double estimate_initial_time_scale(const System& system) {
  const InitialSet& set = system.automaton->get_initial_sets().front();
  const Box start = enclose_initial_set(set);
  const Tape flow =
      compile_tape(system.automaton->get_mode(set.mode).derivatives, system.get_dimension());
  const TapeEnclosure velocities(flow, start);
  std::vector<double> sizes;
  std::vector<double> speeds;
  for (std::size_t i = 0; i < start.size(); ++i) {
    sizes.push_back(start[i].get_magnitude());
    speeds.push_back(velocities.get_output(i).get_magnitude());
  }
  return estimate_min_time(sizes, speeds);
}

/// Extends `ranges` by the states of `simulation_count` runs, and returns their time scale.
double simulate_ranges(const Model& model, Box& ranges) {
  Simulator simulator(model.system, model.specification);
  RandomGenerator random(1);
  std::vector<double> speeds(ranges.size());
  const auto record_trace = [&](const Run& /*run*/, SimulatedMode& /*mode*/,
                                const SimulationTrace& trace) {
    for (std::size_t k = 0; k < trace.states.size(); ++k) {
      const std::size_t previous = std::max<std::size_t>(k, 1) - 1;
      for (std::size_t i = 0; i < ranges.size(); ++i) {
        const double value = trace.states[k][i];
        ranges[i] = compute_hull(ranges[i], value);
        speeds[i] =
            std::max(speeds[i], std::abs(value - trace.states[previous][i]) /
                                    (trace.times[k] - trace.times[previous] + underflow_bound));
      }
    }
  };
  for (int run = 0; run < simulation_count; ++run) {
    DecisionVariables decisions(random, 0.5);
    simulator.set_work_limit(simulator.get_work() + work_per_run);
    simulator.simulate_run(decisions, record_trace);
  }
  std::vector<double> widths;
  for (const Interval& side : ranges) widths.push_back(side.get_width());
  return model.system.is_discrete() ? 1 : estimate_min_time(widths, speeds);
}

Box enclose_initial_sets(const Model& model) {
  Box hull;
  for (const InitialSet& set : model.system.automaton->get_initial_sets())
    extend_hull(hull, enclose_initial_set(set));
  return hull;
}

}  // namespace

Box estimate_run_ranges(const Model& model) {
  Box ranges = enclose_initial_sets(model);
  simulate_ranges(model, ranges);
  return ranges;
}

ScaleEstimate::ScaleEstimate(const Model& model) : system_(model.system) {
  const Box start = enclose_initial_sets(model);
  Box ranges = start;
  if (!model.system.is_relational) {
    const double initial_time_scale = time_scale =
        model.system.is_discrete() ? 1 : estimate_initial_time_scale(model.system);
    time_scale = simulate_ranges(replace_horizon(model, get_simulation_horizon()), ranges);
    if (time_scale > 2 * initial_time_scale)
      time_scale = simulate_ranges(replace_horizon(model, get_simulation_horizon()), ranges);
  }

  for (Interval& side : ranges) {
    side = intersect_enclosures(side, make_symmetric_interval(max_magnitude));
    extents.push_back(std::max(side.get_width(), 1e-3 * side.get_magnitude()));
  }
  for (const Component& component : model.system.network->components) {
    for (const Location& location : component.locations) {
      Box bounds(ranges.size(), Interval::make_entire_line());
      ConstraintSet(location.invariant, model.system.get_dimension()).contract_box(bounds);
      for (std::size_t i = 0; i < ranges.size(); ++i) {
        // A relational model cannot be simulated, so its ranges come from the invariants.
        if (model.system.is_relational && bounds[i].get_width() < max_magnitude)
          ranges[i] = compute_hull(ranges[i], bounds[i]);
        if (bounds[i].get_width() < max_magnitude && extents[i] < bounds[i].get_width() / 1000)
          extents[i] = bounds[i].get_width() / 8;
      }
    }
  }
  const std::vector<VariableRole> roles = classify_variables(model.system, model.specification);
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (extents[i] < 1 / max_magnitude) extents[i] = 1;
    if (roles[i] == VariableRole::OutsideConeOfInfluence) extents[i] *= irrelevant_variable_scale;
    estimated_bounds.push_back(
        roles[i] != VariableRole::Dynamic
            ? intersect_enclosures(start[i], make_symmetric_interval(max_magnitude))
            : ranges[i] + make_symmetric_interval(margin_in_extents * extents[i]));
  }
}

Box ScaleEstimate::get_mode_bounds(ModeId mode) const {
  Box bounds(estimated_bounds.size(), Interval::make_entire_line());
  ConstraintSet(system_.automaton->get_mode(mode).invariant, system_.get_dimension())
      .contract_box(bounds);
  for (std::size_t i = 0; i < estimated_bounds.size(); ++i)
    bounds[i] = intersect_enclosures(bounds[i], estimated_bounds[i]);
  return bounds;
}

double ScaleEstimate::get_simulation_horizon() const { return 64 * time_scale; }

}  // namespace reachflow
