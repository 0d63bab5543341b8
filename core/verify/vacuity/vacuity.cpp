#include "core/verify/vacuity/vacuity.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/invariant/scale_estimate.h"
#include "core/model/transforms/flatten.h"
#include "core/model/transforms/restart.h"
#include "core/model/transforms/variable_roles.h"
#include "core/numeric/polyhedron.h"
#include "core/simulate/simulator.h"
#include "core/support/precondition.h"
#include "core/verify/analysis_attempt.h"
#include "core/verify/vacuity/emptiness.h"
#include "core/verify/vacuity/sliding_mode.h"

namespace reachflow {
namespace {

/// Work limits, in operations of the simulator.
constexpr double chatter_search_work = 5e6;
constexpr double unbounded_chatter_search_work = 2e7;
constexpr double end_time_simulation_work = 2e7;
constexpr std::size_t max_flattened_modes = 1024;
constexpr std::size_t max_sliding_modes = 16;
constexpr int end_time_run_count = 4;
constexpr std::size_t max_end_time_segments = 20'000;
constexpr double max_end_time_polyhedra_work = 2e5;

bool is_initial_set_empty(const Model& model, const InitialSet& set) {
  Conjunction constraints = set.constraints;
  append_constraints(constraints, model.system.automaton->get_mode(set.mode).invariant);
  if (constraints.empty()) return false;
  const auto coordinate_count = static_cast<int>(set.domain.size());
  std::vector<Expression> image = set.image;
  for (const int variable : set.unbounded_variables)
    image[variable] = Expression::make_variable(coordinate_count + variable);
  constraints = substitute_variables(std::move(constraints), image);
  std::vector<Expression> values =
      Expression::make_variables(coordinate_count + model.system.get_dimension());
  for (const auto& [side, value] : std::views::zip(set.domain, values)) {
    if (side.is_point()) value = Expression::make_constant(side);
  }
  constraints = substitute_variables(std::move(constraints), values);
  std::set<int> coordinates;
  collect_variables(constraints, coordinate_count + model.system.get_dimension(), coordinates);
  for (const int l : coordinates) {
    if (l < coordinate_count)
      constraints.push_back({Expression::make_variable(l), set.domain[l].lo, set.domain[l].hi});
  }
  return is_provably_empty(constraints);
}

/// True if a run may take `first` and then `second` in zero time. If `first` has a label, a
/// synchronized automaton may change the state, so the answer is true.
bool may_take_consecutively(const Location& source, const Edge& first, const Location& target,
                            const Edge& second, int variable_count) {
  if (!first.label.empty()) return true;
  Conjunction constraints = target.invariant;
  append_constraints(constraints, second.guard);
  constraints =
      substitute_variables(std::move(constraints),
                           first.reset.apply_update_to(Expression::make_variables(variable_count)));
  append_constraints(constraints, source.invariant);
  append_constraints(constraints, first.guard);
  return !is_provably_empty(constraints);
}

/// True if a run may jump between two locations of `component` and back in zero time, in either
/// order.
bool has_zero_time_cycle(const Component& component, int variable_count) {
  for (const auto& [index, source] : std::views::enumerate(component.locations)) {
    for (const Edge& forward_edge : source.edges) {
      if (std::cmp_less_equal(forward_edge.target, index)) continue;
      const Location& target = component.locations[forward_edge.target];
      for (const Edge& backward_edge : target.edges) {
        if (std::cmp_equal(backward_edge.target, index) &&
            may_take_consecutively(source, forward_edge, target, backward_edge, variable_count) &&
            may_take_consecutively(target, backward_edge, source, forward_edge, variable_count))
          return true;
      }
    }
  }
  return false;
}

/// Empty if `model` has a bounded horizon.
std::vector<double> choose_search_horizons(const Model& model) {
  if (!model.specification.bounds.is_unbounded()) return {};
  const double shortest = ScaleEstimate(model).get_simulation_horizon();
  return {shortest, 16 * shortest, 256 * shortest};
}

std::optional<ChatterCycle> search_chatter(const Model& model, std::span<const double> horizons) {
  if (horizons.empty()) return find_chatter(model.system, model.specification, chatter_search_work);
  for (const double horizon : horizons) {
    const Model bounded = replace_horizon(model, horizon);
    if (auto chatter =
            find_chatter(bounded.system, bounded.specification, unbounded_chatter_search_work))
      return chatter;
  }
  return std::nullopt;
}

/// Adds sliding modes until no simulated run chatters. Returns nullopt if that fails.
std::optional<Model> add_sliding_modes(const Model& model, std::span<const double> horizons) {
  std::optional<Model> extended = flatten_network(model, max_flattened_modes);
  std::set<std::pair<ModeId, int>> replaced_jumps;
  for (std::size_t count = 0; extended && count <= max_sliding_modes; ++count) {
    const std::optional<ChatterCycle> chatter = search_chatter(*extended, horizons);
    if (!chatter) return extended;
    for (const auto& jump : std::views::zip(chatter->modes, chatter->jump_numbers)) {
      if (!replaced_jumps.insert(jump).second) return std::nullopt;
    }
    extended = add_sliding_mode(std::move(*extended), *chatter);
  }
  return std::nullopt;
}

bool has_simulated_run_to_horizon(const Model& model) {
  Simulator simulator(model.system, model.specification);
  simulator.set_work_limit(end_time_simulation_work);
  RandomGenerator random(1);
  for (int i = 0; i < end_time_run_count; ++i) {
    DecisionVariables decisions(random, 0.5);
    const std::optional<Run> run = simulator.simulate_run(decisions);
    if (!run) continue;
    if (sum_durations(run->segments) >=
        (1 - 1e-9) * model.specification.bounds.get_horizon().get_d())
      return true;
  }
  return false;
}

}  // namespace

bool is_unsafe_set_empty(const Specification& specification) {
  return specification.has_unsafe_set() &&
         std::ranges::all_of(specification.get_unsafe_regions(), is_provably_empty,
                             &UnsafeRegion::constraints);
}

std::optional<VacuityCause> find_vacuity(const Model& model) {
  if (std::ranges::all_of(model.system.automaton->get_initial_sets(), [&](const InitialSet& set) {
        return is_initial_set_empty(model, set);
      })) {
    return VacuityCause::NoInitialState;
  }
  if (is_unsafe_set_empty(model.specification)) return VacuityCause::EmptyUnsafeSet;
  return std::nullopt;
}

bool may_chatter(const System& system) {
  return std::ranges::any_of(system.network->components, [&](const Component& component) {
    return has_zero_time_cycle(component, system.get_dimension());
  });
}

std::optional<SlidingExtension> make_sliding_extension(const Model& model) {
  REACHFLOW_EXPECTS(!model.system.is_relational);
  // A jump counter would prevent a cycle from returning to the same state.
  const Model reduced = reduce_model_to_cone_of_influence(model);
  const std::vector<double> horizons = choose_search_horizons(reduced);
  const std::optional<ChatterCycle> chatter = search_chatter(reduced, horizons);
  if (!chatter) return std::nullopt;
  return SlidingExtension{{chatter->modes, chatter->time}, add_sliding_modes(reduced, horizons)};
}

std::optional<double> find_end_time(const Model& model, const Deadline& deadline) {
  if (model.specification.bounds.is_unbounded() ||
      model.specification.bounds.horizon_origin == HorizonOrigin::Implied ||
      (!model.system.is_relational && is_purely_continuous(model)) ||
      (!model.system.is_relational && has_simulated_run_to_horizon(model)))
    return std::nullopt;
  Model model_without_property = model;
  model_without_property.specification.unsafe_set.reset();
  const ScopedTimeout work_limit([](double work) { return work > max_end_time_polyhedra_work; });
  WorkerPool workers(1);
  return run_analysis_attempt(model_without_property, std::nullopt,
                              {{{}, deadline, max_end_time_segments}, {}}, workers, nullptr)
      .analysis.end_time;
}

}  // namespace reachflow
