#include "parser/spaceex/elimination.h"

#include <algorithm>
#include <ranges>

#include "parser/parse.h"
#include "parser/spaceex/composition.h"
#include "parser/spaceex/state_sets.h"

namespace reachflow::spaceex {
namespace {

bool has_interval(const Expr& expr) {
  return expr.kind == Expr::Kind::Range || std::ranges::any_of(expr.operands, has_interval);
}

/// Eliminates a variable that only one instance references.
class VariableEliminator {
 public:
  VariableEliminator(const syntax::Lexeme& name, Projector& projector, SourcePool& sources)
      : name_(name), projector_(projector), sources_(sources) {}

  bool eliminate_system_variable(System& system, InstanceId id) {
    Instance& instance = system.instances.at(id);
    std::vector<Comparisons> constraints;  // On the variable, by mode.
    for (Mode& mode : instance.modes) {
      constraints.push_back(select_constraints(mode.invariant, name_.get_text()));
      const std::optional<VariableSolution> solution =
          projector_.project_variable(mode.invariant, name_.get_text());
      if (!solution || !rewrite_update(mode.flow, *solution, &mode.inputs)) return false;
    }
    for (Transition& transition : instance.transitions) {
      if (!is_referenced_in(transition.guard) && !is_referenced_in(transition.assignment)) continue;
      transition.guard.insert_range(transition.guard.begin(), constraints[transition.source]);
      const std::optional<VariableSolution> solution =
          projector_.project_variable(transition.guard, name_.get_text());
      if (!solution || !rewrite_update(transition.assignment, *solution, nullptr)) return false;
    }
    const auto has_variable = [&](const StateSet& set) {
      return is_referenced_in(set.constraints);
    };
    enumerate_modes(system.forbidden_sets, system, id, has_variable);
    for (std::vector<StateSet>* const sets : {&system.initial_sets, &system.forbidden_sets}) {
      for (StateSet& set : *sets) {
        if (!has_variable(set)) continue;
        set.constraints.insert_range(set.constraints.begin(), constraints[set.modes.at(id)]);
        if (!projector_.project_variable(set.constraints, name_.get_text())) return false;
      }
    }
    return true;
  }

 private:
  bool is_referenced_in(const Comparisons& formula) const {
    return count_occurrences(formula, name_.get_text()) > 0;
  }

  /// Eliminates the variable from `update`: a flow, or an assignment if `inputs` is null.
  bool rewrite_update(Comparisons& update, const VariableSolution& solution,
                      std::vector<syntax::Lexeme>* inputs) {
    const int read_count = count_occurrences(update, name_.get_text());
    if (read_count == 0) return true;
    if (solution.definition) {
      projector_.substitute_variable(name_.get_text(), *solution.definition, update);
      return true;
    }
    const auto is_closed = [](const std::vector<SymbolicBound>& bounds) {
      return bounds.size() == 1 && !bounds.front().is_strict;
    };
    const Comparisons readers = select_constraints(update, name_.get_text());
    // Occurrences of an interval literal are independent, so multiple occurrences need a named
    // input.
    if (is_closed(solution.lower_bounds) && is_closed(solution.upper_bounds) &&
        std::ranges::all_of(readers, is_explicit_equation) &&
        (read_count == 1 || inputs != nullptr)) {
      projector_.substitute_variable(name_.get_text(),
                                     make_nondeterministic_value(solution, read_count > 1), update);
      if (read_count > 1) inputs->push_back(name_);
      return true;
    }
    const auto has_nondeterminism = [&](const Comparison& reader) {
      return std::ranges::any_of(reader.sides, has_interval) ||
             (inputs != nullptr && std::ranges::any_of(*inputs, [&](const syntax::Lexeme& input) {
                return count_occurrences(reader, input.get_text()) > 0;
              }));
    };
    return std::ranges::none_of(readers, has_nondeterminism) && project_update(update, solution);
  }

