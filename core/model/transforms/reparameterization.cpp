#include "core/model/transforms/reparameterization.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <ranges>
#include <utility>

#include "core/model/expression_fold.h"
#include "core/model/expression_pool.h"
#include "core/model/tape.h"
#include "core/model/transforms/variable_roles.h"

namespace reachflow {
namespace {

/// Calls `visit` with each expression of the components of `network`, and of `regions`.
void for_each_model_expression(Network& network, std::vector<UnsafeRegion>& regions,
                               const std::function<void(Expression&)>& visit) {
  const auto visit_constraints = [&](Conjunction& constraints) {
    for (Constraint& constraint : constraints) visit(constraint.value);
  };
  const auto visit_update = [&](UpdateRelation& update) {
    for (Equation& equation : update.equations) visit(equation.value);
    visit_constraints(update.relation);
  };
  for (Component& component : network.components) {
    for (Location& location : component.locations) {
      visit_update(location.flow);
      visit_constraints(location.invariant);
      for (Edge& edge : location.edges) {
        visit_constraints(edge.guard);
        visit_update(edge.reset);
      }
    }
  }
  for (UnsafeRegion& region : regions) visit_constraints(region.constraints);
}

bool has_variable_dependency(const Expression& expression, int variable) {
  return expression.has_subexpression(
      [&](const Expression& node) { return node.is_variable(variable); });
}

/// True if `node` is a call or a power that depends on `variable` and on nothing else.
bool is_function_of_variable(const Expression& node, int variable) {
  const Expression::NodeKind kind = node.get_kind();
  if ((kind != Expression::NodeKind::Call && kind != Expression::NodeKind::Power) ||
      !node.is_small() || node.has_ranges() || !node.has_variables())
    return false;
  bool has_other_variable = false;
  node.for_each_variable([&](int index) { has_other_variable |= index != variable; });
  return !has_other_variable;
}

/// Rewrites expressions in which all occurrences of a variable are in equal functions of it.
class FunctionEliminator {
 public:
  explicit FunctionEliminator(int variable) : variable_(variable) {}

  /// Replaces each outermost function of the variable by the variable.
  Expression rewrite_expression(const Expression& expression) {
    return fold_expression<Expression>(expression, [&](const Expression& node, auto& rewrite) {
      if (node.is_variable(variable_) || is_function_of_variable(node, variable_)) {
        const Expression function = pool_.intern_expression(node);
        if (!function_) function_ = function;
        is_unique_ = is_unique_ && function.get_id() == function_->get_id();
        return Expression::make_variable(variable_);
      }
      if (!node.has_variables(variable_) || node.get_operands().empty()) return node;
      std::vector<Expression> operands;
      for (const Expression& operand : node.get_operands()) operands.push_back(rewrite(operand));
      return node.replace_operands(std::move(operands));
    });
  }

  /// Returns the function over variable 0, if all rewritten occurrences were in that function.
  std::optional<Expression> get_unique_function() const {
    if (!function_ || !is_unique_ || function_->is_variable(variable_)) return std::nullopt;
    return function_->substitute_variables(
        std::vector(variable_ + 1, Expression::make_variable(0)));
  }

 private:
  int variable_;
  ExpressionPool pool_;
  std::optional<Expression> function_;
  bool is_unique_ = true;
};

Interval enclose_function_range(const Expression& function, const RationalRange& range) {
  const Tape tape = compile_tape({&function, 1}, 1);
  return TapeEnclosure(tape, Box{enclose_rational(range)}).get_output(0);
}

RationalRange to_rational_range(const Interval& range) {
  return {Rational(range.get_lower()), Rational(range.get_upper())};
}

/// True if `variable` is a coordinate of the domain of `set` on which nothing else in `set`
/// depends, and `function` is defined and bounded on its range.
bool has_replaceable_coordinate(const InitialSet& set, int variable, const Expression& function) {
  if (set.image[variable].get_kind() != Expression::NodeKind::Variable) return false;
  const int coordinate = set.image[variable].get_index();
  const auto uses_coordinate = [&](const Expression& image) {
    return has_variable_dependency(image, coordinate);
  };
  const auto uses_variable = [&](const Constraint& constraint) {
    return has_variable_dependency(constraint.value, variable);
  };
  return std::ranges::count_if(set.image, uses_coordinate) == 1 &&
         std::ranges::none_of(set.constraints, uses_variable) &&
         enclose_function_range(function, set.domain[coordinate]).is_finite();
}

}  // namespace

Reparameterization::Reparameterization(const Model& model) : model_(model) {
  const System& system = model.system;
  if (system.is_relational || system.get_parameters().empty()) return;
  const std::span<const InitialSet> sets = system.automaton->get_initial_sets();
  const std::vector<VariableRole> roles = classify_variables(system, model.specification);
  Network network = *system.network;
  auto regions = std::ranges::to<std::vector>(model.specification.get_unsafe_regions());
  for (const int variable : system.get_parameters()) {
    if (roles[variable] != VariableRole::Constant) continue;
    FunctionEliminator eliminator(variable);
    Network new_network = network;
    std::vector<UnsafeRegion> new_regions = regions;
    for_each_model_expression(new_network, new_regions, [&](Expression& expression) {
      expression = eliminator.rewrite_expression(expression);
    });
    const std::optional<Expression> function = eliminator.get_unique_function();
    if (!function || !std::ranges::all_of(sets, [&](const InitialSet& set) {
          return has_replaceable_coordinate(set, variable, *function);
        }))
      continue;
    RationalRange& range = model_.system.hidden_ranges[variable - system.declared_count];
    const Interval new_range = enclose_function_range(*function, range);
    if (!new_range.is_finite()) continue;
    range = to_rational_range(new_range);
    replacements_.push_back({variable, *function});
    network = std::move(new_network);
    regions = std::move(new_regions);
  }
  if (is_identity()) return;
  network.abstractions.clear();
  std::vector<InitialSet> new_sets;
  for (const InitialSet& set : sets) new_sets.push_back(transform_initial_set(set));
  model_.set_network(std::move(network), std::move(new_sets));
  if (model.specification.has_unsafe_set()) model_.set_unsafe_regions(std::move(regions));
}

InitialSet Reparameterization::transform_initial_set(InitialSet set) const {
  for (const auto& [variable, function] : replacements_) {
    RationalRange& side = set.domain[set.image[variable].get_index()];
    side = to_rational_range(enclose_function_range(function, side));
  }
  return set;
}

}  // namespace reachflow
