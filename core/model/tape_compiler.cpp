// Implements compile_tape.
#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "core/model/tape.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

/// A linear combination of tape nodes that is not yet a node: the coefficient by node index.
using NodeCombination = std::map<int, RationalRange>;

RationalRange make_point_range(const Rational& value) { return RationalRange(value); }

void add_combination(NodeCombination& sum, const NodeCombination& combination) {
  for (const auto& [node, coefficient] : combination) {
    const auto [iterator, inserted] = sum.try_emplace(node, coefficient);
    if (!inserted) iterator->second = iterator->second + coefficient;
    if (iterator->second.is_equal_to(0)) sum.erase(iterator);
  }
}

NodeCombination scale_combination(NodeCombination combination, const RationalRange& factor) {
  if (factor.is_equal_to(0)) return {};
  for (auto& [node, coefficient] : combination) coefficient = coefficient * factor;
  return combination;
}

Tape::LinearCombination to_tape_terms(const NodeCombination& combination) {
  Tape::LinearCombination terms;
  for (const auto& [node, coefficient] : combination) terms.emplace_back(coefficient, node);
  return terms;
}

/// Exact products of coefficients stop at this size, which bounds the growth of nested powers.
bool is_oversized(const RationalRange& value) {
  constexpr std::size_t max_limbs = 256;
  return mpz_size(value.lo.get_num_mpz_t()) + mpz_size(value.lo.get_den_mpz_t()) +
             mpz_size(value.hi.get_num_mpz_t()) + mpz_size(value.hi.get_den_mpz_t()) >
         max_limbs;
}

class TapeCompiler {
 public:
  TapeCompiler(std::span<const Expression> outputs, int variable_count) {
    tape_.variable_count = variable_count;
    tape_.nodes.resize(variable_count + 1);
    for (const Expression& output : outputs) {
      REACHFLOW_EXPECTS(!output.has_variables(variable_count));
      // The memo table is per output, because each output lists its own restricted calls.
      subexpressions_.clear();
      count_references(output);
      tape_.restricted_calls.emplace_back();
      tape_.outputs.push_back(to_tape_terms(compile_expression(output)));
    }
    tape_.value_node_count = static_cast<int>(tape_.nodes.size());
  }

  /// Forward-mode differentiation, with one sparse gradient per node.
  void add_jacobian() {
    std::vector<Gradient> gradients(tape_.value_node_count);
    std::vector<bool> is_differentiated(tape_.value_node_count);
    for (int row = 0; row < std::ssize(tape_.outputs); ++row) {
      for (const auto& [column, combination] :
           compute_gradient(tape_.outputs[row], gradients, is_differentiated)) {
        if (!combination.empty())
          tape_.jacobian.push_back({row, column, make_tape_term(combination)});
      }
    }
  }

  Tape release_tape() { return std::move(tape_); }

 private:
  using Gradient = std::map<int, NodeCombination>;

  struct MemoEntry {
    int reference_count = 0;
    std::optional<NodeCombination> combination;
  };

  Gradient compute_gradient(const Tape::LinearCombination& terms, std::vector<Gradient>& gradients,
                            std::vector<bool>& is_differentiated) {
    Gradient sum;
    for (const Tape::Term& term : terms) {
      differentiate_node(term.node, gradients, is_differentiated);
      add_chain_rule_term(sum, make_constant(term.coefficient), gradients[term.node]);
    }
    return sum;
  }

  /// Differentiates only the nodes that an output depends on, which excludes most derivative nodes.
  void differentiate_node(int index, std::vector<Gradient>& gradients,
                          std::vector<bool>& is_differentiated) {
    if (index == tape_.get_constant_node() || is_differentiated[index]) return;
    is_differentiated[index] = true;
    const Tape::Node node = tape_.nodes[index];  // A copy, because the tape grows.
    for (const int operand : node.operands)
      differentiate_node(operand, gradients, is_differentiated);
    Gradient& gradient = gradients[index];
    switch (node.kind) {
      case Tape::NodeKind::Leaf: gradient[index] = make_constant(make_point_range(1)); break;
      case Tape::NodeKind::Sum:
        gradient = compute_gradient(node.terms, gradients, is_differentiated);
        for (auto& [variable, combination] : gradient) collapse_long_combination(combination);
        break;
      case Tape::NodeKind::Product:
        add_chain_rule_term(gradient, make_single_term(node.operands[1]),
                            gradients[node.operands[0]]);
        add_chain_rule_term(gradient, make_single_term(node.operands[0]),
                            gradients[node.operands[1]]);
        break;
      case Tape::NodeKind::Call:
        add_chain_rule_term(gradient,
                            {{node.derivative_node, make_point_range(node.derivative_scale)}},
                            gradients[node.operands[0]]);
        break;
    }
  }

  void add_chain_rule_term(Gradient& sum, const NodeCombination& factor, const Gradient& gradient) {
    for (const auto& [variable, combination] : gradient)
      add_combination(sum[variable], compile_product(factor, combination));
  }