  /// Returns an expression whose range is the interval between the two bounds of `solution`.
  Expr make_nondeterministic_value(const VariableSolution& solution, bool is_named) {
    const Expr& lower = solution.lower_bounds.front().value;
    const Expr& upper = solution.upper_bounds.front().value;
    const std::optional<Rational> a = evaluate_literal(lower);
    const std::optional<Rational> b = evaluate_literal(upper);
    const std::string_view pattern = is_named             ? "((a + b)/2 + (b - a)/2*input)"
                                     : a && b && *a <= *b ? "[a, b]"
                                                          : "((a + b)/2 + (b - a)/2*[-1, 1])";
    Expr value = parse_expression(sources_.add_source(pattern, name_));
    Substitution().replace_names({{"a", lower}, {"b", upper}, {"input", make_name(name_)}}, value);
    return value;
  }

  /// Converts `update` to a relation between the primed variables and the state.
  bool project_update(Comparisons& update, const VariableSolution& solution) {
    using enum syntax::Relation;
    std::map<std::string_view, syntax::Lexeme> updated;
    visit_names(update, [&](const syntax::Lexeme& name, bool is_primed) {
      if (is_primed) updated.emplace(name.get_text(), name);
    });
    for (const auto& [value, is_strict] : solution.lower_bounds)
      update.push_back({{make_name(name_), value}, {is_strict ? Greater : GreaterEqual}});
    for (const auto& [value, is_strict] : solution.upper_bounds)
      update.push_back({{make_name(name_), value}, {is_strict ? Less : LessEqual}});
    if (!projector_.project_variable(update, name_.get_text())) return false;
    // These compare two bounds of `solution`, as the invariant or the guard already does.
    std::erase_if(update, [](const Comparison& part) { return get_primed_names(part).empty(); });
    for (const std::string_view name : get_primed_names(update)) updated.erase(name);
    for (const syntax::Lexeme& name : std::views::values(updated))
      update.push_back(make_tautology(make_primed_name(name)));
    return true;
  }

  syntax::Lexeme name_;
  Projector& projector_;
  SourcePool& sources_;
};

/// If all invariants of `instance` define `name` by the same expression, removes those equations
/// and returns it.
std::optional<Expr> extract_common_definition(Instance& instance, std::string_view name,
                                              const Projector& projector) {
  std::optional<Expr> common;
  for (const Mode& mode : instance.modes) {
    Comparisons constraints = select_constraints(mode.invariant, name);
    std::optional<Expr> definition = projector.extract_definition(constraints, name);
    if (!definition || (common && !is_structurally_equal(*common, *definition)))
      return std::nullopt;
    common = std::move(definition);
  }
  for (Mode& mode : instance.modes) projector.extract_definition(mode.invariant, name);
  return common;
}

}  // namespace

bool eliminate_output(System& system, std::string_view name, Projector& projector) {
  for (Instance& owner : std::views::values(system.instances)) {
    const std::optional<Expr> definition = extract_common_definition(owner, name, projector);
    if (!definition) continue;
    const auto substitute_definition = [&](Comparisons& formula) {
      projector.substitute_variable(name, *definition, formula);
    };
    for (Instance& instance : std::views::values(system.instances))
      visit_formulas(instance, substitute_definition);
    for (StateSet& set : system.initial_sets) substitute_definition(set.constraints);
    for (StateSet& set : system.forbidden_sets) substitute_definition(set.constraints);
    return true;
  }
  return false;
}

bool eliminate_variable(System& system, const syntax::Lexeme& name, Projector& projector,
                        SourcePool& sources) {
  if (eliminate_output(system, name.get_text(), projector)) return true;
  std::set<InstanceId> referencing_instances;
  for (const auto& [id, instance] : system.instances) {
    visit_formulas(instance, [&](const Comparisons& formula) {
      if (count_occurrences(formula, name.get_text()) > 0) referencing_instances.insert(id);
    });
  }
  if (referencing_instances.empty()) referencing_instances.insert(system.instances.begin()->first);
  System candidate = system;
  if (!try_merge_instances(candidate, referencing_instances, sources) ||
      !VariableEliminator(name, projector, sources)
           .eliminate_system_variable(candidate, *referencing_instances.begin()))
    return false;
  system = std::move(candidate);
  return true;
}

}  // namespace reachflow::spaceex
