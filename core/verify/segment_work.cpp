#include "core/verify/segment_work.h"

#include <algorithm>

#include "core/model/tape.h"

namespace reachflow {
namespace {

constexpr WorkUnits work_per_node_coefficient = 0.035;
constexpr WorkUnits work_per_generator_product = 0.05;
/// Guard intersections and restarts take most of the time of a model with jumps.
constexpr double jump_work_factor = 4;
constexpr int base_level_degree = 5;
/// The engine lowers the degree to stay near this number of monomials.
constexpr double max_monomial_count = 1000;

}  // namespace

bool is_syntactically_nonlinear(const Expression& expression) {
  return expression.has_subexpression([](const Expression& node) {
    const std::vector<Expression>& operands = node.get_operands();
    return node.get_kind() != Expression::NodeKind::Sum && !operands.empty() &&
           std::ranges::all_of(operands,
                               [](const Expression& operand) { return operand.has_variables(); });
  });
}

SegmentWorkEstimator::SegmentWorkEstimator(const Model& model) {
  const System& system = model.system;
  const std::span<const InitialSet> sets = system.automaton->get_initial_sets();
  if (sets.empty() || system.is_relational) return;
  const std::vector<Expression>& derivatives =
      system.automaton->get_mode(sets.front().mode).derivatives;
  if (std::ranges::none_of(derivatives, is_syntactically_nonlinear)) return;
  const Tape tape = compile_tape(derivatives, system.get_dimension());
  const double factor = system.has_modes() ? jump_work_factor : 1;
  const double dimension = system.get_dimension();
  parameter_count_ = static_cast<int>(std::ranges::count_if(
      sets.front().domain, [](const RationalRange& side) { return !side.is_point(); }));
  work_per_monomial_ = factor * work_per_node_coefficient * tape.value_node_count;
  generator_work_ = factor * work_per_generator_product * dimension * dimension * dimension;
}

WorkUnits SegmentWorkEstimator::estimate_work(std::size_t segment_count,
                                              RefinementLevel refinement) const {
  double monomial_count = 1;
  for (int degree = 1; degree <= base_level_degree + refinement.level; ++degree)
    monomial_count *= static_cast<double>(parameter_count_ + degree) / degree;
  return static_cast<double>(segment_count) *
         (work_per_segment + generator_work_ +
          work_per_monomial_ * std::min(monomial_count, max_monomial_count));
}

bool has_expensive_flowpipe(const System& system) {
  constexpr int max_inexpensive_dimension = 7;
  if (!system.has_modes() && system.get_dimension() <= max_inexpensive_dimension) return false;
  const auto has_derivative = [&](const auto& predicate) {
    return system.network->has_location([&](const Location& location) {
      return std::ranges::any_of(location.flow.equations, predicate, &Equation::value);
    });
  };
  return (!system.get_parameters().empty() || has_derivative(&Expression::has_ranges)) &&
         has_derivative(&is_syntactically_nonlinear);
}

}  // namespace reachflow
