#include "core/simulate/float_evaluator.h"

#include <algorithm>

#include "core/support/precondition.h"

namespace reachflow {

FloatEvaluator::FloatEvaluator(std::span<const Expression> expressions, int variable_count)
    : tape_(compile_tape(expressions, variable_count)), values_(tape_.nodes.size(), 1) {
  for (const Tape::LinearCombination& output : tape_.outputs) append_terms(output);
  for (const Tape::Node& node : tape_.nodes) {
    append_terms(node.terms);
    Instruction& instruction = instructions_.emplace_back(node.kind);
    REACHFLOW_EXPECTS(node.operands.size() <= instruction.operands.size());
    std::ranges::copy(node.operands, instruction.operands.begin());
    if (node.kind == Tape::NodeKind::Call)
      instruction.function = get_function_definition(node.function).evaluate_double;
  }
  for (const Tape::JacobianEntry& entry : tape_.jacobian)
    jacobian_.push_back({entry.row, entry.column, 0});
}

void FloatEvaluator::append_terms(const Tape::LinearCombination& terms) {
  for (const Tape::Term& term : terms) {
    operands_.push_back(term.node);
    weights_.push_back(term.enclosure.get_midpoint());
  }
  term_offsets_.push_back(weights_.size());
}

double FloatEvaluator::evaluate_sum(std::size_t index) const {
  double total = 0;
  for (std::size_t t = term_offsets_[index]; t < term_offsets_[index + 1]; ++t)
    total += weights_[t] * values_[operands_[t]];
  return total;
}

void FloatEvaluator::compute_nodes(std::span<const double> x,
                                   std::span<const double> nondeterministic_values,
                                   std::size_t end) {
  std::ranges::copy(nondeterministic_values, std::ranges::copy(x, values_.begin()).out);
  for (std::size_t i = tape_.get_constant_node() + 1; i < end; ++i) {
    const auto& [kind, operands, function] = instructions_[i];
    switch (kind) {
      case Tape::NodeKind::Leaf: break;
      case Tape::NodeKind::Sum: values_[i] = evaluate_sum(size() + i); break;
      case Tape::NodeKind::Product: values_[i] = values_[operands[0]] * values_[operands[1]]; break;
      case Tape::NodeKind::Call: values_[i] = function(values_[operands[0]]); break;
    }
  }
}

void FloatEvaluator::evaluate_outputs_into(std::span<const double> x,
                                           std::span<const double> nondeterministic_values,
                                           std::span<double> outputs) {
  compute_nodes(x, nondeterministic_values, tape_.value_node_count);
  for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i] = evaluate_sum(i);
}

StateVector FloatEvaluator::operator()(std::span<const double> x,
                                       std::span<const double> nondeterministic_values) {
  StateVector outputs(size());
  evaluate_outputs_into(x, nondeterministic_values, outputs);
  return outputs;
}

const std::vector<FloatEvaluator::JacobianEntry>& FloatEvaluator::evaluate_jacobian(
    std::span<const double> x, std::span<const double> nondeterministic_values) {
  compute_nodes(x, nondeterministic_values, tape_.nodes.size());
  for (std::size_t e = 0; e < jacobian_.size(); ++e) {
    const Tape::Term& term = tape_.jacobian[e].value;
    jacobian_[e].value = term.enclosure.get_midpoint() * values_[term.node];
  }
  return jacobian_;
}

}  // namespace reachflow
