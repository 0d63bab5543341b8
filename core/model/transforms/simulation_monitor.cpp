#include "core/model/transforms/simulation_monitor.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/tape.h"
#include "core/model/transforms/abstraction.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

constexpr std::size_t max_case_count = 10'000;

void require_supported_form(bool condition, const std::string& message) {
  if (!condition) throw UnsupportedAbstractionError(message);
}

/// Returns true if `constraint` is proved for all values of the variables and of its ranges.
bool is_tautology(const Constraint& constraint, int variable_count) {
  const Tape tape = compile_tape({&constraint.value, 1}, variable_count);
  RationalRange value;
  for (const Tape::Term& term : tape.outputs.front()) {
    if (term.node != tape.get_constant_node()) return false;
    value = value + term.coefficient;
  }
  return !constraint.is_strict && (!constraint.lower || *constraint.lower <= value.lo) &&
         (!constraint.upper || value.hi <= *constraint.upper);
}

/// Returns the disjunctive normal form of (union of `cases`) and not `constraints`.
std::vector<Conjunction> conjoin_negation(std::span<const Conjunction> cases,
                                          const Conjunction& constraints) {
  std::vector<Conjunction> result;
  for (const Conjunction& conjunction : cases) {
    for (const Constraint& negation : negate_conjunction(constraints))
      result.emplace_back(conjunction).push_back(negation);
    if (result.size() > max_case_count) {
      throw UnsupportedAbstractionError(fmt::format(
          "matching the jumps of this abstraction needs more than {} cases", max_case_count));
    }
  }
  return result;
}

class SimulationMonitorBuilder {
 public:
  SimulationMonitorBuilder(const System& system, std::span<const UnsafeRegion> unsafe_regions)
      : variable_names_(system.variables),
        network_(*system.network),
        variable_count_(system.get_dimension()),
        replaced_index_(network_.abstractions.front().replaced_component),
        concrete_(network_.components[replaced_index_]),
        abstract_(network_.abstractions.front().automaton) {
    find_shared_variables(unsafe_regions);
    monitor_.abstract_location_count = abstract_.locations.size();
  }

  SimulationMonitor build_monitor() {
    require_supported_form(
        std::ranges::includes(concrete_.labels, abstract_.labels),
        fmt::format("this abstraction has a label that automaton {} does not have",
                    concrete_.name));
    monitor_.component = {concrete_.name, {}, concrete_.labels};
    error_location_ = concrete_.locations.size() * abstract_.locations.size();
    for (std::size_t p = 0; p < concrete_.locations.size(); ++p) {
      for (std::size_t q = 0; q < abstract_.locations.size(); ++q) add_location(p, q);
    }
    Location& error_location = monitor_.component.locations.emplace_back();
    error_location.name = "unmatched";
    error_location.is_urgent = true;
    monitor_.violations.push_back({{{0, error_location_}}, {}});
    return std::move(monitor_);
  }

 private:
  void find_shared_variables(std::span<const UnsafeRegion> unsafe_regions) {
    std::set<int> observed;
    for (const UnsafeRegion& region : unsafe_regions) {
      collect_variables(region.constraints, variable_count_, observed);
      for (const auto& [component, location] : region.locations) {
        if (component == replaced_index_) unsafe_locations_.insert(location);
      }
    }
    for (const Abstraction& later : std::span(network_.abstractions).subspan(1))
      observed.merge(later.automaton.get_referenced_variables(variable_count_));
    std::set<int> external_flow_variables;
    for (const Component& other : network_.components) {
      if (&other == &concrete_) continue;
      observed.merge(other.get_referenced_variables(variable_count_));
      external_flow_variables.merge(other.get_flow_variables(variable_count_));
      external_labels_.insert(other.labels.begin(), other.labels.end());
    }
    for (const auto& [writer, other] :
         {std::pair(&concrete_, &abstract_), {&abstract_, &concrete_}}) {
      const std::set<int> referenced = other->get_referenced_variables(variable_count_);
      std::set<int> written = writer->get_flow_variables(variable_count_);
      written.merge(writer->get_reset_variables(variable_count_));
      for (const int variable : written) {
        if (observed.contains(variable) || referenced.contains(variable))
          shared_variables_.insert(variable);
      }
    }
    std::ranges::set_difference(
        shared_variables_, external_flow_variables,
        std::inserter(shared_flow_variables_, shared_flow_variables_.end()));
  }

