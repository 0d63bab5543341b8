#include "parser/declarations.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "parser/ambiguity_resolver.h"
#include "parser/parse.h"

namespace reachflow {

void declare_states(Scope& scope, const syntax::AutomatonBody& body, std::string_view prefix,
                    System& system) {
  for (const syntax::Lexeme& name : body.variables) {
    check_variable_count(system.declared_count + 1, name);
    scope.declare_name(name, Expression::make_variable(system.declared_count++));
    system.variables.push_back(std::string(prefix).append(name.get_text()));
  }
}

Declarations::Declarations(const syntax::Model& tree, const std::deque<Source>& parameter_sources,
                           System& system, DiagnosticNotes& notes)
    : tree_(tree), system_(system), scope_(notes) {
  // State variables are declared first, so all hidden variables have higher indices.
  declare_states(scope_, tree_, "", system_);
  members_ = collect_network_members(tree_, scope_.get_notes());
  for (NetworkMember& member : members_) {
    member.first_local_index = system_.declared_count;
    declare_states(member.scope, *member.body, member.prefix, system_);
  }
  if (system_.declared_count == 0) throw InputError(tree_.source_range, "`state var` is missing");
  for (const Source& source : parameter_sources) {
    const syntax::Bindings bindings = parse_parameters(source);
    AmbiguityResolver(tree_, scope_.get_notes()).resolve_parameters(bindings);
    override_parameters("", bindings);
  }
  declare_parameters(scope_, "", tree_.parameters);
  for (NetworkMember& member : members_) {
    member.scope.inherit_names(scope_);
    // In a chain of copies, the nearest copy that assigns a parameter determines its value.
    for (const NetworkMember* copy = &member; copy->original; copy = &members_[*copy->original])
      override_parameters(member.prefix, copy->automaton->parameters, false);
    declare_parameters(member.scope, member.prefix, member.body->parameters);
  }
  if (!parameter_overrides_.empty()) {
    const auto& [name, binding] = *parameter_overrides_.begin();
    throw InputError(binding.name, fmt::format("the model has no parameter '{}'", name));
  }
  for (const NetworkMember& member : members_) declare_qualified_states(member);
  declare_inputs();
}

void Declarations::add_time_bounds(const RunBounds& bounds) {
  if (hidden_.clock) {
    system_.hidden_ranges[*hidden_.clock - system_.declared_count].hi =
        bounds.horizon.value_or(0) + (system_.saved_start ? system_.saved_start->elapsed_time : 0);
  }
  // A `local_horizon` of at least the total horizon needs no clock, unless the initial set was
  // saved after time had been spent in a mode.
  if (!bounds.local_horizon || (!bounds.is_unbounded() && !system_.saved_start &&
                                bounds.get_horizon() <= *bounds.local_horizon))
    return;
  system_.dwell_clock = add_hidden_variable("(local time)", {}).get_index();
  system_.hidden_ranges.back().hi = *bounds.local_horizon;
}

/// Outside its automaton A, the local variable x is named `A.x`.
void Declarations::declare_qualified_states(const NetworkMember& member) {
  int index = member.first_local_index;
  for (const syntax::Lexeme& declaration : member.body->variables) {
    const std::string& name = local_names_.emplace_back(system_.variables[index]);
    reject_redeclaration(name, declaration);
    scope_.shadow_name(name, Expression::make_variable(index++));
  }
}

void Declarations::reject_redeclaration(std::string_view qualified_name,
                                        const SourceRange& source_range) const {
  if (scope_.has_name(qualified_name))
    throw InputError(source_range, fmt::format("'{}' is declared twice", qualified_name));
}

void Declarations::override_parameters(const std::string& prefix, const syntax::Bindings& bindings,
                                       bool has_priority) {
  std::set<std::string_view> assigned_names;
  for (const syntax::Binding& binding : bindings) {
    if (!assigned_names.insert(binding.name.get_text()).second)
      throw InputError(binding.name, fmt::format("'{}' is defined twice", binding.name.get_text()));
    const std::string name = prefix + std::string(binding.name.get_text());
    if (has_priority || !parameter_overrides_.contains(name))
      parameter_overrides_.insert_or_assign(name, binding);
  }
}

void Declarations::declare_parameters(Scope& scope, const std::string& prefix,
                                      const syntax::Bindings& bindings) {
  for (const syntax::Binding& declaration : bindings) {
    const std::string name = prefix + std::string(declaration.name.get_text());
    reject_redeclaration(name, declaration.name);
    const auto replacement = parameter_overrides_.extract(name);
    scope.declare_name(
        declaration.name,
        check_parameter(scope, name, (replacement ? replacement.mapped() : declaration).value));
  }
}

Expression Declarations::check_parameter(const Scope& scope, std::string_view name,
                                         const syntax::Expr& expr) {
  if (expr.kind == syntax::Expr::Kind::Range) {
    const RationalRange range = scope.check_range(expr);
    return range.is_point() ? Expression::make_constant(range) : add_hidden_variable(name, range);
  }
  Expression value = scope.check_expression(expr);
  // The node limit also prevents exponential growth through chained parameter definitions.
  const bool is_invalid = value.get_tree_size() > limits::max_nesting_depth || value.has_ranges() ||
                          value.has_subexpression([&](const Expression& node) {
                            return node.get_kind() == Expression::NodeKind::Variable &&
                                   node.get_index() < system_.declared_count;
                          });
  if (is_invalid)
    throw InputError(expr.source_range, fmt::format("parameter '{}' must be a single interval, or "
                                                    "a constant expression of at most {} nodes",
                                                    name, limits::max_nesting_depth));
  return value;
}

/// Constant inputs and the clocks of `ltv ode` and `map` become hidden variables.
void Declarations::declare_inputs() {
  const auto declare_ode_inputs = [&](const syntax::Ode& ode) {
    for (const syntax::Lexeme& name : ode.constant_inputs) {
      if (!hidden_.constants.contains(name.get_text()))
        hidden_.constants.emplace(name.get_text(), add_hidden_variable(name.get_text(), {-1, 1}));
    }
    if (ode.scheme.get_text() != "ltv" || hidden_.clock) return;
    hidden_.clock = add_hidden_variable("(t)", {}).get_index();
    if (scope_.has_name("t")) {
      scope_.get_notes().emplace_back(
          "inside parentheses in `ltv ode`, t is the local time and not the declared t, as in "
          "Flow*");
    }
  };
  std::ranges::for_each(tree_.odes, declare_ode_inputs);
  for (const syntax::Mode& mode : tree_.modes) declare_ode_inputs(*mode.ode);
  if (!system_.is_discrete()) return;
  add_hidden_variable("(clock)", RationalRange(Rational(1, 2)));
  system_.hidden_ranges.back() = {0, 1};
}

Expression Declarations::add_hidden_variable(std::string_view name,
                                             const RationalRange& initial_range) {
  system_.variables.emplace_back(name);
  system_.hidden_ranges.push_back(initial_range);
  hidden_initial_ranges_.push_back(initial_range);
  return Expression::make_variable(system_.get_dimension() - 1);
}

}  // namespace reachflow
