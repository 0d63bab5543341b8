#include "parser/check_initial_block.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/sets/bounding_box.h"
#include "parser/check_saved_start.h"

namespace reachflow {
namespace {

using syntax::Expr;

/// The bounds that the single-variable constraints of an initial set impose on one variable.
struct VariableBounds {
  std::optional<Rational> lower;
  std::optional<Rational> upper;
  bool is_constrained = false;

  void add_constraint(const Constraint& constraint) {
    if (constraint.lower && (!lower || *lower < *constraint.lower)) lower = constraint.lower;
    if (constraint.upper && (!upper || *upper > *constraint.upper)) upper = constraint.upper;
  }
  Interval get_enclosure() const {
    return {lower ? enclose_rational(*lower).get_lower() : -infinity,
            upper ? enclose_rational(*upper).get_upper() : infinity};
  }
};

class InitialSetChecker {
 public:
  InitialSetChecker(const Scope& scope, const System& system, const Specification& specification,
                    const Network& network, std::span<const RationalRange> hidden_initial_ranges)
      : scope_(scope),
        system_(system),
        specification_(specification),
        network_(network),
        hidden_initial_ranges_(hidden_initial_ranges) {}

  InitialSet check_condition(const InitialCondition& condition) {
    if (condition.taylor_model == nullptr) return check_constrained_box(condition);
    const std::vector<BinaryComparison> relations =
        collect_taylor_model_comparisons(*condition.taylor_model);
    reject_duplicate_definitions(relations);
    return check_taylor_model(*condition.taylor_model->model_variables, relations,
                              condition.origin);
  }

  void add_default_value_notes() const {
    add_name_list_note(scope_.get_notes(), "no initial range for",
                       std::vector(defaulted_names_.begin(), defaulted_names_.end()),
                       ": the default is 0");
    add_name_list_note(scope_.get_notes(),
                       "the saved set was not computed for the current range of",
                       std::vector(independent_parameters_.begin(), independent_parameters_.end()),
                       ": the states are treated as independent of it");
  }

 private:
  static std::vector<BinaryComparison> collect_taylor_model_comparisons(
      const syntax::SetEntry& set) {
    std::vector<BinaryComparison> relations;
    for (const syntax::Comparison& comparison : set.comparisons) {
      // A segment of a hybrid .flow file ends in `false` if no invariant has contracted its
      // flowpipe.
      if (comparison.sides.empty()) continue;
      const syntax::Relation kind = comparison.relations.front();
      if (comparison.sides.size() != 2 || comparison.sides[0].kind != Expr::Kind::Name ||
          (kind != syntax::Relation::In && kind != syntax::Relation::Equal)) {
        throw InputError(comparison.sides[0].source_range,
                         "a Taylor model allows only `x = ...` and `a in [lo, hi]`");
      }
      relations.push_back({comparison.sides[0], kind, comparison.sides[1]});
    }
    return relations;
  }

  void add_hidden_variables(InitialSet& set) const {
    for (const RationalRange& range : hidden_initial_ranges_) {
      set.image.push_back(Expression::make_variable(static_cast<int>(set.domain.size())));
      set.domain.push_back(range);
    }
  }

  InitialSet check_taylor_model(const std::vector<syntax::Lexeme>& names,
                                const std::vector<BinaryComparison>& relations,
                                InitialSet::Origin origin) {
    InitialSet set;
    set.origin = origin;
    std::map<std::string_view, std::size_t> index_map;
    for (const syntax::Lexeme& name : names) {
      if (!index_map.emplace(name.get_text(), index_map.size()).second) {
        throw InputError(name, fmt::format("'{}' is declared twice", name.get_text()));
      }
    }
    index_map.emplace("local_t", index_map.size());
    set.domain.resize(index_map.size());
    const std::size_t first_hidden = set.domain.size();
    set.image.resize(system_.declared_count);
    add_hidden_variables(set);

    // On the right-hand sides, state variables are out of scope and parameters are domain
    // coordinates.
    Scope inner_scope = scope_;
    for (int i = 0; i < system_.get_dimension(); ++i) {
      if (i < system_.declared_count) {
        inner_scope.remove_name(system_.variables[i]);
      } else if (inner_scope.has_name(system_.variables[i])) {
        inner_scope.shadow_name(
            system_.variables[i],
            Expression::make_variable(static_cast<int>(first_hidden) + i - system_.declared_count));
      }
    }
    for (const auto& [name, index] : index_map)
      inner_scope.shadow_name(name, Expression::make_variable(static_cast<int>(index)));

    std::set<std::string_view> missing(system_.variables.begin(),
                                       system_.variables.begin() + system_.declared_count);
    std::set<std::string_view> unbounded;
    for (const syntax::Lexeme& name : names) unbounded.insert(name.get_text());
    const bool is_saved = origin != InitialSet::Origin::Given;
    const std::set<std::string_view> states = missing;
    SavedHiddenValues hidden;
    for (const auto& [left, kind, right] : relations) {
      const std::string_view name = left.source_range.get_text();
      const auto iterator = index_map.find(name);
      if (kind == syntax::Relation::In && iterator != index_map.end()) {
        set.domain[iterator->second] = scope_.check_range(right);
        unbounded.erase(name);
      } else if (is_saved && !states.contains(name) && kind == syntax::Relation::In) {
        hidden.ranges.emplace(name, scope_.check_range(right));
        hidden.names.push_back(left.source_range);
      } else if (is_saved && !states.contains(name)) {
        hidden.values.emplace(name, inner_scope.check_expression(right));
        hidden.names.push_back(left.source_range);
      } else {
        set.image[scope_.get_state_index(left.source_range, system_.declared_count)] =
            inner_scope.check_expression(right);
        if (missing.erase(name) == 0)
          throw InputError(left.source_range, fmt::format("'{}' is defined twice", name));
      }
    }
    if (is_saved) independent_parameters_.insert_range(hidden.apply_to_initial_set(system_, set));
    for (const auto* group : {&missing, &unbounded}) {
      for (const std::string_view name : *group) defaulted_names_.emplace(name);
    }
    return set;
  }

