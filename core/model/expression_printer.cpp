// Implements Expression::to_string. Saved files contain hashes of this text, so it must not change.
#include <string_view>
#include <utility>

#include "core/model/expression.h"

namespace reachflow {
namespace {

class ExpressionPrinter {
 public:
  ExpressionPrinter(std::span<const std::string> names, std::size_t max_length)
      : names_(names), max_length_(max_length) {}

  std::string format_expression(const Expression& expression) && {
    append_expression(expression);
    if (text_.size() > max_length_) text_.replace(max_length_, std::string::npos, "...");
    return std::move(text_);
  }

 private:
  using NodeKind = Expression::NodeKind;

  void append_expression(const Expression& node) {
    if (text_.size() > max_length_) return;
    const std::vector<Expression>& operands = node.get_operands();
    switch (node.get_kind()) {
      case NodeKind::Constant: return append_constant(node.get_value());
      case NodeKind::Variable: text_ += names_[node.get_index()]; return;
      case NodeKind::Sum: return append_sum(operands);
      case NodeKind::Product:
        append_factor(operands[0]);
        text_ += " * ";
        return append_factor(operands[1]);
      case NodeKind::Power:
        append_operand(operands[0]);
        text_ += '^';
        return append_operand(Expression::make_constant(node.get_value()));
      case NodeKind::Call: return append_call(node.get_function(), operands);
    }
  }

  void append_constant(const RationalRange& value) {
    text_ += value.is_point()
                 ? format_rational(value.lo)
                 : "[" + format_rational(value.lo) + "," + format_rational(value.hi) + "]";
  }

  void append_sum(std::span<const Expression> terms) {
    append_expression(terms.front());
    for (const Expression& term : terms.subspan(1)) {
      const std::vector<Expression>& factors = term.get_operands();
      const bool is_negated = term.get_kind() == NodeKind::Product && factors[0].is_number() &&
                              factors[0].get_value().is_equal_to(-1);
      text_ += is_negated ? " - " : " + ";
      is_negated ? append_factor(factors[1]) : append_expression(term);
    }
  }

  void append_call(ElementaryFunction function, std::span<const Expression> arguments) {
    if (function == ElementaryFunction::Reciprocal) {
      text_ += "1/";
      return append_operand(arguments.front());
    }
    text_ += get_function_definition(function).name;
    std::string_view separator = "(";
    for (const Expression& argument : arguments) {
      text_ += std::exchange(separator, ", ");
      append_expression(argument);
    }
    text_ += ')';
  }

  void append_factor(const Expression& factor) {
    const NodeKind kind = factor.get_kind();
    kind == NodeKind::Product || kind == NodeKind::Power ? append_expression(factor)
                                                         : append_operand(factor);
  }

  /// Appends `operand`, in parentheses unless it is an atom of the grammar.
  void append_operand(const Expression& operand) {
    const bool is_atom = operand.get_kind() == NodeKind::Variable ||
                         (operand.is_number() && operand.get_value().lo >= 0) ||
                         (operand.get_kind() == NodeKind::Call &&
                          operand.get_function() != ElementaryFunction::Reciprocal);
    if (!is_atom) text_ += '(';
    append_expression(operand);
    if (!is_atom) text_ += ')';
  }

  std::span<const std::string> names_;
  std::size_t max_length_;
  std::string text_;
};

}  // namespace

std::string Expression::to_string(std::span<const std::string> names,
                                  std::size_t max_length) const {
  return ExpressionPrinter(names, max_length).format_expression(*this);
}

}  // namespace reachflow
