#include "core/regrid/tape_relaxation.h"

#include <algorithm>
#include <utility>

#include "core/support/precondition.h"

namespace reachflow::regrid {
namespace {

/// The cost of a call, which may use MPFR, relative to that of a sum or a product.
constexpr std::size_t operations_per_call = 30;

/// The Jacobian's derivative nodes are not needed, and may be undefined where the outputs are not.
std::vector<bool> find_needed_nodes(const Tape& tape) {
  std::vector<bool> is_needed(tape.value_node_count);
  for (std::size_t i = 0; i < tape.outputs.size(); ++i) {
    for (const Tape::Term& term : tape.outputs[i]) is_needed[term.node] = true;
    for (const int call : tape.restricted_calls[i]) is_needed[call] = true;
  }
  for (int index = tape.value_node_count - 1; index > tape.get_constant_node(); --index) {
    if (!is_needed[index]) continue;
    for (const Tape::Term& term : tape.nodes[index].terms) is_needed[term.node] = true;
    for (const int operand : tape.nodes[index].operands) is_needed[operand] = true;
  }
  return is_needed;
}

}  // namespace

RelaxableTape::RelaxableTape(std::span<const Expression> outputs)
    : tape_(compile_tape(outputs, time_axis + 1)) {
  REACHFLOW_EXPECTS(outputs.size() <= max_dimension);
  const std::vector<bool> is_needed = find_needed_nodes(tape_);
  for (int index = tape_.get_constant_node() + 1; index < tape_.value_node_count; ++index) {
    if (is_needed[index]) operations_.push_back({index, convert_terms(tape_.nodes[index].terms)});
  }
  for (const Tape::LinearCombination& output : tape_.outputs)
    outputs_.push_back(convert_terms(output));
}

std::vector<RelaxableTape::Term> RelaxableTape::convert_terms(
    const Tape::LinearCombination& terms) {
  std::vector<Term> converted;
  for (const Tape::Term& term : terms)
    converted.push_back({Ball<double>::from_rational(term.coefficient, term.enclosure), term.node});
  return converted;
}

std::optional<Relaxation> TapeRelaxer::relax_tape(const RelaxableTape& tape, const TimedBox& box) {
  if (!std::ranges::all_of(
          box, [](const Interval& side) { return side.get_magnitude() <= max_magnitude; }))
    return std::nullopt;
  Relaxation relaxation{.output_count = static_cast<int>(tape.outputs_.size()),
                        .domain = make_centered_box(box),
                        .image = {}};
  radius_ = relaxation.domain.radius;
  forms_.resize(tape.tape_.value_node_count);
  for (int j = 0; j < max_dimension; ++j) {
    forms_[j] = {.value = relaxation.domain.center[j], .radius = radius_[j]};
    forms_[j].gradient[j] = 1;
  }
  forms_[time_axis] = make_constant_form(box[time_axis]);
  forms_[tape.tape_.get_constant_node()] = {.value = 1};

  operation_count_ += tape.operations_.size() + tape.outputs_.size();
  std::optional<TapeEnclosure> intervals;
  for (const RelaxableTape::TapeOperation& operation : tape.operations_) {
    std::optional<AffineForm> form = relax_operation(tape, operation);
    if (!form) {
      // Interval arithmetic also applies on the boundary of a closed domain, as for sqrt at 0.
      if (!intervals) intervals.emplace(tape.tape_, box);
      form = make_constant_form(intervals->get_node_range(operation.node));
      operation_count_ += 2 * operations_per_call;
    }
    form->radius = inflate_bound(bound_linear_part(form->gradient) + form->error);
    if (!(form->bound_magnitude() <= max_magnitude)) return std::nullopt;
    forms_[operation.node] = *form;
  }
  for (std::size_t i = 0; i < tape.outputs_.size(); ++i) {
    const AffineRelaxation& output = relaxation.outputs[i] = relax_sum(tape.outputs_[i]);
    const double radius = inflate_bound(bound_linear_part(output.gradient) +
                                        bound_linear_part(output.error_gradient) + output.error);
    if (!(std::abs(output.value) + radius <= max_magnitude)) return std::nullopt;
    relaxation.image.center[i] = output.value;
    relaxation.image.radius[i] = radius;
  }
  return relaxation;
}

TapeRelaxer::AffineForm TapeRelaxer::make_constant_form(const Interval& range) {
  const double radius = range.get_radius();
  return {.value = range.get_midpoint(), .error = radius, .radius = radius};
}

double TapeRelaxer::bound_linear_part(const Vector& gradient) const {
  return compute_dot_product(compute_absolute_values(gradient), radius_);
}

std::optional<TapeRelaxer::AffineForm> TapeRelaxer::relax_operation(
    const RelaxableTape& tape, const RelaxableTape::TapeOperation& operation) {
  const Tape::Node& node = tape.tape_.nodes[operation.node];
  switch (node.kind) {
    case Tape::NodeKind::Leaf: break;  // `relax_tape` assigns these.
    case Tape::NodeKind::Sum: {
      const AffineRelaxation sum = relax_sum(operation.terms);
      return AffineForm{sum.value, sum.gradient,
                        inflate_bound(sum.error + bound_linear_part(sum.error_gradient))};
    }
    case Tape::NodeKind::Product: {
      const AffineForm& a = forms_[node.operands[0]];
      if (node.operands[0] != node.operands[1]) return multiply_forms(a, forms_[node.operands[1]]);
      return apply_quadratic_polynomial(
          a, {Ball<double>::enclose_rounded_value(a.value * a.value), {2 * a.value, 0}, {1, 0}}, 0);
    }
    case Tape::NodeKind::Call: return expand_call(node.function, forms_[node.operands[0]]);
  }
  std::unreachable();
}

AffineRelaxation TapeRelaxer::relax_sum(std::span<const RelaxableTape::Term> terms) const {
  AffineRelaxation sum;
  double magnitude = 0;
  for (const auto& [coefficient, node] : terms) {
    const AffineForm& form = forms_[node];
    sum.value += coefficient.midpoint * form.value;
    add_scaled_vector(sum.gradient, coefficient.midpoint, form.gradient);
    sum.error += std::abs(coefficient.midpoint) * form.error;
    magnitude += coefficient.bound_magnitude() * form.bound_magnitude();
    if (coefficient.radius == 0) continue;
    // The coefficient adds at most its radius times |v|. On the range of the node v, |v| is below
    // its chord, height + slope·(v - form.value).
    const double height = std::max(std::abs(form.value), form.radius);
    const double slope = height > 0 ? form.value / height : 0;
    sum.error += coefficient.radius * (height + form.error);
    add_scaled_vector(sum.error_gradient, coefficient.radius * slope, form.gradient);
  }
  sum.error = inflate_bound(sum.error + bound_relative_error(terms.size() + 4) * magnitude);
  return sum;
}

TapeRelaxer::AffineForm TapeRelaxer::multiply_forms(const AffineForm& a,
                                                    const AffineForm& b) const {
  AffineForm product{.value = a.value * b.value};
  add_scaled_vector(product.gradient, a.value, b.gradient);
  add_scaled_vector(product.gradient, b.value, a.gradient);
  // In the product of the linear parts, each y[j]² is within radius[j]²/2 of radius[j]²/2.
  double quadratic_error = bound_linear_part(a.gradient) * bound_linear_part(b.gradient);
  for (int j = 0; j < max_dimension; ++j) {
    const double half_square = (a.gradient[j] * radius_[j]) * (b.gradient[j] * radius_[j]) / 2;
    product.value += half_square;
    quadratic_error -= std::abs(half_square);
  }
  const double operand_error = a.error * b.bound_magnitude() + b.error * a.bound_magnitude();
  product.error =
      inflate_bound(quadratic_error + operand_error +
                    bound_relative_error(32) * a.bound_magnitude() * b.bound_magnitude());
  return product;
}

TapeRelaxer::AffineForm TapeRelaxer::apply_quadratic_polynomial(
    const AffineForm& argument, const std::array<Ball<double>, 3>& coefficients, double remainder) {
  const auto& [constant, linear, quadratic] = coefficients;
  const double radius = argument.radius;
  // δ² is within radius²/2 of radius²/2.
  const double half_square = quadratic.midpoint * radius * radius / 2;
  AffineForm result{.value = constant.midpoint + half_square};
  add_scaled_vector(result.gradient, linear.midpoint, argument.gradient);
  const double coefficient_error =
      constant.radius + (linear.radius + quadratic.radius * radius) * radius;
  const double magnitude =
      std::abs(constant.midpoint) + std::abs(linear.midpoint) * radius + std::abs(half_square);
  result.error = inflate_bound(std::abs(linear.midpoint) * argument.error + std::abs(half_square) +
                               remainder + coefficient_error + bound_relative_error(4) * magnitude);
  return result;
}

std::optional<TapeRelaxer::AffineForm> TapeRelaxer::expand_call(ElementaryFunction function,
                                                                const AffineForm& argument) {
  if (!get_function_definition(function).domain.has_in_interior(
          Interval::from_midpoint_radius(argument.value, argument.radius)))
    return std::nullopt;
  operation_count_ += operations_per_call;
  TaylorSeries<double>& series =
      series_.try_emplace(function, make_taylor_series<double>(function)).first->second;
  series.set_center(argument.value);
  const std::array coefficients{series.get_coefficient(0), series.get_coefficient(1),
                                series.get_coefficient(2)};
  const double remainder = series.bound_remainder(3, argument.radius);
  // A larger remainder gives a wider range than interval arithmetic does.
  const double variation =
      (coefficients[1].bound_magnitude() + coefficients[2].bound_magnitude() * argument.radius) *
      argument.radius;
  if (!(remainder <= variation + coefficients[0].radius)) return std::nullopt;
  return apply_quadratic_polynomial(argument, coefficients, remainder);
}

}  // namespace reachflow::regrid
