#include "core/regrid/flow_step.h"

#include "core/regrid/heuristics/hints.h"
#include "core/regrid/polytope_template.h"

namespace reachflow::regrid {
namespace {

/// Contains the states of `box` that satisfy `invariant`.
TimedBox restrict_to_invariant(const TimedBox& box, const ConstraintSet& invariant) {
  TimedBox contracted = box;
  return contract_timed_box(contracted, invariant) ? contracted : box;
}

}  // namespace

std::optional<FlowStep> FlowStep::validate_step(const GridMode& mode, const TimedBox& start,
                                                double duration, CenteredBox velocity_estimate,
                                                TapeRelaxer& relaxer) {
  const int dimension = mode.flow.get_output_count();
  for (int attempt = 0; attempt < max_enclosure_attempts; ++attempt) {
    TimedBox candidate = start;
    for (int j = 0; j < dimension; ++j) {
      candidate[j] = suggest_enclosure_side(start[j], duration, velocity_estimate.center[j],
                                            velocity_estimate.radius[j]);
    }
    const std::optional<Relaxation> relaxation =
        relaxer.relax_tape(mode.flow, restrict_to_invariant(candidate, mode.invariant));
    if (!relaxation) return std::nullopt;
    const CenteredBox& velocity = velocity_estimate = relaxation->image;
    // Until a run first reaches the boundary of `candidate`, its derivative is in `velocity`, so it
    // is in `tube`. If `tube` is in the interior, no run reaches that boundary.
    TimedBox tube = start;
    bool is_interior = true;
    for (int j = 0; j < dimension; ++j) {
      const Interval speed = Interval::from_midpoint_radius(velocity.center[j], velocity.radius[j]);
      tube[j] += compute_hull(0, duration * speed);
      is_interior = is_interior && candidate[j].get_lower() < tube[j].get_lower() &&
                    tube[j].get_upper() < candidate[j].get_upper();
    }
    if (is_interior)
      return FlowStep(duration, restrict_to_invariant(tube, mode.invariant), *relaxation);
  }
  return std::nullopt;
}

FlowStep::FlowStep(double duration, const TimedBox& tube, const Relaxation& relaxation)
    : duration_(duration), tube_(tube), relaxation_(relaxation) {
  Vector speeds = compute_absolute_values(relaxation.image.center);
  add_scaled_vector(speeds, 1, relaxation.image.radius);
  for (int i = 0; i < relaxation.output_count; ++i) {
    const AffineRelaxation& output = relaxation.outputs[i];
    const double acceleration =
        compute_dot_product(compute_absolute_values(output.gradient), speeds) +
        compute_dot_product(compute_absolute_values(output.error_gradient), speeds);
    rounding_weights_[i] = std::abs(relaxation.domain.center[i]) + relaxation.domain.radius[i] +
                           duration * (speeds[i] + duration * acceleration);
  }
}

// The proof is in docs/regridding.md, "One step". It holds for any adjoint at the start of the
// step; Heun's method makes the residual of third order.
template <int Dimension>
void FlowStep::substitute_bounds(std::span<LinearBound> bounds) const {
  const double h = duration_;
  const double half_step = h / 2;
  const double curvature_weight = h / 12;
  const CenteredBox& domain = relaxation_.domain;
  const CenteredBox& velocity = relaxation_.image;
  for (LinearBound& bound : bounds) {
    const Vector end_adjoint = bound.direction;
    const LinearBound end_rate = relaxation_.combine_outputs<Dimension>(end_adjoint);
    Vector start_adjoint{};
    for (int j = 0; j < Dimension; ++j)
      start_adjoint[j] = end_adjoint[j] + h * end_rate.direction[j];
    const Vector predicted_rate = relaxation_.combine_outputs<Dimension>(start_adjoint).direction;
    for (int j = 0; j < Dimension; ++j)
      start_adjoint[j] += half_step * (predicted_rate[j] - end_rate.direction[j]);
    const LinearBound start_rate = relaxation_.combine_outputs<Dimension>(start_adjoint);

    double offset = bound.offset + half_step * (start_rate.offset + end_rate.offset);
    double magnitude = std::abs(bound.offset);
    for (int j = 0; j < Dimension; ++j) {
      const double change = start_adjoint[j] - end_adjoint[j];
      const double residual =
          half_step * (start_rate.direction[j] + end_rate.direction[j]) - change;
      const double slope = h * (end_rate.direction[j] - start_rate.direction[j]);
      const double curvature = slope * velocity.center[j] + std::abs(slope) * velocity.radius[j];
      offset += std::abs(residual) * domain.radius[j] + curvature_weight * curvature -
                change * domain.center[j];
      magnitude += (std::abs(start_adjoint[j]) + std::abs(end_adjoint[j])) * rounding_weights_[j];
    }
    bound = {start_adjoint, bound_rounded_sum(offset, magnitude)};
  }
}

// This is the inner loop of regridding, so each dimension has its own unrolled code.
void FlowStep::run_back_substitution(std::span<LinearBound> bounds) const {
  switch (relaxation_.output_count) {
    case 1:
    case 2: substitute_bounds<2>(bounds); break;
    case 3: substitute_bounds<3>(bounds); break;
    default: substitute_bounds<max_dimension>(bounds);
  }
}

}  // namespace reachflow::regrid
