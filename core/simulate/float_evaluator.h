#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/model/tape.h"

namespace reachflow {

using StateVector = std::vector<double>;

/// Evaluates expressions in floating point with libm. The results are not validated.
class FloatEvaluator {
 public:
  FloatEvaluator(std::span<const Expression> expressions, int variable_count);

  std::size_t size() const { return tape_.outputs.size(); }
  bool is_affine() const { return tape_.is_affine(); }
  /// Returns the approximate number of operations in one evaluation.
  std::size_t get_operation_count() const {
    return weights_.size() + 4 * (tape_.value_node_count - tape_.variable_count);
  }

  /// The variables of the expressions are `x` followed by `nondeterministic_values`.
  void evaluate_outputs_into(std::span<const double> x,
                             std::span<const double> nondeterministic_values,
                             std::span<double> outputs);
  StateVector operator()(std::span<const double> x,
                         std::span<const double> nondeterministic_values = {});

  struct JacobianEntry {
    int row;
    int column;
    double value;
  };
  const std::vector<JacobianEntry>& evaluate_jacobian(
      std::span<const double> x, std::span<const double> nondeterministic_values);

 private:
  /// A compact copy of a tape node.
  struct Instruction {
    Tape::NodeKind kind;
    std::array<int, 2> operands{};
    double (*function)(double) = nullptr;
  };

  void compute_nodes(std::span<const double> x, std::span<const double> nondeterministic_values,
                     std::size_t end);
  void append_terms(const Tape::LinearCombination& terms);
  double evaluate_sum(std::size_t index) const;

  Tape tape_;
  std::vector<Instruction> instructions_;
  // The sums of the outputs and then of the nodes, in compressed sparse row format.
  std::vector<std::size_t> term_offsets_{0};
  std::vector<int> operands_;
  std::vector<double> weights_;
  std::vector<double> values_;
  std::vector<JacobianEntry> jacobian_;
};

}  // namespace reachflow
