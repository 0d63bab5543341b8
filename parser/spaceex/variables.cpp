#include "parser/spaceex/variables.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "parser/check_initial_block.h"
#include "parser/spaceex/composition.h"
#include "parser/spaceex/constants.h"
#include "parser/spaceex/elimination.h"

namespace reachflow::spaceex {
namespace {

class VariableResolver {
 public:
  VariableResolver(System& system, MissingDerivativeSemantics semantics, SourcePool& sources,
                   DiagnosticNotes& notes)
      : system_(system),
        is_algebraic_(semantics == MissingDerivativeSemantics::Algebraic),
        sources_(sources),
        notes_(notes),
        projector_(system.parameters, sources) {}

  void resolve_system() {
    add_frame_conditions(system_);
    resolve_flows(system_, sources_);
    classify_variables();
    if (is_algebraic_) {
      // Whether such a variable is algebraic after a jump depends on the mode of its owner.
      if (!partly_flowless_.empty())
        merge_instances(system_, {std::from_range, std::views::keys(system_.instances)},
                        partly_flowless_.begin()->second, sources_);
      project_initial_sets();
      project_assignments();
    }
    resolve_assignments(system_, sources_);
    eliminate_flowless_variables();
    havoc_variables_in_jumps();
    resolve_assignments(system_, sources_);
    havoc_missing_derivatives();
    add_constant_derivatives(system_, sources_);
  }

 private:
  using LexemeMap = std::map<std::string_view, syntax::Lexeme>;

  auto get_instances() const { return std::views::values(system_.instances); }

  void classify_variables() {
    NameSet differential;
    for (const Instance& instance : get_instances()) {
      const LexemeMap owned = get_differential_variables(instance);
      differential.insert_range(std::views::keys(owned));
      for (const Mode& mode : instance.modes)
        partly_flowless_.merge(get_missing_derivatives(mode, owned));
    }
    has_derivatives_ = !differential.empty();
    for (const Variable& variable : system_.variables) {
      if (!variable.is_constant && !differential.contains(variable.name.get_text()))
        flowless_.emplace(variable.name.get_text(), variable.name);
    }
  }

  static LexemeMap get_differential_variables(const Instance& instance) {
    LexemeMap variables;
    for (const Mode& mode : instance.modes) {
      visit_names(mode.flow, [&](const syntax::Lexeme& name, bool is_primed) {
        if (is_primed) variables.emplace(name.get_text(), name);
      });
    }
    return variables;
  }

  /// Returns the subset of `variables` whose derivative is unconstrained while time elapses in
  /// `mode`.
  static LexemeMap get_missing_derivatives(const Mode& mode, LexemeMap variables) {
    if (mode.is_urgent) return {};
    for (const std::string_view name : get_primed_names(mode.flow)) variables.erase(name);
    return variables;
  }

  /// `mode` may belong to any instance: if the result depends on it, the system has only one
  /// instance.
  LexemeMap get_algebraic_variables(const Mode& mode) const {
    if (!is_algebraic_) return {};
    LexemeMap variables = get_missing_derivatives(mode, partly_flowless_);
    variables.insert_range(flowless_);
    return variables;
  }

  void project_initial_sets() {
    std::set<std::string> projected;
    for (StateSet& set : system_.initial_sets) {
      const auto [id, mode] = *set.modes.begin();
      const NameSet constrained = get_names(set.constraints);
      for (const std::string_view name :
           std::views::keys(get_algebraic_variables(system_.instances.at(id).modes[mode]))) {
        if (!constrained.contains(name)) continue;
        if (!projector_.project_variable(set.constraints, name))
          throw InputError(set.source_range,
                           fmt::format("'{}' has no derivative in this location, so "
                                       "`initially` may constrain it only by a few "
                                       "linear constraints",
                                       name));
        projected.emplace(name);
      }
    }
    add_name_list_note(notes_, "as in SpaceEx, `initially` does not constrain",
                       std::vector(std::from_range, projected),
                       ": no derivative in the initial location");
  }

