#include "core/hybrid/intersection_check.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/hybrid/heuristics/hints.h"
#include "core/taylor/range.h"

namespace reachflow {
namespace {

/// A saved step is longer than the true step by a rounding error, so no witness is taken at its
/// end.
constexpr double max_witness_time = 1 - 0x1p-30;

/// Converts any `coordinates` to a nonempty part of the domain, normally one point.
Subdomain make_sample_point(Subdomain subdomain, std::span<const double> coordinates) {
  for (int axis = 0; axis < subdomain.get_axis_count(); ++axis) {
    const double coordinate =
        axis < std::ssize(coordinates) && std::isfinite(coordinates[axis]) ? coordinates[axis] : 0;
    subdomain.set_interval(axis, axis == 0 ? std::min(coordinate, max_witness_time) : coordinate);
  }
  return subdomain;
}

/// Branch and prune over the domain of a constrained image set.
class IntersectionSearch {
 public:
  IntersectionSearch(const Enclosure& states, const ConstraintSet& constraint_set)
      : set_(states.get_image_set()),
        witness_guarantee_(states.get_witness_guarantee()),
        constraint_set_(constraint_set) {}

  IntersectionResult search_domain() {
    std::vector<Subdomain> stack{Subdomain(set_.get_basis()->get_variable_count())};
    const int max_subdomains = suggest_hybrid_work_limits().max_intersection_subdomains;
    for (int subdomain_count = 0; !stack.empty(); ++subdomain_count) {
      if (subdomain_count >= max_subdomains) return {SafetyStatus::Unknown, {}};
      const Subdomain outer = std::move(stack.back());
      stack.pop_back();
      ConstrainedImageSet set = set_.restrict_to_subdomain(outer);
      const std::optional<Subdomain> inner = set.intersect_constraints(constraint_set_);
      if (!inner) continue;
      const Subdomain subdomain = outer.compose_subdomain(*inner);
      if (std::optional<IntersectionResult> result = test_sample_points(subdomain, set))
        return *result;
      const int axis =
          std::clamp(suggest_intersection_split_axis(set), 0, subdomain.get_axis_count() - 1);
      stack.push_back(subdomain.make_slice(axis, 0, 2));
      stack.push_back(subdomain.make_slice(axis, 1, 2));
    }
    return {};
  }

 private:
  /// Tests a few points of `subdomain`. If one cannot be excluded, further bisection cannot prove
  /// disjointness.
  std::optional<IntersectionResult> test_sample_points(const Subdomain& subdomain,
                                                       const ConstrainedImageSet& set) const {
    std::optional<IntersectionResult> result;
    for (const std::vector<double>& coordinates : suggest_sample_points(set, subdomain)) {
      Subdomain point = make_sample_point(subdomain, coordinates);
      const ConstrainedImageSet point_set = set_.restrict_to_subdomain(point);
      if (!ConstrainedImageSet(point_set).intersect_constraints(constraint_set_)) continue;
      result = {SafetyStatus::Unknown,
                {},
                point_set.get_rows()[point_set.get_time_axis()].get_coefficient(0, 0),
                estimate_penetration_depth(point_set)};
      if (witness_guarantee_ == WitnessGuarantee::None) break;
      for (int axis = 1;
           witness_guarantee_ == WitnessGuarantee::SomeRun && axis < point.get_axis_count();
           ++axis) {
        point.set_interval(axis, Subdomain::get_full_interval(axis));
      }
      const ConstrainedImageSet witness_set = witness_guarantee_ == WitnessGuarantee::SomeRun
                                                  ? set_.restrict_to_subdomain(point)
                                                  : point_set;
      if (witness_set.is_proved_inside(constraint_set_))
        return IntersectionResult{SafetyStatus::Unsafe, witness_set.get_bounding_box(),
                                  result->time, result->depth};
    }
    return result;
  }

  double estimate_penetration_depth(const ConstrainedImageSet& point) const {
    double depth = overflow_threshold;
    for (const RangeConstraint& constraint : constraint_set_.get_constraints()) {
      if (constraint.formula) continue;
      const Interval value = enclose_range(point.evaluate_form(constraint.form));
      depth = std::min({depth, value.get_upper() - constraint.outer.get_lower(),
                        constraint.outer.get_upper() - value.get_lower()});
    }
    return depth;
  }

  const ConstrainedImageSet& set_;
  WitnessGuarantee witness_guarantee_;
  const ConstraintSet& constraint_set_;
};

}  // namespace

IntersectionResult check_intersection(const Enclosure& states,
                                      const ConstraintSet& constraint_set) {
  const std::optional<ConstraintSet> undecided_constraints =
      constraint_set.simplify_within(states.get_bounding_box());
  if (!undecided_constraints) return {};
  if (undecided_constraints->get_constraints().empty() &&
      states.get_witness_guarantee() == WitnessGuarantee::None)
    return {SafetyStatus::Unknown, {}};
  return IntersectionSearch(states, *undecided_constraints).search_domain();
}

}  // namespace reachflow
