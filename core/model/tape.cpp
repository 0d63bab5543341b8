#include "core/model/tape.h"

#include <algorithm>
#include <utility>

#include "core/support/precondition.h"

namespace reachflow {

bool Tape::is_affine() const { return value_node_count == variable_count + 1; }

int Tape::compute_max_degree(std::vector<int> degrees, int limit) const {
  degrees.resize(value_node_count);
  const auto get_degree = [&](const LinearCombination& terms) {
    int degree = 0;
    for (const Term& term : terms) degree = std::max(degree, degrees[term.node]);
    return degree;
  };
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (int i = get_constant_node() + 1; i < value_node_count; ++i) {
      const Node& node = nodes[i];
      switch (node.kind) {
        case NodeKind::Leaf: break;
        case NodeKind::Sum: degrees[i] = get_degree(node.terms); break;
        case NodeKind::Product:
          degrees[i] = degrees[node.operands[0]] + degrees[node.operands[1]];
          break;
        case NodeKind::Call: degrees[i] = degrees[node.operands[0]] * limit; break;
      }
      if (degrees[i] >= limit) return limit;
    }
    for (int i = 0; i < variable_count; ++i) {
      if (get_degree(outputs[i]) <= degrees[i]) continue;
      degrees[i] = get_degree(outputs[i]);
      has_changed = true;
    }
  }
  return std::min(limit, std::ranges::max(degrees));
}

bool Tape::has_inputs() const {
  const auto has_input = [](const LinearCombination& terms) {
    return std::ranges::any_of(terms, &Term::is_input);
  };
  return std::ranges::any_of(outputs, has_input) ||
         std::ranges::any_of(nodes, has_input, &Node::terms);
}

TapeEnclosure::TapeEnclosure(const Tape& tape, std::span<const Interval> box,
                             bool includes_jacobian)
    : tape_(&tape) {
  REACHFLOW_EXPECTS(std::ssize(box) >= tape.variable_count);
  const std::size_t count = includes_jacobian ? tape.nodes.size() : tape.value_node_count;
  values_.reserve(count);
  values_.assign(box.begin(), box.begin() + tape.variable_count);
  values_.emplace_back(1);
  while (values_.size() < count) values_.push_back(enclose_node(tape.nodes[values_.size()]));
}

Interval TapeEnclosure::get_output(std::size_t index) const {
  const bool is_defined = std::ranges::all_of(tape_->restricted_calls[index],
                                              [&](int node) { return values_[node].has_value(); });
  return is_defined ? enclose_sum(tape_->outputs[index]).value_or(Interval::make_entire_line())
                    : Interval::make_entire_line();
}

TapeEnclosure::OptionalInterval TapeEnclosure::enclose_sum(
    std::span<const Tape::Term> terms) const {
  Interval total;
  for (const Tape::Term& term : terms) {
    const OptionalInterval& value = values_[term.node];
    if (!value) return std::nullopt;
    total += term.enclosure * *value;
  }
  return total;
}

TapeEnclosure::OptionalInterval TapeEnclosure::enclose_node(const Tape::Node& node) const {
  if (!std::ranges::all_of(node.operands,
                           [&](int operand) { return values_[operand].has_value(); }))
    return std::nullopt;
  const auto get_operand = [&](int index) { return *values_[node.operands[index]]; };
  switch (node.kind) {
    case Tape::NodeKind::Leaf: break;  // The constructor assigns these.
    case Tape::NodeKind::Sum: return enclose_sum(node.terms);
    case Tape::NodeKind::Product:
      return node.operands[0] == node.operands[1] ? enclose_square(get_operand(0))
                                                  : get_operand(0) * get_operand(1);
    case Tape::NodeKind::Call: return enclose_function(node.function, get_operand(0));
  }
  std::unreachable();
}

}  // namespace reachflow
