#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/model/expression.h"
#include "core/numeric/interval.h"

namespace reachflow {

/// Expressions as a straight-line program in which common subexpressions are computed once.
///
/// Nodes 0 to `variable_count` - 1 are the variables, and node `variable_count` is the constant 1.
/// Operands precede the nodes that use them. A coefficient that is a range represents any value in
/// it at any time, which covers both inputs and irrational constants.
struct Tape {
  struct Term {
    RationalRange coefficient;
    Interval enclosure;  ///< Contains `coefficient`.
    int node = 0;

    Term(const RationalRange& value, int node_index)
        : coefficient(value), enclosure(enclose_rational(value)), node(node_index) {}

    /// True if the coefficient is wider than rounding error.
    bool is_input() const {
      return enclosure.get_width() > 1e-12 * enclosure.get_magnitude() + underflow_bound;
    }
  };
  using LinearCombination = std::vector<Term>;

  enum class NodeKind : std::uint8_t { Leaf, Sum, Product, Call };

  struct Node {
    NodeKind kind = NodeKind::Leaf;
    LinearCombination terms{};    ///< Of a sum.
    std::vector<int> operands{};  ///< The two factors of a product, or the arguments of a call.
    ElementaryFunction function = ElementaryFunction::Reciprocal;
    /// The derivative of a call is `derivative_scale` times node `derivative_node`, which may
    /// follow it.
    int derivative_node = 0;
    double derivative_scale = 1;
    std::optional<Expression> source{};  ///< The expression of a call, for messages.
  };

  /// One entry of the Jacobian; entries that are not listed are zero.
  struct JacobianEntry {
    int row = 0;
    int column = 0;
    Term value;
  };

  int variable_count = 0;
  std::vector<Node> nodes;
  std::vector<LinearCombination> outputs;
  /// Per output: its calls of functions with a restricted domain. The output is undefined wherever
  /// one of them is, even if its terms cancel, as in `sqrt(x) - sqrt(x)`.
  std::vector<std::vector<int>> restricted_calls;
  /// The outputs use only the first `value_node_count` nodes; the others are for the Jacobian.
  int value_node_count = 0;
  std::vector<JacobianEntry> jacobian;  ///< Sorted by row.

  int get_constant_node() const { return variable_count; }
  /// True if the outputs are linear combinations of the variables and 1.
  bool is_affine() const;
  /// Returns the maximum degree in the parameters of the solutions of x' = outputs, where variable
  /// i initially has degree `degrees[i]`; at most `limit`.
  int compute_max_degree(std::vector<int> degrees, int limit) const;
  /// True if some coefficient is wider than rounding error.
  bool has_inputs() const;
};

/// The variables of `outputs` must have indices below `variable_count`. A subexpression that is
/// shared within an output is compiled once, unless it is nonlinear and has independent ranges:
/// each occurrence then has its own inputs, and so its own nodes.
Tape compile_tape(std::span<const Expression> outputs, int variable_count);

/// Encloses the values of a tape over a box. A value that may be undefined is the entire real line.
class TapeEnclosure {
 public:
  /// `get_jacobian_entry` requires `includes_jacobian`, which costs extra.
  TapeEnclosure(const Tape& tape, std::span<const Interval> box, bool includes_jacobian = false);

  Interval get_output(std::size_t index) const;
  Box get_outputs() const {
    Box box;
    for (std::size_t i = 0; i < tape_->outputs.size(); ++i) box.push_back(get_output(i));
    return box;
  }
  Interval get_node_range(int node) const {
    return values_[node].value_or(Interval::make_entire_line());
  }
  Interval get_jacobian_entry(const Tape::JacobianEntry& entry) const {
    return enclose_sum({&entry.value, 1}).value_or(Interval::make_entire_line());
  }

 private:
  /// nullopt is a value that may be undefined; it propagates through every operation.
  using OptionalInterval = std::optional<Interval>;

  OptionalInterval enclose_sum(std::span<const Tape::Term> terms) const;
  OptionalInterval enclose_node(const Tape::Node& node) const;

  const Tape* tape_;
  std::vector<OptionalInterval> values_;
};

}  // namespace reachflow
