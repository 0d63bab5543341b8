#include "core/model/transforms/input_extraction.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "core/model/expression_fold.h"
#include "core/model/expression_pool.h"

namespace reachflow {
namespace {

/// Each extraction copies its argument, so this bounds the growth of nested calls.
constexpr int max_extracted_argument_size = 256;
/// A range that is narrower relative to its bounds is a rounded constant, or as good as one.
constexpr int min_inverse_relative_width = 1000;

/// Returns the range of the only input of `expression`, if it occurs once and only below sums and
/// products. The expression is then affine in that input.
std::optional<RationalRange> find_affine_input(const Expression& expression) {
  switch (expression.get_kind()) {
    case Expression::NodeKind::Constant: return expression.get_value();
    case Expression::NodeKind::Variable:
    case Expression::NodeKind::Power:
    case Expression::NodeKind::Call: return std::nullopt;
    case Expression::NodeKind::Sum:
    case Expression::NodeKind::Product: break;
  }
  const std::vector<Expression>& operands = expression.get_operands();
  if (std::ranges::count_if(operands, &Expression::has_ranges) != 1) return std::nullopt;
  return find_affine_input(*std::ranges::find_if(operands, &Expression::has_ranges));
}

/// True if the function is monotonic on each interval of its domain.
bool is_piecewise_monotonic(const FunctionDefinition& definition) {
  return definition.enclose_image == enclose_increasing_image ||
         definition.function == ElementaryFunction::Reciprocal;
}

class InputExtractor {
 public:
  Expression extract_inputs(const Expression& expression) {
    return fold_expression<Expression>(expression, [&](const Expression& node, auto& extract) {
      if (!node.has_independent_ranges() || !node.has_variables()) return node;
      std::vector<Expression> operands;
      for (const Expression& operand : node.get_operands()) operands.push_back(extract(operand));
      const Expression result = node.replace_operands(std::move(operands));
      const Expression::NodeKind kind = result.get_kind();
      if (kind == Expression::NodeKind::Call || kind == Expression::NodeKind::Power)
        record_source(result, node);
      return kind == Expression::NodeKind::Call ? extract_call_input(result, node) : result;
    });
  }

  /// Replaces each rewritten source in `tape` by the expression from which it was derived.
  void restore_sources(Tape& tape) {
    if (sources_.empty()) return;
    for (Tape::Node& node : tape.nodes) {
      if (!node.source) continue;
      const auto found = sources_.find(pool_.intern_expression(*node.source).get_id());
      if (found != sources_.end()) node.source = found->second;
    }
  }

 private:
  Expression extract_call_input(const Expression& call, const Expression& source) {
    const FunctionDefinition& definition = get_function_definition(call.get_function());
    const Expression& argument = call.get_operands().front();
    if (!is_piecewise_monotonic(definition) || !argument.has_variables() ||
        !argument.has_independent_ranges() ||
        argument.get_tree_size() > max_extracted_argument_size)
      return call;
    const std::optional<RationalRange> input = find_affine_input(argument);
    if (!input || min_inverse_relative_width * input->get_radius() < abs(input->get_midpoint()))
      return call;
    const auto evaluate_half = [&](const Rational& value) {
      const Expression endpoint = argument.replace_leaves([&](const Expression& leaf) {
        return leaf.has_ranges() ? Expression::make_constant(value) : leaf;
      });
      const Expression endpoint_call = call.replace_operands({endpoint});
      record_source(endpoint_call, source);
      return Expression::make_constant(Rational(1, 2)) * endpoint_call;
    };
    const Expression lower = evaluate_half(input->lo);
    const Expression upper = evaluate_half(input->hi);
    const Expression weight = Expression::make_constant(RationalRange(Rational(-1), Rational(1)));
    std::vector<Expression> terms{lower, upper, weight * (upper - lower)};
    // This term has the value 0, and is undefined if a pole lies between the endpoints.
    if (definition.domain.has_pole_at_zero) terms.push_back(Expression() * call);
    return Expression::make_sum(std::move(terms));
  }

  void record_source(const Expression& rewritten, const Expression& source) {
    sources_.try_emplace(pool_.intern_expression(rewritten).get_id(), source);
  }

  ExpressionPool pool_;
  std::map<const void*, Expression> sources_;  ///< By the id of a representative in `pool_`.
};

}  // namespace

Tape compile_tape_with_extracted_inputs(std::span<const Expression> derivatives) {
  InputExtractor extractor;
  std::vector<Expression> extracted;
  for (const Expression& derivative : derivatives)
    extracted.push_back(extractor.extract_inputs(derivative));
  Tape tape = compile_tape(extracted, static_cast<int>(extracted.size()));
  extractor.restore_sources(tape);
  return tape;
}

}  // namespace reachflow
