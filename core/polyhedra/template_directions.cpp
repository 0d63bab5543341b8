#include "core/polyhedra/template_directions.h"

#include <algorithm>
#include <cmath>
#include "core/polyhedra/heuristics/hints.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

/// Encloses `form` + `constant` at each vertex, followed by `form` at each ray.
Box evaluate_on_generators(const LinearForm& form, const VRepresentation& generators,
                           const Interval& constant = 0) {
  Box values;
  for (const Box& vertex : generators.vertices)
    values.push_back(enclose_form(form, vertex) + constant);
  for (const Box& ray : generators.rays) values.push_back(enclose_form(form, ray));
  return values;
}

/// Encloses the supremum over a polyhedron, given the result of `evaluate_on_generators`.
Interval enclose_maximum(const Box& values, std::size_t vertex_count) {
  const auto is_increasing = [](const Interval& slope) { return slope.get_upper() > 0; };
  if (std::ranges::any_of(std::span(values).subspan(vertex_count), is_increasing))
    return Interval::make_entire_line();
  const auto find_max_endpoint = [&](auto end) {
    return std::invoke(
        end, *std::ranges::max_element(values.begin(), values.begin() + vertex_count, {}, end));
  };
  return {find_max_endpoint(&Interval::get_lower), find_max_endpoint(&Interval::get_upper)};
}

}  // namespace

TemplateDirections::TemplateDirections(std::span<const DirectionVector> directions, int dimension)
    : dimension_(dimension) {
  const auto is_finite = [](double component) { return std::isfinite(component); };
  for (const DirectionVector& direction : directions) {
    if (std::ssize(direction) != dimension || !std::ranges::all_of(direction, is_finite)) continue;
    for (const double sign : {1.0, -1.0}) {
      LinearExpression& terms = terms_.emplace_back();
      LinearForm& form = forms_.emplace_back();
      for (int axis = 0; axis < std::ssize(direction); ++axis) {
        if (direction[axis] == 0) continue;
        terms.emplace_back(axis, sign * direction[axis]);
        form.push_back({axis, sign * direction[axis]});
      }
    }
  }
}

TemplateDirections::SupportValues TemplateDirections::compute_support_values(
    const Polyhedron& states) const {
  const VRepresentation generators = states.get_generators();
  SupportValues support_values;
  for (std::size_t k = 0; k < forms_.size(); ++k) {
    const Interval maximum =
        enclose_maximum(evaluate_on_generators(forms_[k], generators), generators.vertices.size());
    support_values.push_back(std::ceil(maximum.get_upper()));
    if (std::ceil(maximum.get_lower()) == support_values.back()) continue;
    const std::optional<Rational> exact = states.compute_supremum(terms_[k]);
    support_values.back() = exact ? std::ceil(enclose_rational(*exact).get_upper()) : infinity;
  }
  return support_values;
}

Polyhedron TemplateDirections::make_polyhedron(const SupportValues& support_values) const {
  Polyhedron result(dimension_);
  for (std::size_t k = 0; k < support_values.size(); ++k) {
    if (support_values[k] < infinity)
      result.intersect_set_with(make_half_space(k, support_values[k]));
  }
  return result;
}

std::vector<AffineForm> TemplateDirections::compute_lie_derivatives(
    std::span<const Expression> derivatives) const {
  std::vector<AffineForm> forms;
  for (const LinearExpression& terms : terms_) {
    std::vector<Expression> parts;
    for (const auto& [axis, coefficient] : terms)
      parts.push_back(Expression::make_constant(coefficient) * derivatives[axis]);
    forms.emplace_back(Expression::make_sum(std::move(parts)), dimension_);
  }
  return forms;
}

void TemplateDirections::tighten_reach_set(Polyhedron& reach, const SupportValues& start,
                                           std::span<const AffineForm> rates) const {
  REACHFLOW_EXPECTS(start.size() == forms_.size() && rates.size() == forms_.size());
  bool has_improved = true;
  for (int sweep = 0; sweep < polyhedra_tuning::max_sweep_count && has_improved; ++sweep) {
    has_improved = false;
    const VRepresentation generators = reach.get_generators();
    const std::size_t vertex_count = generators.vertices.size();
    const Box box = generators.get_bounding_box();
    for (std::size_t k = 0; k < forms_.size(); ++k) {
      Box values = evaluate_on_generators(forms_[k], generators);
      const double current_bound = enclose_maximum(values, vertex_count).get_upper();
      if (current_bound <= start[k] + 0.5) continue;
      LinearForm form;
      for (const auto& [axis, coefficient] : rates[k].terms)
        form.push_back({axis, enclose_rational(coefficient)});
      const Interval nonlinear_range =
          rates[k].nonlinear_part ? TapeEnclosure(*rates[k].nonlinear_part, box).get_output(0) : 0;
      const Box derivatives = evaluate_on_generators(
          form, generators, enclose_rational(rates[k].offset) + nonlinear_range);
      double offset = start[k];
      if (enclose_maximum(derivatives, vertex_count).get_upper() > 0) {
        const double hint = suggest_multiplier(std::span(values).first(vertex_count),
                                               std::span(derivatives).first(vertex_count));
        // Where the derivative is nonnegative, value <= value + y·derivative for any y >= 0.
        const double y = hint > 0 && hint < infinity ? hint : 0;
        for (std::size_t i = 0; i < values.size(); ++i) values[i] += y * derivatives[i];
        offset = std::max(offset, std::ceil(enclose_maximum(values, vertex_count).get_upper()));
      }
      if (!(offset < current_bound)) continue;
      reach.intersect_set_with(make_half_space(k, offset));
      has_improved = has_improved || current_bound - offset > 1;
    }
  }
}

}  // namespace reachflow
