#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/numeric/elementary.h"
#include "core/numeric/rational.h"

namespace reachflow {

/// An immutable expression over indexed variables, with exact constants, stored as a DAG.
///
/// Sharing never changes the meaning, which is that of the expanded tree. The parser and the
/// transformations below return hash-consed DAGs (see ExpressionPool), and the transformations take
/// time linear in the number of nodes and edges (see `fold_expression`).
class Expression {
 public:
  enum class NodeKind : std::uint8_t {
    Constant,  ///< Any value in `get_value()`, independently at each occurrence and time.
    Variable,
    Sum,
    Product,
    Power,  ///< The operand raised to the exponent `get_value()`.
    Call,
  };

  Expression() : Expression(make_constant(Rational(0))) {}

  // The factories fold exact constants and do not simplify otherwise.
  static Expression make_constant(const Rational& value) {
    return make_constant(RationalRange(value));
  }
  static Expression make_constant(RationalRange value);
  /// The input signal with index `number` >= 0 and range [-1, 1]. It is a constant node, but all
  /// its occurrences have the same value at a given time.
  static Expression make_signal(int number);
  static Expression make_variable(int index);
  /// Returns the variables 0 to `count` - 1.
  static std::vector<Expression> make_variables(int count);
  static Expression make_sum(std::vector<Expression> terms);
  static Expression make_power(const Expression& base, const Rational& exponent);
  static Expression make_call(ElementaryFunction function, const Expression& argument);
  friend Expression operator*(const Expression& a, const Expression& b);
  friend Expression operator-(const Expression& a) { return make_constant(Rational(-1)) * a; }
  friend Expression operator+(const Expression& a, const Expression& b) { return make_sum({a, b}); }
  friend Expression operator-(const Expression& a, const Expression& b) { return a + -b; }
  friend Expression operator/(const Expression& a, const Expression& b) {
    return a * make_call(ElementaryFunction::Reciprocal, b);
  }

  NodeKind get_kind() const { return node_->kind; }
  const RationalRange& get_value() const { return node_->value; }
  int get_index() const { return node_->index; }
  ElementaryFunction get_function() const { return node_->function; }
  const std::vector<Expression>& get_operands() const { return node_->operands; }

  /// Identifies the root node for as long as it exists.
  const void* get_id() const { return node_.get(); }
  /// Equal for expressions that an ExpressionPool merges. It varies between runs of the program.
  std::size_t get_hash() const { return node_->hash; }
  /// The number of nodes of the expanded tree, saturated at the maximum `int`.
  int get_tree_size() const { return node_->tree_size; }
  /// True if visiting the expanded tree is no more expensive than a lookup in a memo table.
  bool is_small() const { return get_tree_size() <= 16; }

  bool is_number() const { return get_kind() == NodeKind::Constant && !has_ranges(); }
  bool is_variable(int variable) const {
    return get_kind() == NodeKind::Variable && get_index() == variable;
  }
  /// True if it contains a variable whose index is at least `first`.
  bool has_variables(int first = 0) const { return node_->max_variable_index >= first; }
  /// True if it contains a constant that is not a single number.
  bool has_ranges() const { return node_->has_ranges; }
  /// True if it contains such a constant that is not a signal. Two occurrences of the expression
  /// may then have different values.
  bool has_independent_ranges() const { return node_->has_independent_ranges; }

  /// True if `predicate` holds for this expression or any subexpression.
  bool has_subexpression(const std::function<bool(const Expression&)>& predicate) const;
  /// Calls `visit` at least once with the index of each variable that occurs.
  void for_each_variable(const std::function<void(int)>& visit) const;

  /// Returns the same operation on `operands`, which must be as many as it has.
  Expression replace_operands(std::vector<Expression> operands) const;
  /// Replaces each constant and variable by the result of `replace`, from left to right. `replace`
  /// must return equal results for the same node.
  Expression replace_leaves(const std::function<Expression(const Expression&)>& replace) const;
  /// Replaces variable i by `values[i]`.
  Expression substitute_variables(std::span<const Expression> values) const;
  /// Replaces signal s by variable `first` + s, and raises `count` to at least s + 1.
  Expression replace_signals(int first, int& count) const;

  /// Returns the time derivative when variable i has the derivative `rates[i]`. Range constants
  /// must be constant in time.
  Expression compute_lie_derivative(std::span<const Expression> rates) const;

  /// Formats the expression in the model language, with exact constants, in time linear in the
  /// length of the text. The language has no sharing, so that is the size of the expanded tree.
  /// Text beyond `max_length` characters is replaced by `...`.
  std::string to_string(std::span<const std::string> names,
                        std::size_t max_length = std::string::npos) const;

 private:
  struct Node {
    NodeKind kind = NodeKind::Constant;
    ElementaryFunction function = ElementaryFunction::Reciprocal;  ///< Of a call.
    int index = -1;                                                ///< Of a variable or a signal.
    RationalRange value{};
    std::vector<Expression> operands{};

    // The constructor of Expression computes these from the fields above.
    std::size_t hash = 0;
    int tree_size = 1;
    int max_variable_index = -1;
    bool has_ranges = false;
    bool has_independent_ranges = false;
  };

  explicit Expression(Node&& fields);

  std::shared_ptr<const Node> node_;
};

}  // namespace reachflow
