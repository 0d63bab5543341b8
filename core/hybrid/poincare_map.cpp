#include "core/hybrid/poincare_map.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/hybrid/heuristics/hints.h"
#include "core/sets/image.h"
#include "core/support/precondition.h"
#include "core/taylor/range.h"

namespace reachflow {
namespace {

/// Contains `problem.start.set`, and has `new_parameter_count` unused parameters at the end.
ConstrainedImageSet extend_basis(const CrossingProblem& problem, int new_parameter_count) {
  const auto [degree, max_term_pairs] =
      suggest_crossing_basis(problem.mode.is_affine, *problem.mode.accuracy, problem.refinement);
  return problem.start.set.change_basis(degree, max_term_pairs, new_parameter_count);
}

/// Converts any hint to a polynomial over `basis`. Missing and non-finite coefficients are zero.
TaylorModel to_polynomial(const PolynomialHint& hint, const BasisPtr& basis) {
  TaylorModel polynomial(basis, 0, std::clamp(hint.degree, 0, basis->get_degree()));
  const std::span<double> row = polynomial.get_row(0);
  for (std::size_t i = 0; i < std::min(row.size(), hint.coefficients.size()); ++i)
    row[i] = std::isfinite(hint.coefficients[i]) ? hint.coefficients[i] : 0;
  return polynomial;
}

/// Returns the affine model in the last parameter whose values cover `range`.
TaylorModel make_range_parameter(const BasisPtr& basis, const Interval& range) {
  TaylorModel model(basis, 0, 1);
  model.get_row(0).front() = range.get_midpoint();
  model.get_row(0).back() = range.get_radius();
  return model;
}

TaylorModel compute_residual(const GuardSurface& surface, std::span<const TaylorModel> rows,
                             const TaylorModel& level) {
  TaylorModel residual = std::move(enclose_image(surface.function, rows).front());
  residual.add_scaled_operand(-1, level);
  return residual;
}

/// Projects each run along the flow onto g = `level`, by -f/ġ times its residual. `rate` must
/// contain ġ between each state and its projection.
std::optional<ConstrainedImageSet> project_onto_surface(const CompiledMode& mode,
                                                        const GuardSurface& surface,
                                                        const ConstrainedImageSet& states,
                                                        const TaylorModel& level, Interval rate) {
  std::vector<TaylorModel> rows = states.get_rows();
  promote_errors(rows);
  const TaylorModel residual = compute_residual(surface, rows, level);
  Box neighborhood = states.get_bounding_box();
  const double time = (enclose_range(residual) / rate).get_magnitude();
  const std::optional<Box> velocities =
      enclose_velocities(mode.timed_dynamics->tape, neighborhood, time);
  if (!velocities) return std::nullopt;
  // The remaining time is short, so ġ has a tighter enclosure over it than over the whole window.
  for (std::size_t i = 0; i < neighborhood.size(); ++i)
    neighborhood[i] += make_symmetric_interval(time) * (*velocities)[i];
  rate =
      intersect_enclosures(rate, TapeEnclosure(surface.lie_derivative, neighborhood).get_output(0));
  for (std::size_t i = 0; i < neighborhood.size(); ++i)
    rows[i].add_scaled_operand(-(*velocities)[i] / rate, residual);
  // A constraint with one term has the coefficient 1.
  if (surface.constraint.form.size() == 1) rows[surface.constraint.form.front().axis] = level;
  return ConstrainedImageSet(std::move(rows), states.get_variable_count(),
                             states.get_constraints());
}

/// Extends `rate` by each step that ends at or after the scaled time `from`, and aborts the
/// integration if `rate` then contains zero.
TimeMap::StepCallback make_transversality_callback(const GuardSurface& surface, Interval& rate,
                                                   double from) {
  return [&surface, &rate, from](const Flowpipe& flowpipe) {
    if (flowpipe.get_local_time().get_upper() >= from)
      rate = compute_hull(rate, enclose_lie_derivative(surface, flowpipe.get_time_interval_set()));
    return !rate.contains(0);
  };
}

/// Integrates from `earlier_set` to estimates of the crossing times, which must not precede the
/// window. Extends `rate` to cover all times from the start of the window.
std::optional<ConstrainedImageSet> integrate_earlier_set(const CrossingProblem& problem,
                                                         const TimePointSet& earlier_set,
                                                         const GuardSurface& surface,
                                                         Interval& rate) {
  const TaylorModel value =
      std::move(enclose_image(surface.function, problem.start.set.get_rows()).front());
  const Interval time_offset = Interval(problem.start.time) - earlier_set.time;
  const TaylorModel durations =
      to_polynomial(suggest_initial_durations(value, rate, time_offset.get_upper(), problem.window),
                    value.get_basis());
  const Interval range = enclose_range(durations);
  if (!(range.get_lower() >= time_offset.get_upper())) return std::nullopt;
  return TimeMap(problem.mode, problem.refinement, problem.horizon)
      .integrate_set_for_variable_duration(
          earlier_set.set, durations,
          make_transversality_callback(surface, rate, (time_offset / range).get_lower()));
}

/// Newton's method for the crossing time. Each step is a validated integration that extends `rate`,
/// so the projection is sound after any number of steps of any length.
std::optional<ConstrainedImageSet> iterate_newton(const CrossingProblem& problem,
                                                  const GuardSurface& surface,
                                                  ConstrainedImageSet states, Interval rate,
                                                  bool is_thick) {
  const TaylorModel level =
      is_thick ? make_range_parameter(states.get_basis(), surface.constraint.outer)
               : TaylorModel::make_constant(states.get_basis(), surface.constraint.outer);
  const TimeMap time_map(problem.mode, problem.refinement, problem.horizon);
  NewtonScales scales{.initial_residual_norm = 0,
                      .min_rate = rate.get_mignitude(),
                      .window = problem.window,
                      .horizon = problem.horizon};
  const int max_iterations = suggest_hybrid_work_limits().max_newton_iterations;
  for (int iteration = 0; iteration < max_iterations; ++iteration) {
    const TaylorModel residual = compute_residual(surface, states.get_rows(), level);
    if (iteration == 0) scales.initial_residual_norm = residual.compute_norm();
    const std::optional<PolynomialHint> step =
        suggest_newton_step(surface.lie_derivative, states, residual, scales);
    if (!step) break;
    std::optional<ConstrainedImageSet> next = time_map.integrate_set_for_variable_duration(
        states, to_polynomial(*step, states.get_basis()),
        make_transversality_callback(surface, rate, 0));
    if (!next) return std::nullopt;
    states = std::move(*next);
  }
  return project_onto_surface(problem.mode, surface, states, level, rate);
}

/// Runs that never jump are mapped too, to times outside the window. If those times extend
/// significantly beyond the window, a constraint excludes them. No run is lost: every jump occurs
/// within the window. The last row must be the elapsed time at the start of the window.
ConstrainedImageSet constrain_crossing_time(const ConstrainedImageSet& image_set, double window) {
  std::vector<TaylorModel> rows = image_set.get_rows();
  std::vector<RangeConstraint> constraints = image_set.get_constraints();
  TaylorModel crossing_time = rows[image_set.get_time_axis()];
  crossing_time.add_scaled_operand(-1, rows.back());
  rows.pop_back();
  if (is_window_constraint_suggested(crossing_time, window)) {
    constraints.push_back(
        RangeConstraint::make_axis_range(static_cast<int>(rows.size()), {0, window}));
    rows.push_back(std::move(crossing_time));
  }
  return {std::move(rows), image_set.get_variable_count(), std::move(constraints)};
}

}  // namespace

/// The solutions stay in any box whose interior contains `box` + [-time, time]·f(that box).
std::optional<Box> enclose_velocities(const Tape& dynamics, const Box& box, double time) {
  Box a_priori_box = box;
  const int max_attempts = suggest_hybrid_work_limits().max_a_priori_attempts;
  for (int attempt = 0; attempt < max_attempts; ++attempt) {
    Box velocities = TapeEnclosure(dynamics, a_priori_box).get_outputs();
    bool is_contained = true;
    for (std::size_t i = 0; i < box.size(); ++i) {
      const double distance = round_product_up(time, velocities[i].get_magnitude());
      const Interval picard_image = box[i] + make_symmetric_interval(distance);
      is_contained = is_contained && a_priori_box[i].get_lower() < picard_image.get_lower() &&
                     picard_image.get_upper() < a_priori_box[i].get_upper();
      a_priori_box[i] = box[i] + make_symmetric_interval(suggest_a_priori_margin(box[i], distance));
    }
    if (is_contained) return velocities;
  }
  return std::nullopt;
}

Interval enclose_lie_derivative(const GuardSurface& surface, const Enclosure& states) {
  const Interval box_range =
      TapeEnclosure(surface.lie_derivative, states.get_bounding_box()).get_output(0);
  if (!is_rate_refinement_suggested(box_range)) return box_range;
  const TaylorModel rate =
      std::move(enclose_image(surface.lie_derivative, states.get_image_set().get_rows()).front());
  const Interval range = intersect_enclosures(box_range, enclose_range(rate));
  if (!range.contains(0)) return range;
  const int bisection_count = suggest_hybrid_work_limits().lie_derivative_bisections;
  return intersect_enclosures(range, {-compute_upper_bound(rate.make_negation(), bisection_count),
                                      compute_upper_bound(rate, bisection_count)});
}

std::optional<ConstrainedImageSet> enclose_poincare_map(const CrossingProblem& problem,
                                                        const GuardSurface& surface, Interval rate,
                                                        bool is_thick) {
  REACHFLOW_EXPECTS(!rate.contains(0) && surface.constraint.outer.is_finite());
  if (!is_thick && problem.earlier_set && is_earlier_start_suggested(rate)) {
    Interval extended_rate = rate;
    std::optional<ConstrainedImageSet> result =
        integrate_earlier_set(problem, *problem.earlier_set, surface, extended_rate);
    if (result) result = iterate_newton(problem, surface, std::move(*result), extended_rate, false);
    if (result) return result;
  }
  // The last row preserves the elapsed time at the start of the window.
  const ConstrainedImageSet start = extend_basis(problem, is_thick ? 1 : 0);
  std::vector<TaylorModel> rows = start.get_rows();
  rows.push_back(start.get_rows()[start.get_time_axis()]);
  const std::optional<ConstrainedImageSet> image_set = iterate_newton(
      problem, surface, {std::move(rows), start.get_variable_count(), start.get_constraints()},
      rate, is_thick);
  return image_set ? std::optional(constrain_crossing_time(*image_set, problem.window))
                   : std::nullopt;
}

std::optional<ConstrainedImageSet> enclose_time_window(const CrossingProblem& problem) {
  const Interval times(0, problem.window);
  if (is_time_parameter_suggested(problem.window, problem.horizon)) {
    const ConstrainedImageSet states = extend_basis(problem, 1);
    return TimeMap(problem.mode, problem.refinement, problem.horizon)
        .integrate_set_for_variable_duration(states,
                                             make_range_parameter(states.get_basis(), times), {});
  }
  const std::optional<Box> velocities = enclose_velocities(
      problem.mode.timed_dynamics->tape, problem.start.set.get_bounding_box(), problem.window);
  if (!velocities) return std::nullopt;
  std::vector<TaylorModel> rows = problem.start.set.get_rows();
  for (std::size_t i = 0; i < velocities->size(); ++i)
    rows[i].add_term(0, 0, times * (*velocities)[i]);
  return ConstrainedImageSet(std::move(rows), problem.start.set.get_variable_count(),
                             problem.start.set.get_constraints());
}

}  // namespace reachflow
