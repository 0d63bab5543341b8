#include "core/backward/back_substitution.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/backward/heuristics/hints.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

/// This order of the arguments maps NaN to 0.
double clamp_position(float position) { return std::min(1.0F, std::max(0.0F, position)); }

}  // namespace

BackSubstitution::BackSubstitution(int variable_count, std::size_t block_count)
    : positions_(block_count) {
  for (std::vector<LaneArray>& coefficients : adjoint_) coefficients.resize(variable_count);
}

void BackSubstitution::append_step(RelaxedStep step) {
  const std::size_t node_count = step.graph->nodes.size();
  for (std::vector<LaneArray>& weights : weights_)
    weights.resize(std::max(weights.size(), node_count));
  trace_.planes.resize(trace_.planes.size() + node_count);
  for (std::vector<PlanePositions>& positions : positions_) {
    positions.resize(positions.size() + step.variables.size());
    positions.resize(trace_.planes.size(), suggest_initial_positions());
  }
  steps_.push_back(std::move(step));
}

void BackSubstitution::select_planes(const Relaxation& relaxation, std::size_t node,
                                     const LaneArray& weight, const PlanePositions& positions,
                                     SelectedPlanes& selected) const {
  for (int lane = 0; lane < lane_count; ++lane) {
    const std::uint8_t side = weight[lane] > 0 ? 1 : 0;
    const std::span<const RelaxationPlane> planes = relaxation.get_planes(node, side);
    const int last = static_cast<int>(planes.size()) - 1;
    const double position = clamp_position(positions[side][lane]) * last;
    const int index = static_cast<int>(position);
    const double fraction = position - index;
    const RelaxationPlane& a = planes[index];
    const RelaxationPlane& b = planes[std::min(index + 1, last)];
    const auto interpolate = [&](double from, double to) { return from + fraction * (to - from); };
    selected.slopes[0][lane] = interpolate(a.slopes[0], b.slopes[0]);
    selected.slopes[1][lane] = interpolate(a.slopes[1], b.slopes[1]);
    selected.offset[lane] = interpolate(a.offset, b.offset);
    selected.radius[lane] = interpolate(a.radius, b.radius);
    selected.sides[lane] = side;
  }
}

/// Computes `weights_[order]` from `adjoint_[order]`. Order 0 also selects `planes`.
void BackSubstitution::sweep_graph(const RelaxedStep& step, int order,
                                   const PlanePositions* positions, SelectedPlanes* planes) {
  const RelaxationGraph& graph = *step.graph;
  LaneArray* const weights = weights_[order].data();
  std::fill_n(weights, graph.nodes.size(), LaneArray::Zero());
  for (const auto& [index, node] : graph.outputs) weights[node] = adjoint_[order][index];
  for (std::size_t i = graph.nodes.size(); i-- > step.variables.size();) {
    const RelaxationGraph::Node& node = graph.nodes[i];
    const LaneArray weight = weights[i];
    if (node.kind == RelaxationGraph::NodeKind::Sum) {
      for (const RelaxationGraph::Term& term : node.terms)
        weights[term.node] += term.coefficient * weight;
      if (order > 0) continue;
      const RelaxationPlane& plane = step.relaxation.get_planes(i, 0).front();
      planes[i].offset = plane.offset;
      planes[i].radius = plane.radius;
    } else {
      if (order == 0) select_planes(step.relaxation, i, weight, positions[i], planes[i]);
      weights[node.operands[0]] += planes[i].slopes[0] * weight;
      weights[node.operands[1]] += planes[i].slopes[1] * weight;
    }
  }
  operation_count_ += graph.nodes.size() + graph.term_count;
}

/// Returns c, and sets `trace_.adjoint` to m, such that `adjoint_[0]`·(state after the jump) <=
/// m·(state before it) + c.
LaneArray BackSubstitution::substitute_jump(const RelaxedStep& step,
                                            const PlanePositions* positions,
                                            SelectedPlanes* planes) {
  sweep_graph(step, 0, positions, planes);
  LaneArray bound = LaneArray::Zero();
  for (std::size_t i = step.variables.size(); i < step.graph->nodes.size(); ++i) {
    const LaneArray& weight = planes[i].weight = weights_[0][i];
    bound += weight * planes[i].offset + weight.abs() * planes[i].radius;
  }
  std::copy_n(weights_[0].begin(), step.variables.size(), trace_.adjoint.begin());
  return bound;
}