  NodeCombination make_constant(const RationalRange& value) const {
    return value.is_equal_to(0) ? NodeCombination()
                                : NodeCombination{{tape_.get_constant_node(), value}};
  }
  static NodeCombination make_single_term(int node) { return {{node, make_point_range(1)}}; }
  bool is_constant(const NodeCombination& combination) const {
    return combination.empty() ||
           (combination.size() == 1 && combination.contains(tape_.get_constant_node()));
  }

  /// Pairwise summation: a running sum of fractions with distinct denominators takes quadratic
  /// time.
  NodeCombination sum_terms(std::span<const Expression> terms) {
    if (terms.size() <= 1)
      return terms.empty() ? NodeCombination() : compile_expression(terms.front());
    NodeCombination sum = sum_terms(terms.first(terms.size() / 2));
    add_combination(sum, sum_terms(terms.subspan(terms.size() / 2)));
    return sum;
  }

  void count_references(const Expression& expression) {
    if (expression.is_small() || ++subexpressions_[expression.get_id()].reference_count > 1) return;
    for (const Expression& operand : expression.get_operands()) count_references(operand);
  }

  /// `compile_operation`, memoized for shared subexpressions.
  NodeCombination compile_expression(const Expression& expression) {
    if (expression.is_small()) return compile_operation(expression);
    MemoEntry& entry = subexpressions_.at(expression.get_id());
    if (entry.combination) return *entry.combination;
    NodeCombination combination = compile_operation(expression);
    if (entry.reference_count == 1) return combination;
    // A copy of a range coefficient is an independent input, but a node has one value. So reusing
    // a node that depends on independent ranges would lose the runs in which they differ.
    const bool is_affine =
        combination.empty() || combination.rbegin()->first <= tape_.get_constant_node();
    if (!is_affine && expression.has_independent_ranges()) return combination;
    if (!is_affine) collapse_long_combination(combination);
    return entry.combination.emplace(std::move(combination));
  }

  /// Replaces a long `combination` by one node. Copying it to each of its uses could make the tape
  /// quadratic in the DAG.
  void collapse_long_combination(NodeCombination& combination) {
    constexpr std::size_t max_copied_terms = 32;
    if (combination.size() > max_copied_terms)
      combination = make_single_term(make_tape_node(combination));
  }

  NodeCombination compile_operation(const Expression& expression) {
    const std::vector<Expression>& operands = expression.get_operands();
    switch (expression.get_kind()) {
      case Expression::NodeKind::Constant: return make_constant(expression.get_value());
      case Expression::NodeKind::Variable: return make_single_term(expression.get_index());
      case Expression::NodeKind::Sum: return sum_terms(operands);
      case Expression::NodeKind::Product: {
        NodeCombination left = compile_expression(operands[0]);
        NodeCombination right = compile_expression(operands[1]);
        // A literal factor of any size keeps an affine combination affine. The size of the result
        // is then at most that of the literals in the expression.
        if (operands[0].is_number())
          return scale_combination(std::move(right), operands[0].get_value());
        if (operands[1].is_number())
          return scale_combination(std::move(left), operands[1].get_value());
        return compile_product(left, right);
      }
      case Expression::NodeKind::Power:
        return compile_power(compile_expression(operands[0]), expression.get_value().lo,
                             expression);
      case Expression::NodeKind::Call:
        return compile_call(expression.get_function(), compile_expression(operands[0]), expression);
    }
    std::unreachable();
  }

  NodeCombination compile_product(const NodeCombination& a, const NodeCombination& b) {
    if (a.empty() || b.empty()) return {};
    if (is_constant(b) && !is_constant(a)) return compile_product(b, a);
    // An input is not distributed over a sum, which would turn it into several independent inputs.
    if (is_constant(a) && a.begin()->second.is_point() && !is_oversized(a.begin()->second))
      return scale_combination(b, a.begin()->second);
    const Tape::Term x = make_tape_term(a);
    const Tape::Term y = make_tape_term(b);
    const int node = x.node == tape_.get_constant_node() ? y.node : intern_product(x.node, y.node);
    return {{node, x.coefficient * y.coefficient}};
  }

  NodeCombination compile_power(const NodeCombination& base, const Rational& exponent,
                                const Expression& source) {
    if (exponent.get_den() == 2) {
      const NodeCombination root = compile_call(ElementaryFunction::Sqrt, base, source);
      return compile_power(root, Rational(exponent.get_num()), source);
    }
    if (exponent.get_den() != 1) {
      const NodeCombination logarithm = compile_call(ElementaryFunction::Log, base, source);
      return compile_call(ElementaryFunction::Exp,
                          compile_product(make_constant(make_point_range(exponent)), logarithm),
                          source);
    }
    if (exponent < 0)
      return compile_call(ElementaryFunction::Reciprocal, compile_power(base, -exponent, source),
                          source);
    if (exponent == 0) return make_constant(make_point_range(1));
    if (exponent == 1 || base.empty()) return base;
    // One node for the base, so that an input in it has the same value in every factor.
    const bool is_monomial = base.size() == 1 && base.begin()->second.is_point();
    const NodeCombination factor = is_monomial ? base : make_single_term(make_tape_node(base));
    const NodeCombination half = compile_power(factor, Rational(exponent.get_num() / 2), source);
    const NodeCombination even = compile_product(half, half);
    return exponent.get_num() % 2 == 0 ? even : compile_product(even, factor);
  }