  /// Returns the equations of `update` for the local variables of the abstraction, which must be
  /// deterministic.
  std::vector<Equation> get_local_equations(const UpdateRelation& update) const {
    std::vector<Equation> equations;
    for (const int variable : update.get_updated_variables(variable_count_)) {
      if (shared_variables_.contains(variable)) continue;
      const auto equation = std::ranges::find(update.equations, variable, &Equation::variable);
      require_supported_form(
          equation != update.equations.end() && !equation->value.has_ranges(),
          fmt::format("the local variable {} of this abstraction must be defined by "
                      "equations without intervals",
                      variable_names_[variable]));
      equations.push_back(*equation);
    }
    return equations;
  }

  /// Returns `concrete`, extended by the equations of `abstract` for the abstraction's local
  /// variables.
  UpdateRelation merge_updates(UpdateRelation concrete, const UpdateRelation& abstract) const {
    std::ranges::copy(get_local_equations(abstract), std::back_inserter(concrete.equations));
    return concrete;
  }

  /// Converts an equation of the abstraction to a constraint over x and x' that holds for exactly
  /// the values that the equation allows.
  Constraint to_constraint(const Equation& equation) const {
    std::vector<Expression> terms{Expression::make_variable(variable_count_ + equation.variable)};
    RationalRange offset_range;
    for (const Expression& term : equation.value.get_kind() == Expression::NodeKind::Sum
                                      ? equation.value.get_operands()
                                      : std::vector{equation.value}) {
      if (term.get_kind() == Expression::NodeKind::Constant && term.get_index() < 0) {
        offset_range = offset_range + term.get_value();
      } else {
        terms.push_back(-term);
      }
    }
    return {Expression::make_sum(std::move(terms)), offset_range.lo, offset_range.hi};
  }

  /// Returns the constraints on the state under which `abstract` includes the effect of `concrete`
  /// on `variables`. `default_values` has the right-hand side of each variable without an equation.
  Conjunction compute_inclusion_condition(const UpdateRelation& abstract,
                                          const UpdateRelation& concrete,
                                          const std::set<int>& variables,
                                          std::vector<Expression> default_values) const {
    Conjunction condition = abstract.relation;
    const std::set<int> updated = abstract.get_updated_variables(variable_count_);
    for (const int variable : variables) {
      if (!updated.contains(variable))
        condition.push_back(to_constraint({variable, default_values[variable]}));
    }
    for (const Equation& equation : abstract.equations) {
      if (shared_variables_.contains(equation.variable))
        condition.push_back(to_constraint(equation));
    }
    std::vector<Expression> values = Expression::make_variables(variable_count_);
    std::ranges::move(merge_updates(concrete, abstract).apply_update_to(std::move(default_values)),
                      std::back_inserter(values));
    return substitute_and_simplify(require_exact_constants(condition), values);
  }

  static Conjunction require_exact_constants(Conjunction constraints) {
    require_supported_form(
        std::ranges::none_of(constraints, &Expression::has_ranges, &Constraint::value),
        "an abstraction may use an interval only as an additive term of a right-hand side");
    return constraints;
  }

  /// Substitutes `values` into `constraints`, and drops the constraints that become tautologies.
  Conjunction substitute_and_simplify(Conjunction constraints,
                                      std::span<const Expression> values) const {
    constraints = substitute_variables(std::move(constraints), values);
    std::erase_if(constraints, [&](const Constraint& constraint) {
      return is_tautology(constraint, 2 * variable_count_);
    });
    return constraints;
  }

  Conjunction require_unprimed_variables(Conjunction constraints) const {
    require_supported_form(
        std::ranges::none_of(constraints,
                             [&](const Constraint& constraint) {
                               return constraint.value.has_variables(variable_count_);
                             }),
        fmt::format("automaton {} must update its shared variables by equations or "
                    "intervals, not by constraints on primed variables",
                    concrete_.name));
    return constraints;
  }

  /// Returns the condition that must hold while the concrete component is in location `p` and the
  /// abstraction is in location `q`.
  Conjunction compute_simulation_condition(std::size_t p, std::size_t q) const {
    const Location& concrete = concrete_.locations[p];
    const Location& abstract = abstract_.locations[q];
    if (unsafe_locations_.contains(p) && concrete.name != abstract.name)
      return {{Expression(), 1, {}}};
    Conjunction condition = concrete.is_urgent
                                ? Conjunction()
                                : require_unprimed_variables(compute_inclusion_condition(
                                      abstract.flow, concrete.flow, shared_flow_variables_,
                                      std::vector(variable_count_, Expression())));
    append_constraints(condition, require_exact_constants(abstract.invariant));
    return condition;
  }

