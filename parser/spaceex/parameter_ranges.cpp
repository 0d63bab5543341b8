#include "parser/spaceex/parameter_ranges.h"

#include "parser/scope.h"

namespace reachflow::spaceex {

ParameterRanges::ParameterRanges(const syntax::Bindings& parameters) {
  for (const auto& [name, value] : parameters)
    ranges_.emplace(name.get_text(), enclose_value(value));
}

int ParameterRanges::get_sign(const Expr& expr) const {
  if (const std::optional<Rational> number = evaluate_literal(expr)) return sgn(*number);
  const Interval range = enclose_value(expr);
  return range.get_lower() > 0 ? 1 : range.get_upper() < 0 ? -1 : 0;
}

Interval ParameterRanges::enclose_value(const Expr& expr) const {
  DiagnosticNotes unused_notes;
  Scope scope(unused_notes);
  Box box;
  for (const std::string_view name : get_names(expr)) {
    const auto found = ranges_.find(name);
    if (found == ranges_.end()) return Interval::make_entire_line();
    scope.shadow_name(name, Expression::make_variable(static_cast<int>(box.size())));
    box.push_back(found->second);
  }
  const Expression value = scope.check_expression(expr);
  const Tape tape = compile_tape({&value, 1}, static_cast<int>(box.size()));
  return TapeEnclosure(tape, box).get_output(0);
}

}  // namespace reachflow::spaceex
