#include "core/model/run.h"

#include <algorithm>
#include <map>

#include "core/support/precondition.h"

namespace reachflow {

ParameterizedExpressions::ParameterizedExpressions(std::span<const Expression> originals,
                                                   int first_index) {
  // All occurrences of a named input share one node, and therefore one variable.
  std::map<const RationalRange*, int> variables;
  const auto parameterize_leaf = [&](const Expression& leaf) {
    if (leaf.get_kind() != Expression::NodeKind::Constant || leaf.is_number()) return leaf;
    const double minimum = enclose_rational(leaf.get_value().lo).get_upper();
    const double maximum = enclose_rational(leaf.get_value().hi).get_lower();
    if (minimum > maximum) return leaf;
    const auto [entry, inserted] = variables.try_emplace(
        &leaf.get_value(), first_index + static_cast<int>(value_ranges.size()));
    if (inserted) value_ranges.emplace_back(minimum, maximum);
    return Expression::make_variable(entry->second);
  };
  for (const Expression& expression : originals)
    expressions.push_back(expression.has_ranges() ? expression.replace_leaves(parameterize_leaf)
                                                  : expression);
}

std::vector<Expression> ParameterizedExpressions::bind_values(
    std::span<const Expression> variables, std::span<const double> values) const {
  REACHFLOW_EXPECTS(values.size() >= value_ranges.size());
  std::vector<Expression> substitution(variables.begin(), variables.end());
  for (std::size_t i = 0; i < value_ranges.size(); ++i) {
    substitution.push_back(Expression::make_constant(
        Rational(std::clamp(values[i], value_ranges[i].get_lower(), value_ranges[i].get_upper()))));
  }
  std::vector<Expression> result;
  for (const Expression& expression : expressions)
    result.push_back(expression.substitute_variables(substitution));
  return result;
}

const Jump* find_jump(const Automaton& automaton, ModeId source, int number) {
  const std::span<const Jump> jumps = automaton.get_outgoing_jumps(source);
  const auto found = std::ranges::find(jumps, number, &Jump::number);
  return found == jumps.end() ? nullptr : &*found;
}

std::vector<Expression> make_initial_state(const Automaton& automaton, const Run& run) {
  REACHFLOW_EXPECTS(run.initial_set_index < automaton.get_initial_sets().size());
  const InitialSet& set = automaton.get_initial_sets()[run.initial_set_index];
  REACHFLOW_EXPECTS(run.domain_point.size() >= set.domain.size());
  std::vector<Expression> point;
  for (std::size_t i = 0; i < set.domain.size(); ++i) {
    point.push_back(Expression::make_constant(
        std::clamp(run.domain_point[i], set.domain[i].lo, set.domain[i].hi)));
  }
  // The ranges of a saved set are errors, so the run must be valid for all their values.
  if (set.origin != InitialSet::Origin::Given) {
    std::vector<Expression> state;
    for (const Expression& expression : set.image)
      state.push_back(expression.substitute_variables(point));
    return state;
  }
  return ParameterizedExpressions(set.image, static_cast<int>(point.size()))
      .bind_values(point, run.nondeterministic_values);
}

}  // namespace reachflow