  InitialSet check_constrained_box(const InitialCondition& condition) {
    InitialSet set;
    std::vector<VariableBounds> bounds(system_.get_dimension());
    for (const Constraint& constraint : condition.constraints) {
      constraint.value.for_each_variable(
          [&](int variable) { bounds[variable].is_constrained = true; });
      const bool is_variable_bound = constraint.value.get_kind() == Expression::NodeKind::Variable;
      if (is_variable_bound) bounds[constraint.value.get_index()].add_constraint(constraint);
      if (!is_variable_bound || constraint.is_strict) set.constraints.push_back(constraint);
    }
    for (int i = 0; i < system_.get_dimension(); ++i) {
      if (i >= system_.declared_count) {
        const RationalRange& range = hidden_initial_ranges_[i - system_.declared_count];
        bounds[i].add_constraint({{}, range.lo, range.hi});
      } else if (!bounds[i].is_constrained) {
        bounds[i].lower = bounds[i].upper = 0;
        defaulted_names_.insert(system_.variables[i]);
      }
      set.image.push_back(Expression::make_variable(i));
    }
    set_domain(condition.source_range, bounds, set);
    return set;
  }

  /// Sets `set.domain` from `bounds`, deriving the missing bounds from `set.constraints`.
  void set_domain(const SourceRange& source_range, const std::vector<VariableBounds>& bounds,
                  InitialSet& set) const {
    Box box;
    for (const VariableBounds& bound : bounds) box.push_back(bound.get_enclosure());
    box = enclose_bounding_box(ConstraintSet(set.constraints, system_.get_dimension()),
                               std::move(box));
    for (int i = 0; i < system_.get_dimension(); ++i) {
      const std::string& name = system_.variables[i];
      const auto& [lower, upper, is_constrained] = bounds[i];
      RationalRange& range = set.domain.emplace_back();
      if (box[i].is_finite()) {
        range = {lower.value_or(box[i].get_lower()), upper.value_or(box[i].get_upper())};
        if (range.lo > range.hi)
          throw InputError(source_range, fmt::format("the initial set is empty: the lower bound "
                                                     "{:g} of '{}' exceeds its upper bound {:g}",
                                                     range.lo.get_d(), name, range.hi.get_d()));
      } else if (system_.is_hybrid() && (network_.has_relations() ||
                                         (network_.is_linear() && specification_.is_affine()))) {
        set.unbounded_variables.push_back(i);
        if (lower || upper) set.constraints.push_back({set.image[i], lower, upper});
      } else {
        throw InputError(
            source_range,
            fmt::format("the initial set does not bound '{0}'; add {0} in [lo, hi]", name));
      }
    }
  }

  const Scope& scope_;
  const System& system_;
  const Specification& specification_;
  const Network& network_;
  std::span<const RationalRange> hidden_initial_ranges_;
  std::set<std::string> defaulted_names_;
  /// Parameters that a saved set does not depend on.
  std::set<std::string> independent_parameters_;
};

}  // namespace

std::vector<InitialSet> check_initial_block(const InitialSetSyntax& initial_syntax,
                                            const System& system,
                                            const Specification& specification,
                                            const Network& network,
                                            std::span<const RationalRange> hidden_initial_ranges) {
  const std::vector<InitialCondition> conditions =
      collect_initial_conditions(initial_syntax, network);
  InitialSetChecker checker(initial_syntax.scope, system, specification, network,
                            hidden_initial_ranges);
  std::vector<InitialSet> sets;
  for (const InitialCondition& condition : conditions) {
    const ModeId mode = get_initial_mode(condition, system, network);
    sets.emplace_back(checker.check_condition(condition)).mode = mode;
  }
  checker.add_default_value_notes();
  return sets;
}

}  // namespace reachflow
