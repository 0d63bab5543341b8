#include "core/regrid/polytope_template.h"

#include <algorithm>
#include <utility>

#include "core/regrid/heuristics/hints.h"

namespace reachflow::regrid {
namespace {

/// Solves the affine `constraint` for each of its variables in turn.
bool contract_box_by_form(TimedBox& box, const RangeConstraint& constraint) {
  for (const auto& [axis, coefficient] : constraint.form) {
    Interval rest = constraint.outer;
    for (const LinearTerm& other : constraint.form) {
      if (other.axis != axis) rest += -(other.coefficient * box[other.axis]);
    }
    const std::optional<Interval> side = intersect_intervals(box[axis], rest / coefficient);
    if (!side) return false;
    box[axis] = *side;
  }
  return true;
}

}  // namespace

bool contract_timed_box(TimedBox& box, const ConstraintSet& constraints) {
  return !constraints.is_infeasible() &&
         std::ranges::all_of(constraints.get_constraints(), [&](const RangeConstraint& constraint) {
           const Interval value = constraint.enclose_value(box);
           return constraint.outer.contains(value) ||
                  (constraint.outer.intersects(value) && contract_box_by_form(box, constraint));
         });
}

Vector get_form_normal(const LinearForm& form) {
  Vector normal{};
  for (const auto& [axis, coefficient] : form) {
    if (axis != time_axis) normal[axis] = coefficient.get_midpoint();
  }
  return normal;
}

PolytopeTemplate::PolytopeTemplate(int dimension, const Vector& tile_size,
                                   std::span<const Vector> constraint_normals)
    : dimension_(dimension) {
  for (int j = 0; j < dimension; ++j) {
    Vector unit{};
    unit[j] = 1;
    add_normal_pair(unit);
  }
  for (const Vector& normal : constraint_normals) add_normal_pair(normal);
  for (const Vector& normal : suggest_normals(dimension, tile_size)) add_normal_pair(normal);
  set_tile_size(tile_size);
}

void PolytopeTemplate::set_tile_size(const Vector& tile_size) {
  row_weights_.clear();
  for (const Vector& normal : normals_)
    row_weights_.push_back(1 / compute_dot_product(compute_absolute_values(normal), tile_size));
}

void PolytopeTemplate::add_normal_pair(const Vector& normal) {
  if (normal == Vector() || std::ranges::contains(normals_, normal)) return;
  Vector negated{};
  add_scaled_vector(negated, -1, normal);
  normals_.append_range(std::array{normal, negated});
}

Polytope PolytopeTemplate::make_polytope(const TimedBox& box) const {
  const CenteredBox centered = make_centered_box(box);
  Polytope polytope;
  for (const Vector& normal : normals_) polytope.push_back(bound_box_support(centered, normal));
  return polytope;
}

std::optional<TimedBox> PolytopeTemplate::get_bounding_box(const Polytope& polytope,
                                                           const Interval& time) const {
  TimedBox box;
  box[time_axis] = time;
  for (int j = 0; j < dimension_; ++j) {
    if (-polytope[2 * j + 1] > polytope[2 * j]) return std::nullopt;
    box[j] = {-polytope[2 * j + 1], polytope[2 * j]};
  }
  return box;
}

double PolytopeTemplate::bound_support(const Polytope& polytope, const Vector& direction,
                                       double cutoff) const {
  const DualSolution dual =
      suggest_dual_solution({dimension_, normals_, row_weights_, polytope}, direction, cutoff);
  // For multipliers m >= 0, c·x <= Σ m·offset + (c - Σ m·normal)·x, and the bounding box bounds the
  // last term. With c = 0, a negative bound is a contradiction.
  Vector residual = dual.is_ray ? Vector() : direction;
  Vector residual_magnitude = compute_absolute_values(residual);
  double value = 0;
  double magnitude = 0;
  for (const auto& [row, multiplier] : dual.multipliers) {
    if (!(multiplier > 0) || row >= normals_.size()) continue;
    value += multiplier * polytope[row];
    magnitude += multiplier * std::abs(polytope[row]);
    add_scaled_vector(residual, -multiplier, normals_[row]);
    add_scaled_vector(residual_magnitude, multiplier, compute_absolute_values(normals_[row]));
  }
  for (int j = 0; j < dimension_; ++j) {
    const double upper = polytope[2 * j];
    const double lower = -polytope[2 * j + 1];
    value += residual[j] * (residual[j] > 0 ? upper : lower);
    magnitude += residual_magnitude[j] * (std::abs(upper) + std::abs(lower));
  }
  const double bound = bound_rounded_sum(value, magnitude);
  if (!dual.is_ray) return bound;
  return bound < 0 ? -infinity : infinity;
}

Polytope PolytopeTemplate::translate_polytope(Polytope polytope, const Interval& duration,
                                              const CenteredBox& velocity) const {
  for (std::size_t row = 0; row < normals_.size(); ++row) {
    const double speed = bound_box_support(velocity, normals_[row]);
    const double shift = speed * (speed > 0 ? duration.get_upper() : duration.get_lower());
    polytope[row] =
        bound_rounded_sum(polytope[row] + shift, std::abs(polytope[row]) + std::abs(shift));
  }
  return polytope;
}

void PolytopeTemplate::cut_parallel_rows(Polytope& polytope, const TimedBox& box,
                                         const RangeConstraint& constraint) const {
  const Vector normal = get_form_normal(constraint.form);
  const auto found = std::ranges::find(normals_, normal);
  if (found == normals_.end()) return;
  Interval range = constraint.outer;
  for (const auto& [axis, coefficient] : constraint.form)
    range += (Interval(axis == time_axis ? 0 : normal[axis]) - coefficient) * box[axis];
  const auto row = static_cast<std::size_t>(found - normals_.begin());
  polytope[row] = std::min(polytope[row], range.get_upper());
  polytope[row ^ 1U] = std::min(polytope[row ^ 1U], -range.get_lower());
}

std::optional<Polytope> PolytopeTemplate::intersect_constraints(
    Polytope polytope, const Interval& time, const ConstraintSet& constraints) const {
  std::optional<TimedBox> box = get_bounding_box(polytope, time);
  if (!box || !contract_timed_box(*box, constraints)) return std::nullopt;
  if (constraints.get_constraints().empty()) return polytope;
  Polytope cut = polytope;
  for (int j = 0; j < dimension_; ++j) {
    cut[2 * j] = (*box)[j].get_upper();
    cut[2 * j + 1] = -(*box)[j].get_lower();
  }
  for (const RangeConstraint& constraint : constraints.get_constraints())
    cut_parallel_rows(cut, *box, constraint);
  if (cut == polytope) return polytope;
  return tighten_rows(std::move(cut), 2 * dimension_);
}

std::optional<Polytope> PolytopeTemplate::tighten_rows(Polytope polytope,
                                                       std::size_t row_count) const {
  for (std::size_t row = 0; row < row_count; ++row) {
    polytope[row] = std::min(polytope[row], bound_support(polytope, normals_[row]));
    if (polytope[row] == -infinity) return std::nullopt;
  }
  return polytope;
}

}  // namespace reachflow::regrid