/// The same for a time step, except for the rounding of the sum that gives m.
LaneArray BackSubstitution::substitute_flow(const RelaxedStep& step,
                                            const PlanePositions* positions,
                                            SelectedPlanes* planes) {
  const std::size_t variable_count = step.variables.size();
  for (int order = 0; order <= degree; ++order) {
    sweep_graph(step, order, positions, planes);
    const double factor = step.duration / (order + 1);
    for (std::size_t i = 0; i < variable_count; ++i)
      adjoint_[order + 1][i] = factor * weights_[order][i];
  }
  LaneArray bound = LaneArray::Zero();
  const double quarter_step = step.duration / 4;
  for (std::size_t i = variable_count; i < step.graph->nodes.size(); ++i) {
    // The Bernstein coefficients of the multiplier.
    const LaneArray first = weights_[0][i];
    const LaneArray second = first + weights_[1][i] * (1.0 / 3);
    const LaneArray third = second + (weights_[1][i] + weights_[2][i]) * (1.0 / 3);
    const LaneArray fourth = first + weights_[1][i] + weights_[2][i] + weights_[3][i];
    planes[i].weight = quarter_step * (first + second + third + fourth);
    const LaneArray absolute =
        quarter_step * (first.abs() + second.abs() + third.abs() + fourth.abs());
    bound += planes[i].weight * planes[i].offset + absolute * planes[i].radius;
  }
  LaneArray residual = LaneArray::Zero();
  for (std::size_t i = 0; i < variable_count; ++i) {
    const LaneArray& last = adjoint_[degree + 1][i];
    residual += last * step.variables[i].drift + last.abs() * step.variables[i].drift_radius;
    trace_.adjoint[i] = adjoint_[0][i] + (adjoint_[1][i] + adjoint_[2][i] + adjoint_[3][i] + last);
  }
  trace_.discretization_error += residual;
  return bound + residual;
}

/// Moves a part of `adjoint`, the weight of a variable in `range`, into the returned bound. That
/// part is the multiplier of the constraint that has cut `range`.
LaneArray BackSubstitution::substitute_cut(const Interval& range, const PlanePositions& positions,
                                           SelectedPlanes& selected, LaneArray& adjoint) const {
  const LaneArray total = selected.weight = adjoint;
  for (int lane = 0; lane < lane_count; ++lane) {
    const std::uint8_t side = selected.sides[lane] = total[lane] > 0 ? 1 : 0;
    adjoint[lane] *= 1 - clamp_position(positions[side][lane]);
  }
  const LaneArray multiplier = total - adjoint;
  const double rounding = bound_relative_error(8) * range.get_magnitude();
  return multiplier * range.get_midpoint() + multiplier.abs() * range.get_radius() +
         total.abs() * rounding;
}

/// Bounds the excess of the bound at any time of `step` over the linear interpolation between its
/// ends. `substitute_flow` must have just run on `step`.
LaneArray BackSubstitution::bound_curvature(const RelaxedStep& step,
                                            const SelectedPlanes* planes) const {
  // Entry j - 1 bounds τ - τ^(j + 1) on [0, 1].
  constexpr std::array<double, degree> max_deviations{0.251, 0.386, 0.474};
  LaneArray curvature = LaneArray::Zero();
  for (int order = 1; order <= degree; ++order) {
    // An upper bound on the negated coefficient of τ^(order + 1).
    LaneArray coefficient = LaneArray::Zero();
    for (std::size_t i = 0; i < step.variables.size(); ++i) {
      const Interval& start = step.variables[i].start;
      const LaneArray& adjoint = adjoint_[order + 1][i];
      coefficient += adjoint.abs() * start.get_radius() - adjoint * start.get_midpoint();
    }
    for (std::size_t i = step.variables.size(); i < step.graph->nodes.size(); ++i) {
      const LaneArray weight = step.duration * weights_[order][i];
      coefficient -= weight * planes[i].offset / (order + 1);
      curvature += weight.abs() * planes[i].radius * (order / 8.0);
    }
    // Unlike a maximum with 0, this propagates NaN.
    curvature += max_deviations[order - 1] * (coefficient + coefficient.abs()) / 2;
  }
  return curvature;
}

