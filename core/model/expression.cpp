#include "core/model/expression.h"

#include <algorithm>
#include <limits>
#include <utility>
#include <variant>

#include "core/model/expression_fold.h"
#include "core/model/expression_pool.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

/// Powers of constants are folded only up to this size, which bounds the growth of nested powers.
constexpr std::size_t max_folded_power_bits = 16384;
/// Larger operands are not folded, because in a DAG each operation can double the size of a number.
constexpr std::size_t max_folded_operand_bits = 1 << 20;

std::size_t count_bits(const Rational& value) {
  return mpz_sizeinbase(value.get_num_mpz_t(), 2) + mpz_sizeinbase(value.get_den_mpz_t(), 2);
}

bool is_foldable(const Expression& operand) {
  return operand.is_number() && count_bits(operand.get_value().lo) <= max_folded_operand_bits;
}

/// Pairwise summation: a running sum of fractions with distinct denominators takes quadratic time.
Rational sum_numbers(std::span<const Expression> terms) {
  if (terms.size() <= 1) return terms.empty() ? Rational(0) : terms.front().get_value().lo;
  return sum_numbers(terms.first(terms.size() / 2)) + sum_numbers(terms.subspan(terms.size() / 2));
}

void combine_hash(std::size_t& hash, std::size_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15U + 1;
  hash ^= hash >> 32U;
}

void combine_hash(std::size_t& hash, const mpz_class& value) {
  combine_hash(hash, static_cast<std::size_t>(sgn(value)));
  for (const mp_limb_t limb :
       std::span(mpz_limbs_read(value.get_mpz_t()), mpz_size(value.get_mpz_t())))
    combine_hash(hash, limb);
}

/// Returns the derivative of the function of `call` at its argument.
Expression differentiate_call(const Expression& call) {
  const DerivativeRule& rule = get_function_definition(call.get_function()).derivative;
  const Expression& t =
      rule.operand == DerivativeRule::Operand::Value ? call : call.get_operands().front();
  const auto [constant, linear, quadratic] = rule.polynomial;
  std::vector<Expression> terms;
  if (constant != 0) terms.push_back(Expression::make_constant(Rational(constant)));
  if (linear != 0) terms.push_back(Expression::make_constant(Rational(linear)) * t);
  if (quadratic != 0) terms.push_back(Expression::make_constant(Rational(quadratic)) * (t * t));
  Expression result = Expression::make_sum(std::move(terms));
  for (const std::optional<ElementaryFunction>& function : rule.outer_functions) {
    if (function) result = Expression::make_call(*function, result);
  }
  return Expression::make_constant(Rational(rule.scale)) * result;
}

/// Returns the time derivative of `node`, given the time `derivatives` of its operands.
Expression apply_chain_rule(const Expression& node, std::vector<Expression> derivatives,
                            std::span<const Expression> rates) {
  const std::vector<Expression>& operands = node.get_operands();
  switch (node.get_kind()) {
    case Expression::NodeKind::Constant: return {};
    case Expression::NodeKind::Variable: return rates[node.get_index()];
    case Expression::NodeKind::Sum: return Expression::make_sum(std::move(derivatives));
    case Expression::NodeKind::Product:
      return derivatives[0] * operands[1] + operands[0] * derivatives[1];
    case Expression::NodeKind::Power:
      if (node.get_value().is_equal_to(0)) return {};
      return Expression::make_constant(node.get_value()) *
             Expression::make_power(operands[0], node.get_value().lo - 1) * derivatives[0];
    case Expression::NodeKind::Call: return differentiate_call(node) * derivatives[0];
  }
  std::unreachable();
}

/// Returns the hash-consed result of `transform_node(node, results for its operands)` at `root`.
template <class Transform>
Expression transform_expression(const Expression& root, Transform transform_node) {
  if (root.get_operands().empty()) return transform_node(root, {});
  ExpressionPool pool;
  return fold_expression<Expression>(root, [&](const Expression& node, auto& fold_operand) {
    std::vector<Expression> results;
    results.reserve(node.get_operands().size());
    for (const Expression& operand : node.get_operands()) results.push_back(fold_operand(operand));
    return pool.intern_expression(transform_node(node, std::move(results)));
  });
}

}  // namespace

Expression::Expression(Node&& fields) {
  const auto node = std::make_shared<Node>(std::move(fields));
  if (node->kind == NodeKind::Variable) node->max_variable_index = node->index;
  if (!node->value.is_point()) {
    node->has_ranges = true;
    node->has_independent_ranges = node->index < 0;
    combine_hash(node->hash, std::hash<const Node*>()(node.get()));
  }
  combine_hash(node->hash, std::to_underlying(node->kind));
  combine_hash(node->hash, std::to_underlying(node->function));
  combine_hash(node->hash, static_cast<std::size_t>(node->index));
  combine_hash(node->hash, node->value.lo.get_num());
  combine_hash(node->hash, node->value.lo.get_den());
  for (const Expression& operand : node->operands) {
    combine_hash(node->hash, operand.get_hash());
    node->tree_size +=
        std::min(operand.get_tree_size(), std::numeric_limits<int>::max() - node->tree_size);
    node->max_variable_index =
        std::max(node->max_variable_index, operand.node_->max_variable_index);
    node->has_ranges |= operand.has_ranges();
    node->has_independent_ranges |= operand.has_independent_ranges();
  }
  node_ = node;
}