  /// Removes from assignments the constraints on variables that are algebraic in the target mode.
  void project_assignments() {
    for (Instance& instance : get_instances()) {
      for (Transition& transition : instance.transitions) {
        const LexemeMap algebraic = get_algebraic_variables(instance.modes[transition.target]);
        std::erase_if(transition.assignment, [&](const Comparison& comparison) {
          const NameSet assigned = get_primed_names(comparison);
          const auto count = std::ranges::count_if(
              assigned, [&](std::string_view name) { return algebraic.contains(name); });
          if (count > 0 && count < std::ssize(assigned))
            throw InputError(
                comparison.sides[0].source_range,
                "this constraint relates the new values of variables with and without a "
                "derivative in the target, which only `scenario = phaver` supports");
          return count > 0;
        });
      }
    }
  }

  void eliminate_flowless_variables() {
    // If no variable has a derivative, the flowless variables are the only state.
    if (!has_derivatives_) return;
    NameSet defined;
    for (const Instance& instance : get_instances()) {
      for (const Mode& mode : instance.modes) {
        for (const Comparison& comparison : mode.invariant) {
          if (std::ranges::contains(comparison.relations, syntax::Relation::Equal) &&
              comparison.sides[0].kind == Expr::Kind::Name)
            defined.insert(comparison.sides[0].source_range.get_text());
        }
      }
    }
    std::vector<Variable> pending = system_.variables;
    std::erase_if(pending, [&](const Variable& candidate) {
      return !flowless_.contains(candidate.name.get_text());
    });
    // With `y == x + u` and bounds on u, solving for y leaves the simpler formulas.
    std::ranges::stable_partition(pending, [&](const Variable& variable) {
      return defined.contains(variable.name.get_text());
    });
    // One elimination can enable another.
    while (std::erase_if(pending, [&](const Variable& candidate) {
             return try_eliminate_variable(candidate);
           }) > 0) {
    }
  }

  bool try_eliminate_variable(const Variable& variable) {
    const std::string_view name = variable.name.get_text();
    if (!is_algebraic_ && !is_memoryless(variable)) return false;
    const bool is_in_property = std::ranges::any_of(
        system_.forbidden_sets,
        [&](const StateSet& set) { return count_occurrences(set.constraints, name) > 0; });
    std::optional<System> original = is_in_property ? std::optional(system_) : std::nullopt;
    const bool is_eliminated =
        !is_algebraic_ && may_be_read_without_delay(name)
            ? eliminate_output(system_, name, projector_)
            : eliminate_variable(system_, variable.name, projector_, sources_);
    if (!is_eliminated) return false;
    // An empty unsafe set is an input error. This one is empty only under the invariants, so the
    // variable is kept and the analysis proves the emptiness.
    if (original &&
        std::ranges::all_of(system_.forbidden_sets, has_false_comparison, &StateSet::constraints)) {
      system_ = std::move(*original);
      return false;
    }
    flowless_.erase(name);
    std::erase_if(system_.variables,
                  [&](const Variable& candidate) { return candidate.name.get_text() == name; });
    return true;
  }

  /// True if no jump depends on preserving the value of `variable`: no jump assigns it, and jumps
  /// either leave it unconstrained or preserve its invariant constraints.
  bool is_memoryless(const Variable& variable) const {
    const std::string_view name = variable.name.get_text();
    NameSet changed;
    bool has_transitions = false;
    for (const Instance& instance : get_instances()) {
      has_transitions = has_transitions || !instance.transitions.empty();
      for (const Transition& transition : instance.transitions)
        changed.merge(get_primed_names(transition.assignment));
    }
    if (changed.contains(name)) return false;
    if (!variable.is_controlled || !has_transitions) return true;
    for (const Variable& other : system_.variables) {
      if (!other.is_constant && !other.is_controlled) changed.insert(other.name.get_text());
    }
    return std::ranges::all_of(get_instances(), [&](const Instance& instance) {
      const Comparisons constraints = select_constraints(instance.modes.front().invariant, name);
      return std::ranges::none_of(
                 get_names(constraints),
                 [&](std::string_view other) { return changed.contains(other); }) &&
             std::ranges::all_of(instance.modes, [&](const Mode& mode) {
               return is_structurally_equal(constraints, select_constraints(mode.invariant, name));
             });
    });
  }

