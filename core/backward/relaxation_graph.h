// Flows, jumps and constraints as graphs whose nodes have linear relaxations.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/model/automaton.h"
#include "core/model/tape.h"
#include "core/sets/linear_form.h"

namespace reachflow {

/// A relation between a state and outputs. Nodes 0 to `tape.variable_count` - 1 are the variables,
/// and operands precede the nodes that use them.
struct RelaxationGraph {
  enum class NodeKind : std::uint8_t {
    Variable,
    Sum,
    Product,
    Univariate,  ///< A function of one operand, composed of any number of nodes of `tape`.
    Piecewise,   ///< Any value that one of the pieces allows.
  };

  struct Term {
    int node = 0;
    double coefficient = 0;  ///< In `enclosure`.
    Interval enclosure;      ///< Contains the exact coefficient.
  };

  /// For an operand a in `domain`, the values `slope`·a + `offset`.
  struct AffinePiece {
    Interval domain;
    Interval slope;
    Interval offset;
  };

  struct Node {
    NodeKind kind = NodeKind::Variable;
    std::array<int, 2> operands{};  ///< Of a nonlinear node. A single operand is listed twice.
    std::vector<Term> terms{};      ///< Of a sum.
    Interval constant{};            ///< Of a sum, including its additive inputs.
    /// Of a sum: the index of the form that equals its terms in variables, with `coefficient`.
    std::optional<std::size_t> form{};
    /// Of a univariate node: the tape nodes from its operand to its value, in ascending order.
    std::vector<int> program{};
    std::vector<AffinePiece> pieces{};
  };

  /// Output `index` is the sum `node`, which is not an operand. Outputs not listed are 0.
  struct Output {
    int index = 0;
    int node = 0;
  };

  Tape tape;
  std::vector<Node> nodes;
  std::vector<Output> outputs;
  std::size_t term_count = 0;  ///< The total number of terms and operands.
};

/// Contains the values of `constraint.value` that satisfy `constraint`.
Interval enclose_constraint_bounds(const Constraint& constraint);

// These functions append to `forms` the linear functions whose ranges the relaxation needs. Their
// coefficients are points.

/// Output i is `derivatives[i]`.
RelaxationGraph make_flow_graph(std::span<const Expression> derivatives,
                                std::vector<LinearForm>& forms);

/// The outputs may be any state that results from one of `jumps` where its guard holds. Resets that
/// differ become a piecewise function of an expression in the guards, such as a saturation.
RelaxationGraph make_jump_graph(std::span<const Jump* const> jumps, std::vector<LinearForm>& forms);

/// The only output is `value`.
RelaxationGraph make_value_graph(const Expression& value, int variable_count,
                                 std::vector<LinearForm>& forms);

}  // namespace reachflow
