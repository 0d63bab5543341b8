#include "core/model/expression_pool.h"

#include <algorithm>
#include <vector>

namespace reachflow {

bool ExpressionPool::ShallowEquality::operator()(const Expression& a, const Expression& b) const {
  if (a.get_id() == b.get_id()) return true;
  const bool is_range = a.get_kind() == Expression::NodeKind::Constant && a.has_ranges();
  return !is_range && a.get_hash() == b.get_hash() && a.get_kind() == b.get_kind() &&
         a.get_function() == b.get_function() && a.get_index() == b.get_index() &&
         a.get_value().lo == b.get_value().lo && a.get_value().hi == b.get_value().hi &&
         std::ranges::equal(a.get_operands(), b.get_operands(), {}, &Expression::get_id,
                            &Expression::get_id);
}

Expression ExpressionPool::intern_expression(const Expression& expression) {
  if (const auto found = representatives_.find(expression); found != representatives_.end())
    return *found;
  if (const auto found = duplicates_.find(expression.get_id()); found != duplicates_.end())
    return found->second.second;
  std::vector<Expression> operands;
  operands.reserve(expression.get_operands().size());
  for (const Expression& operand : expression.get_operands())
    operands.push_back(intern_expression(operand));
  Expression representative =
      *representatives_.insert(expression.replace_operands(std::move(operands))).first;
  if (representative.get_id() != expression.get_id() && !expression.is_small())
    duplicates_.try_emplace(expression.get_id(), expression, representative);
  return representative;
}

}  // namespace reachflow