  /// Returns a superset of the states that `reset` maps into `constraints`.
  Conjunction compute_preimage(const UpdateRelation& reset, const Conjunction& constraints) const {
    Conjunction result = substitute_and_simplify(
        constraints, reset.apply_update_to(Expression::make_variables(variable_count_)));
    std::erase_if(result, [&](const Constraint& constraint) {
      return constraint.value.has_variables(variable_count_);
    });
    return result;
  }

  void add_location(std::size_t p, std::size_t q) {
    const Location& abstract = abstract_.locations[q];
    require_supported_form(
        !abstract.is_urgent && std::ranges::none_of(abstract.edges, &Edge::is_urgent),
        "the modes and jumps of an abstraction cannot be urgent");
    Location location = concrete_.locations[p];
    location.name += '.' + abstract.name;
    location.flow = merge_updates(location.flow, abstract.flow);
    location.edges.clear();
    for (const Edge& edge : concrete_.locations[p].edges) {
      add_matching_edges(edge, q, location.edges);
      // The matching edges partition the guard into sets that are not closed and so cannot be
      // urgent. An urgent self-loop stops time instead.
      if (edge.is_urgent && !external_labels_.contains(edge.label))
        location.edges.push_back(
            {0, monitor_.get_location_index(p, q), "", true, edge.guard, {}, {}});
    }
    monitor_.component.locations.push_back(std::move(location));
    for (Conjunction& negation :
         conjoin_negation(std::vector<Conjunction>(1), compute_simulation_condition(p, q)))
      monitor_.violations.push_back(
          {{{0, monitor_.get_location_index(p, q)}}, std::move(negation)});
  }

  /// Appends the monitor's edges for `edge` in abstract location `q`. The abstraction takes its
  /// first matching edge. Stuttering comes first if no other component observes the label.
  void add_matching_edges(const Edge& edge, std::size_t q, std::vector<Edge>& edges) const {
    const bool is_silent =
        !external_labels_.contains(edge.label) && !abstract_.labels.contains(edge.label);
    std::vector<Edge> candidates;
    if (is_silent) candidates.emplace_back().target = q;
    std::ranges::copy_if(
        abstract_.locations[q].edges, std::back_inserter(candidates),
        [&](const Edge& candidate) { return candidate.label == (is_silent ? "" : edge.label); });
    std::vector<Conjunction> unmatched_guards(1, edge.guard);
    const auto add_edges = [&](std::size_t target, const Conjunction& condition,
                               const UpdateRelation& reset) {
      for (const Conjunction& guard : unmatched_guards) {
        edges.push_back({0, target, edge.label, false, guard, reset, edge.aggregation});
        append_constraints(edges.back().guard, condition);
      }
    };
    for (const Edge& candidate : candidates) {
      const UpdateRelation reset = merge_updates(edge.reset, candidate.reset);
      Conjunction match_condition = require_unprimed_variables(
          compute_inclusion_condition(candidate.reset, edge.reset, shared_variables_,
                                      Expression::make_variables(variable_count_)));
      append_constraints(match_condition, require_exact_constants(candidate.guard));
      append_constraints(
          match_condition,
          compute_preimage(reset, compute_simulation_condition(edge.target, candidate.target)));
      add_edges(monitor_.get_location_index(edge.target, candidate.target), match_condition, reset);
      unmatched_guards = conjoin_negation(unmatched_guards, match_condition);
    }
    // A synchronizing component may update variables of the target's invariant, so that invariant
    // can exclude only an unsynchronized jump.
    add_edges(error_location_,
              external_labels_.contains(edge.label)
                  ? Conjunction()
                  : compute_preimage(edge.reset, concrete_.locations[edge.target].invariant),
              edge.reset);
  }

  std::span<const std::string> variable_names_;
  const Network& network_;
  int variable_count_;
  std::size_t replaced_index_;
  const Component& concrete_;
  const Component& abstract_;
  std::set<int> shared_variables_;       ///< Updated by either automaton, and read by another.
  std::set<int> shared_flow_variables_;  ///< Those to which no other component gives a derivative.
  std::set<std::string> external_labels_;
  std::set<std::size_t> unsafe_locations_;  ///< Named by the unsafe set.
  std::size_t error_location_ = 0;          ///< The target of unmatched jumps.
  SimulationMonitor monitor_;
};

}  // namespace

SimulationMonitor make_simulation_monitor(const System& system,
                                          const Specification& specification) {
  REACHFLOW_EXPECTS(!system.network->abstractions.empty());
  return SimulationMonitorBuilder(system, specification.get_unsafe_regions()).build_monitor();
}

}  // namespace reachflow