  NodeCombination compile_call(ElementaryFunction function, const NodeCombination& argument,
                               const Expression& source) {
    if (is_constant(argument)) {
      const Interval x = argument.empty() ? Interval() : enclose_rational(argument.begin()->second);
      if (const std::optional<Interval> y = enclose_function(function, x); y && y->is_finite()) {
        return make_constant({y->get_lower(), y->get_upper()});
      }
    }
    const int node = intern_call(function, make_tape_node(argument), source);
    if (get_function_definition(function).domain.is_restricted())
      tape_.restricted_calls.back().push_back(node);
    return make_single_term(node);
  }

  Tape::Term make_tape_term(const NodeCombination& combination) {
    if (combination.size() == 1 && !is_oversized(combination.begin()->second)) {
      return {combination.begin()->second, combination.begin()->first};
    }
    return {make_point_range(1), make_tape_node(combination)};
  }

  int make_tape_node(const NodeCombination& combination) {
    if (combination.size() == 1 && combination.begin()->second.is_equal_to(1))
      return combination.begin()->first;
    Tape::Node node{.kind = Tape::NodeKind::Sum, .terms = to_tape_terms(combination)};
    std::vector<std::pair<int, Rational>> key;
    for (const auto& [index, coefficient] : combination) {
      // Sums with inputs are different functions of time even if structurally equal, so are not
      // shared.
      if (!coefficient.is_point()) return append_node(std::move(node));
      key.emplace_back(index, coefficient.lo);
    }
    const auto [iterator, inserted] = sums_.try_emplace(std::move(key), get_next_index());
    if (inserted) append_node(std::move(node));
    return iterator->second;
  }

  int intern_product(int a, int b) {
    if (b == tape_.get_constant_node()) return a;
    const auto [iterator, inserted] = products_.try_emplace(std::minmax(a, b), get_next_index());
    if (inserted) {
      append_node({.kind = Tape::NodeKind::Product, .operands = {std::min(a, b), std::max(a, b)}});
    }
    return iterator->second;
  }

  int intern_call(ElementaryFunction function, int argument, const Expression& source) {
    const std::pair key(function, argument);
    if (const auto found = calls_.find(key); found != calls_.end()) return found->second;
    const FunctionDefinition& definition = get_function_definition(function);
    // The antiderivative precedes the call, which reuses its series, and adds the call itself.
    if (definition.antiderivative && !calls_.contains({*definition.antiderivative, argument})) {
      intern_call(*definition.antiderivative, argument, source);
      return calls_.at(key);
    }
    // The derivative precedes the call unless it depends on it, so that the reverse pass over the
    // tape propagates the truncation tolerance of the call to the operands of its derivative.
    const DerivativeRule& rule = definition.derivative;
    const bool is_value_operand = rule.operand == DerivativeRule::Operand::Value;
    if (!is_value_operand && !definition.is_sinusoid) intern_derivative(rule, argument, source);
    const int index = append_node({.kind = Tape::NodeKind::Call,
                                   .operands = {argument},
                                   .function = function,
                                   .derivative_scale = rule.scale,
                                   .source = source});
    calls_.emplace(key, index);
    const int derivative = intern_derivative(rule, is_value_operand ? index : argument, source);
    tape_.nodes[index].derivative_node = derivative;
    return index;
  }

  /// Returns the node of `rule`, without its scale, where node `t` is the operand of the rule.
  int intern_derivative(const DerivativeRule& rule, int t, const Expression& source) {
    const auto [constant, linear, quadratic] = rule.polynomial;
    NodeCombination polynomial = make_constant(make_point_range(constant));
    if (linear != 0) add_combination(polynomial, {{t, make_point_range(linear)}});
    if (quadratic != 0)
      add_combination(polynomial, {{intern_product(t, t), make_point_range(quadratic)}});
    int node = make_tape_node(polynomial);
    for (const std::optional<ElementaryFunction>& function : rule.outer_functions) {
      if (function) node = intern_call(*function, node, source);
    }
    return node;
  }

  int get_next_index() const { return static_cast<int>(tape_.nodes.size()); }
  int append_node(Tape::Node node) {
    tape_.nodes.push_back(std::move(node));
    return get_next_index() - 1;
  }

  Tape tape_;
  /// By id: the subexpressions of the current output that are not small.
  std::map<const void*, MemoEntry> subexpressions_;
  std::map<std::vector<std::pair<int, Rational>>, int> sums_;
  std::map<std::pair<int, int>, int> products_;
  std::map<std::pair<ElementaryFunction, int>, int> calls_;
};

}  // namespace

Tape compile_tape(std::span<const Expression> outputs, int variable_count) {
  TapeCompiler compiler(outputs, variable_count);
  compiler.add_jacobian();
  return compiler.release_tape();
}

}  // namespace reachflow
