#include "core/model/transforms/dwell_time_bound.h"

#include <ranges>
#include <utility>

namespace reachflow {

void add_dwell_time_bound(Model& model) {
  if (!model.system.dwell_clock) return;
  const int clock = *model.system.dwell_clock;
  Network network = *model.system.network;
  // Every mode of the product includes exactly one location of the first component.
  for (Location& location : network.components.front().locations) {
    location.flow.equations.push_back({clock, Expression::make_constant(Rational(1))});
    location.invariant.push_back(
        {Expression::make_variable(clock), {}, model.specification.bounds.local_horizon});
  }
  for (Component& component : network.components) {
    for (Location& location : component.locations) {
      for (Edge& edge : location.edges) edge.reset.equations.push_back({clock, Expression()});
    }
  }
  model.set_network(std::move(network),
                    std::ranges::to<std::vector>(model.system.automaton->get_initial_sets()));
}

Network strip_dwell_time_bound(const System& system) {
  Network network = *system.network;
  const auto is_clock_equation = [&](const Equation& equation) {
    return equation.variable == system.dwell_clock;
  };
  for (Component& component : network.components) {
    for (Location& location : component.locations) {
      std::erase_if(location.flow.equations, is_clock_equation);
      std::erase_if(location.invariant, [&](const Constraint& constraint) {
        return is_dwell_time_bound(system, constraint);
      });
      for (Edge& edge : location.edges) std::erase_if(edge.reset.equations, is_clock_equation);
    }
  }
  return network;
}

bool is_dwell_time_bound(const System& system, const Constraint& constraint) {
  return system.dwell_clock && constraint.value.is_variable(*system.dwell_clock);
}

}  // namespace reachflow