std::array<FormBounds, forms_per_block> BackSubstitution::bound_forms(
    std::size_t block, std::span<const LinearForm* const> forms,
    const std::array<double, forms_per_block>& tolerances, double learning_rate) {
  REACHFLOW_EXPECTS(!steps_.empty() && forms.size() <= forms_per_block);
  trace_.adjoint.assign(adjoint_[0].size(), LaneArray::Zero());
  LaneArray tolerance = LaneArray::Zero();
  for (std::size_t j = 0; j < forms.size(); ++j) {
    const auto lane = static_cast<int>(2 * j);
    for (const auto& [variable, coefficient] : *forms[j]) {
      REACHFLOW_EXPECTS(coefficient.get_lower() == coefficient.get_upper());
      trace_.adjoint[variable].segment<2>(lane) << coefficient.get_lower(),
          -coefficient.get_lower();
    }
    tolerance.segment<2>(lane) = tolerances[j];
  }
  trace_.first_step = steps_.size();
  trace_.first_plane = trace_.planes.size();
  trace_.discretization_error.setZero();
  LaneArray bound = LaneArray::Zero();
  LaneArray curvature = LaneArray::Zero();
  LaneArray rounded_magnitude = LaneArray::Zero();
  for (bool has_stopped = false; !has_stopped;) {
    const RelaxedStep& step = steps_[--trace_.first_step];
    trace_.first_plane -= step.graph->nodes.size();
    const PlanePositions* const positions = positions_[block].data() + trace_.first_plane;
    SelectedPlanes* const planes = trace_.planes.data() + trace_.first_plane;
    std::swap(adjoint_[0], trace_.adjoint);
    bound += step.is_jump() ? substitute_jump(step, positions, planes)
                            : substitute_flow(step, positions, planes);
    if (&step == &steps_.back() && !step.is_jump()) curvature = bound_curvature(step, planes);
    LaneArray loss = LaneArray::Zero();
    rounded_magnitude += bound.abs();
    for (std::size_t i = 0; i < step.variables.size(); ++i) {
      rounded_magnitude += trace_.adjoint[i].abs() * step.variables[i].magnitude;
      loss += trace_.adjoint[i].abs() * step.variables[i].truncation_loss;
    }
    for (const auto& [i, bounds] : step.cuts) {
      bound += substitute_cut(step.variables[i].start, positions[i], planes[i], trace_.adjoint[i]);
      rounded_magnitude += bound.abs();
    }
    has_stopped = trace_.first_step == 0 || (loss <= tolerance).all();
  }
  trace_.discretization_error += curvature;

  const auto bound_lane = [&](int lane) {
    Interval sum =
        Interval(bound[lane]) + inflate_bound(2 * unit_roundoff * rounded_magnitude[lane]);
    for (std::size_t i = 0; i < trace_.adjoint.size(); ++i) {
      const double adjoint = trace_.adjoint[i][lane];
      if (!std::isfinite(adjoint)) return infinity;
      sum += adjoint * steps_[trace_.first_step].variables[i].start;
    }
    return sum.get_upper();
  };
  std::array<FormBounds, forms_per_block> bounds;
  for (std::size_t j = 0; j < forms.size(); ++j) {
    const auto lane = static_cast<int>(2 * j);
    bounds[j] = {
        .end = {-bound_lane(lane + 1), bound_lane(lane)},
        .curvature = {-inflate_bound(curvature[lane + 1]), inflate_bound(curvature[lane])}};
  }
  if (learning_rate > 0) {
    suggest_positions(steps_, trace_, learning_rate, positions_[block]);
    suggest_cut_positions(steps_, trace_, positions_[block]);
  }
  return bounds;
}

}  // namespace reachflow
