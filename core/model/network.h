// A hybrid system as the model text declares it: a parallel composition of automata over one list
// of variables.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/model/automaton.h"

namespace reachflow {

/// Defines the derivative of `variable`, or its value after a jump.
struct Equation {
  int variable = 0;
  Expression value;
};

/// The flow of a location, or the reset of an edge.
struct UpdateRelation {
  std::vector<Equation> equations;
  /// Constraints over x and x', indexed as in `Mode`. A variable that is primed here and has no
  /// equation is constrained by `relation` alone.
  Conjunction relation;

  /// Returns the variables that have an equation or occur primed in `relation`.
  std::set<int> get_updated_variables(int variable_count) const;
  /// Returns `equations` and `relation` as one conjunction over x and x'.
  Conjunction to_constraints(int variable_count) const;
  /// Returns `values`, which has one expression per variable, with those of the updated variables
  /// replaced.
  std::vector<Expression> apply_update_to(std::vector<Expression> values) const;
};

struct Edge {
  int number = 0;  ///< Its 1-based index in its component.
  std::size_t target = 0;
  std::string label;  ///< Empty if the edge does not synchronize.
  bool is_urgent = false;
  Conjunction guard;
  UpdateRelation reset;
  AggregationSettings aggregation;
};

/// A mode of one component.
struct Location {
  std::string name;
  UpdateRelation flow;
  Conjunction invariant;
  bool is_urgent = false;
  /// Selects its settings in `SolverSettings`. Absent if it has none of its own.
  std::optional<std::size_t> accuracy_index;
  std::vector<Edge> edges;
};

struct Component {
  std::string name;  ///< Empty for the only automaton of a plain model.
  std::vector<Location> locations;
  /// The synchronization alphabet: another component can take an edge with one of these labels only
  /// together with this component.
  std::set<std::string> labels;

  /// Returns the name of `location`, prefixed with the component's name if it has one.
  std::string get_qualified_name(const Location& location) const {
    return name.empty() ? location.name : name + '.' + location.name;
  }
  /// Returns the variables that the flow of any location updates.
  std::set<int> get_flow_variables(int variable_count) const;
  /// Returns the variables that the reset of any edge updates.
  std::set<int> get_reset_variables(int variable_count) const;
  /// Returns the variables that the component reads or updates.
  std::set<int> get_referenced_variables(int variable_count) const;
  void for_each_edge(const std::function<void(const Edge&)>& visit) const;
};

/// An automaton that is claimed to simulate the component `replaced_component`.
struct Abstraction {
  Component automaton;
  std::size_t initial_location = 0;
  std::size_t replaced_component = 0;
  std::vector<std::size_t> assumed_components;  ///< The claim may rely on these.
};

/// A mode of a network is a vector of locations, one per component. Its id is that vector read as a
/// mixed-radix number, so ids do not depend on the order of exploration.
struct Network {
  using LocationVector = std::vector<std::size_t>;

  int variable_count = 0;
  std::vector<Component> components;
  std::vector<Abstraction> abstractions;

  /// Returns true if the number of modes is below 2^63, so that each has an id.
  bool has_representable_mode_ids() const;
  std::vector<std::size_t> get_location_counts() const;
  ModeId get_mode_id(const LocationVector& locations) const;
  LocationVector get_locations(ModeId id) const;
  /// Returns a name such as `valve.open.pump.off`, which omits the components with a single
  /// location.
  std::string get_mode_name(ModeId id) const;
  std::optional<ModeId> find_mode(std::string_view name) const;
  /// Returns the `accuracy_index` of the first location of mode `id` that has one.
  std::optional<std::size_t> find_accuracy_index(ModeId id) const;

  /// Returns true if a location of any component satisfies `predicate`.
  bool has_location(const std::function<bool(const Location&)>& predicate) const;
  bool has_relations() const;
  /// Returns true for a linear hybrid automaton: constant bounds on all derivatives, and affine
  /// constraints and resets.
  bool is_linear() const;
};

/// Returns the location vector of mode `id`, where component c has `location_counts[c]` locations.
Network::LocationVector decode_mode_id(ModeId id, std::span<const std::size_t> location_counts);

/// Returns the product of `network`, which constructs each mode on first use.
std::shared_ptr<const Automaton> make_product_automaton(std::shared_ptr<const Network> network,
                                                        std::vector<InitialSet> initial_sets);

}  // namespace reachflow
