#include "parser/component_checker.h"

#include <algorithm>

#include "parser/check_update_relation.h"
#include "parser/constraints.h"
#include "parser/mode_table.h"

namespace reachflow {

ComponentChecker::ComponentChecker(Scope scope, const System& system, const HiddenVariables& hidden,
                                   int first_signal)
    : scope_(std::move(scope)),
      system_(system),
      hidden_(hidden),
      first_signal_(first_signal),
      signal_count_(first_signal),
      primed_scope_(scope_) {
  primed_scope_.allow_primes(system.get_dimension(), system.declared_count);
}

Component ComponentChecker::check_automaton(const syntax::AutomatonBody& body,
                                            const LocalAccuracyChecker& accuracy) {
  Component component;
  for (const syntax::Mode& mode : body.modes) {
    component.locations.push_back(
        {std::string(mode.name.get_text()),
         check_flow(*mode.ode),
         check_constraints(scope_, mode.invariant),
         mode.is_urgent,
         mode.settings.empty() ? std::nullopt : std::optional(accuracy(mode.settings)),
         {}});
  }
  for (const syntax::Lexeme& label : body.labels) component.labels.emplace(label.get_text());
  ModeTable modes;
  modes.add_component("", body.modes);
  int number = 0;
  for (const syntax::Jump& jump : body.jumps) {
    Edge& edge =
        component.locations[modes[jump.source].second].edges.emplace_back(check_edge(jump));
    edge.number = ++number;
    edge.target = modes[jump.target].second;
    if (!edge.label.empty()) component.labels.insert(edge.label);
  }
  return component;
}

Component ComponentChecker::check_continuous_system(const syntax::Ode& ode) {
  Component component;
  component.locations.emplace_back().flow = check_flow(ode);
  return component;
}

Component ComponentChecker::check_map(const syntax::Jump& map) {
  const int clock = system_.get_dimension() - 1;
  Edge step = check_edge(map);
  if (!step.reset.relation.empty())
    throw InputError(map.source, "`map` allows only assignments, such as x' := 2*x + [0, 1]");
  step.number = 1;
  step.guard = {{Expression::make_variable(clock), 1, {}}};
  step.reset.equations.push_back({clock, Expression()});
  Component component;
  Location& location = component.locations.emplace_back();
  location.name = "map";
  location.flow.equations = {{clock, Expression::make_constant(Rational(1))}};
  location.invariant = {{Expression::make_variable(clock), {}, 1}};
  location.edges.push_back(std::move(step));
  return component;
}

UpdateRelation ComponentChecker::check_flow(const syntax::Ode& ode) {
  Scope scope = primed_scope_;
  for (const syntax::Lexeme& name : ode.constant_inputs)
    scope.declare_name(name, hidden_.constants.at(name.get_text()));
  int signal = first_signal_;
  for (const syntax::Lexeme& name : ode.varying_inputs)
    scope.declare_name(name, Expression::make_signal(signal++));
  signal_count_ = std::max(signal_count_, signal);
  const bool is_time_varying = ode.scheme.get_text() == "ltv";
  if (is_time_varying) scope.set_parenthesized_time(Expression::make_variable(*hidden_.clock));
  UpdateRelation flow = check_equations(scope, system_, ode);
  if (is_time_varying)
    flow.equations.push_back({*hidden_.clock, Expression::make_constant(Rational(1))});
  return flow;
}

Edge ComponentChecker::check_edge(const syntax::Jump& jump) const {
  Edge edge;
  edge.is_urgent = jump.is_urgent;
  edge.guard = check_constraints(scope_, jump.guard);
  if (edge.is_urgent && std::ranges::any_of(edge.guard, &Constraint::is_strict))
    throw InputError(
        jump.source,
        "an urgent jump with < or > in its guard has no earliest enabling time; write <= or >=");
  if (!jump.labels.empty()) edge.label = jump.labels.front().get_text();
  edge.reset = check_reset(primed_scope_, system_, jump.reset);
  if (hidden_.clock) edge.reset.equations.push_back({*hidden_.clock, Expression()});
  edge.aggregation.uses_parallelotope = !jump.uses_box_aggregation;
  for (const syntax::Bindings& components : jump.normals) {
    std::vector<double>& normal =
        edge.aggregation.template_normals.emplace_back(system_.get_dimension());
    for (const auto& [name, value] : components)
      normal[scope_.get_state_index(name, system_.declared_count)] =
          scope_.check_number(value).get_d();
  }
  return edge;
}

}  // namespace reachflow