  /// In an urgent mode a state variable cannot change, so a jump or the forbidden set may observe
  /// the value that it had on entry.
  bool may_be_read_without_delay(std::string_view name) const {
    bool has_urgent_mode = false;
    int read_count = 0;
    for (const Instance& instance : get_instances()) {
      has_urgent_mode = has_urgent_mode || std::ranges::any_of(instance.modes, &Mode::is_urgent);
      for (const Transition& transition : instance.transitions)
        read_count += count_occurrences(transition.guard, name) +
                      count_occurrences(transition.assignment, name);
    }
    for (const StateSet& set : system_.forbidden_sets)
      read_count += count_occurrences(set.constraints, name);
    return has_urgent_mode && read_count > 0;
  }

  /// A variable that is uncontrolled, or algebraic in the target mode, is unconstrained after a
  /// jump that does not assign it. The tautology is added to the first participant of the jump.
  void havoc_variables_in_jumps() {
    LexemeMap uncontrolled;
    for (const Variable& variable : system_.variables) {
      if (!variable.is_constant && !variable.is_controlled)
        uncontrolled.emplace(variable.name.get_text(), variable.name);
    }
    std::set<std::string> unconstrained_states;
    NameSet earlier_labels;
    for (Instance& instance : get_instances()) {
      for (Transition& transition : instance.transitions) {
        if (earlier_labels.contains(transition.label.get_text())) continue;
        LexemeMap unconstrained = get_algebraic_variables(instance.modes[transition.target]);
        unconstrained.insert_range(uncontrolled);
        for (const std::string_view name : get_primed_names(transition.assignment))
          unconstrained.erase(name);
        for (const auto& [text, name] : unconstrained) {
          transition.assignment.push_back(make_tautology(make_primed_name(name)));
          if (uncontrolled.contains(text) && !flowless_.contains(text))
            unconstrained_states.emplace(text);
        }
      }
      earlier_labels.insert_range(std::views::keys(instance.labels));
    }
    add_name_list_note(notes_, "no component controls",
                       std::vector(std::from_range, unconstrained_states),
                       ": as in SpaceEx, a jump that does not assign it may give it any value");
  }

  void havoc_missing_derivatives() {
    std::set<std::string> unconstrained;
    LexemeMap unowned = flowless_;
    for (Instance& instance : get_instances()) {
      LexemeMap owned = get_differential_variables(instance);
      owned.merge(unowned);
      for (Mode& mode : instance.modes) {
        for (const auto& [text, name] : get_missing_derivatives(mode, owned)) {
          mode.flow.push_back(make_tautology(make_primed_name(name)));
          unconstrained.emplace(text);
        }
      }
    }
    add_name_list_note(notes_, "no derivative for", std::vector(std::from_range, unconstrained),
                       " in some location: as in SpaceEx, it may change there at any rate");
  }

  System& system_;
  bool is_algebraic_;
  SourcePool& sources_;
  DiagnosticNotes& notes_;
  Projector projector_;
  LexemeMap flowless_;         ///< Not constant, and with a derivative in no mode.
  LexemeMap partly_flowless_;  ///< With a derivative in only some non-urgent modes.
  bool has_derivatives_ = false;
};

}  // namespace

void resolve_variables(System& system, MissingDerivativeSemantics semantics, SourcePool& sources,
                       DiagnosticNotes& notes) {
  VariableResolver(system, semantics, sources, notes).resolve_system();
}

}  // namespace reachflow::spaceex