Expression Expression::make_constant(RationalRange value) {
  return Expression(Node{.value = std::move(value)});
}

Expression Expression::make_signal(int number) {
  REACHFLOW_EXPECTS(number >= 0);
  return Expression(Node{.index = number, .value = {-1, 1}});
}

Expression Expression::make_variable(int index) {
  REACHFLOW_EXPECTS(index >= 0);
  return Expression(Node{.kind = NodeKind::Variable, .index = index});
}

std::vector<Expression> Expression::make_variables(int count) {
  std::vector<Expression> variables;
  for (int i = 0; i < count; ++i) variables.push_back(make_variable(i));
  return variables;
}

Expression Expression::make_sum(std::vector<Expression> terms) {
  if (terms.size() == 1) return terms.front();
  if (std::ranges::all_of(terms, is_foldable)) return make_constant(sum_numbers(terms));
  return Expression(Node{.kind = NodeKind::Sum, .operands = std::move(terms)});
}

Expression operator*(const Expression& a, const Expression& b) {
  if (is_foldable(a) && is_foldable(b))
    return Expression::make_constant(a.get_value() * b.get_value());
  if (a.is_number() && a.get_value().is_equal_to(1)) return b;
  if (b.is_number() && b.get_value().is_equal_to(1)) return a;
  return Expression(Expression::Node{.kind = Expression::NodeKind::Product, .operands = {a, b}});
}

Expression Expression::make_power(const Expression& base, const Rational& exponent) {
  const bool is_integer = exponent.get_den() == 1;
  if (is_integer && exponent < 0)
    return make_call(ElementaryFunction::Reciprocal, make_power(base, -exponent));
  if (is_integer && base.is_number() &&
      exponent * count_bits(base.get_value().lo) <= max_folded_power_bits) {
    Rational result = 1;
    for (long i = 0; i < exponent; ++i) result *= base.get_value().lo;
    return make_constant(result);
  }
  return Expression(
      Node{.kind = NodeKind::Power, .value = RationalRange(exponent), .operands = {base}});
}

Expression Expression::make_call(ElementaryFunction function, const Expression& argument) {
  if (function == ElementaryFunction::Reciprocal && argument.is_number() &&
      !argument.get_value().is_equal_to(0))
    return make_constant(1 / argument.get_value().lo);
  return Expression(Node{.kind = NodeKind::Call, .function = function, .operands = {argument}});
}

bool Expression::has_subexpression(const std::function<bool(const Expression&)>& predicate) const {
  return fold_expression<bool>(*this, [&](const Expression& node, auto& fold_operand) {
    return predicate(node) || std::ranges::any_of(node.get_operands(), std::ref(fold_operand));
  });
}

void Expression::for_each_variable(const std::function<void(int)>& visit) const {
  fold_expression<std::monostate>(*this, [&](const Expression& node, auto& fold_operand) {
    if (node.get_kind() == NodeKind::Variable) visit(node.get_index());
    for (const Expression& operand : node.get_operands()) fold_operand(operand);
    return std::monostate();
  });
}

Expression Expression::replace_operands(std::vector<Expression> operands) const {
  REACHFLOW_EXPECTS(operands.size() == get_operands().size());
  if (std::ranges::equal(operands, get_operands(), {}, &Expression::get_id, &Expression::get_id))
    return *this;
  switch (get_kind()) {
    case NodeKind::Constant:
    case NodeKind::Variable: return *this;
    case NodeKind::Sum: return make_sum(std::move(operands));
    case NodeKind::Product: return operands[0] * operands[1];
    case NodeKind::Power: return make_power(operands[0], get_value().lo);
    case NodeKind::Call: return make_call(get_function(), operands[0]);
  }
  std::unreachable();
}

Expression Expression::replace_leaves(
    const std::function<Expression(const Expression&)>& replace) const {
  return transform_expression(*this, [&](const Expression& node, std::vector<Expression> operands) {
    return operands.empty() ? replace(node) : node.replace_operands(std::move(operands));
  });
}

Expression Expression::substitute_variables(std::span<const Expression> values) const {
  REACHFLOW_EXPECTS(!has_variables(static_cast<int>(values.size())));
  return replace_leaves([&](const Expression& leaf) {
    return leaf.get_kind() == NodeKind::Variable ? values[leaf.get_index()] : leaf;
  });
}

Expression Expression::replace_signals(int first, int& count) const {
  if (!has_ranges()) return *this;
  return replace_leaves([&](const Expression& leaf) {
    if (leaf.get_kind() == NodeKind::Variable || leaf.get_index() < 0) return leaf;
    count = std::max(count, leaf.get_index() + 1);
    return make_variable(first + leaf.get_index());
  });
}

Expression Expression::compute_lie_derivative(std::span<const Expression> rates) const {
  REACHFLOW_EXPECTS(!has_variables(static_cast<int>(rates.size())));
  return transform_expression(*this,
                              [&](const Expression& node, std::vector<Expression> derivatives) {
                                return apply_chain_rule(node, std::move(derivatives), rates);
                              });
}

}  // namespace reachflow
