// Selects the method that encloses a guard crossing, and evaluates its result.
#include <algorithm>

#include "core/hybrid/heuristics/hints.h"
#include "core/hybrid/heuristics/tuning.h"
#include "core/taylor/range.h"

namespace reachflow {

bool is_thin_section_suggested(const Interval& range) {
  return range.is_finite() &&
         range.get_width() <=
             hybrid_tuning::max_thin_section_width * range.get_magnitude() + underflow_bound;
}

SectionKind suggest_section_kind(const Interval& range, const Interval& rate, double window,
                                 bool starts_at_mode_entry) {
  if (is_thin_section_suggested(range)) return SectionKind::Thin;
  const bool determines_window =
      !starts_at_mode_entry &&
      range.get_width() <= hybrid_tuning::max_thick_section_width * window * rate.get_magnitude();
  return determines_window ? SectionKind::Thick : SectionKind::None;
}

bool is_window_split_suggested(double window, double horizon, RefinementLevel refinement) {
  return refinement.level > 0 &&
         window >= horizon / suggest_branching_limits(refinement).max_intersections_per_jump;
}

bool is_parameter_restriction_suggested(const Interval& range) {
  return range.get_width() < hybrid_tuning::max_restricted_width;
}

bool is_time_parameter_suggested(double window, double horizon) {
  return window > hybrid_tuning::negligible_duration * horizon;
}

bool is_window_constraint_suggested(const TaylorModel& crossing_time, double window) {
  const double margin =
      hybrid_tuning::max_window_overshoot * window + crossing_time.get_total_error();
  return !(Interval(0, window) + make_symmetric_interval(margin))
              .contains(enclose_range(crossing_time.get_polynomial_part()));
}

bool is_rate_refinement_suggested(const Interval& box_range) {
  return box_range.get_magnitude() >=
         hybrid_tuning::max_rate_ratio_for_boxes * box_range.get_mignitude();
}

double suggest_a_priori_margin(const Interval& side, double distance) {
  return hybrid_tuning::a_priori_tolerance.add_tolerance_to(
      hybrid_tuning::a_priori_inflation * distance, side.get_magnitude());
}

bool is_crossing_refinement_suggested(const ConstrainedImageSet& crossing,
                                      const ConstrainedImageSet& start) {
  double max_relative_error = 0;
  for (int i = 0; i <= start.get_time_axis(); ++i) {
    const TaylorModel& row = start.get_rows()[i];
    const double radius =
        hybrid_tuning::radius_floor.add_tolerance_to(row.estimate_radius(), row.compute_norm());
    max_relative_error = std::max(max_relative_error, row.get_total_error() / radius);
  }
  const double inherited_fraction =
      std::min(hybrid_tuning::max_inherited_fraction,
               hybrid_tuning::inherited_fraction_factor * max_relative_error);
  for (int i = 0; i <= crossing.get_time_axis(); ++i) {
    const TaylorModel& row = crossing.get_rows()[i];
    const double radius = row.estimate_radius();
    const double inherited_error =
        hybrid_tuning::inherited_error_factor * start.get_rows()[i].get_total_error() +
        inherited_fraction * radius;
    const double max_error = hybrid_tuning::remainder_tolerance.add_tolerance_to(
        hybrid_tuning::max_remainder_fraction * radius + inherited_error, row.compute_norm());
    if (!(row.get_total_error() <= max_error)) return true;
  }
  return false;
}

int suggest_crossing_split_axis(const TaylorModel& function) {
  const std::vector<double> sensitivities = function.compute_sensitivities();
  const auto maximum = std::ranges::max_element(sensitivities);
  if (*maximum < hybrid_tuning::min_split_sensitivity * compute_l1_norm(sensitivities)) return 0;
  return static_cast<int>(maximum - sensitivities.begin());
}

int suggest_max_successor_parameters(int parameter_count) {
  return std::max(hybrid_tuning::min_successor_parameters, parameter_count);
}

SuccessorSelection suggest_successor_choice(const SuccessorFeatures& profile) {
  const bool has_new_constraints = profile.constraint_count > profile.start_constraint_count;
  const std::size_t max_constraints = profile.is_on_section
                                          ? hybrid_tuning::max_constraints_on_section
                                          : hybrid_tuning::max_constraints_in_window;
  if (has_new_constraints && profile.constraint_count > max_constraints)
    return SuccessorSelection::Aggregation;
  if (profile.has_large_remainder || (has_new_constraints && !profile.is_on_section))
    return SuccessorSelection::CompareBoxes;
  return SuccessorSelection::Crossing;
}

bool is_aggregation_by_width_suggested(const Box& crossing_box, const Box& aggregation_box) {
  const auto is_comparably_tight = [](const Interval& side, const Interval& aggregation_side) {
    return side.get_width() <=
           hybrid_tuning::crossing_width_tolerance.add_tolerance_to(
               hybrid_tuning::max_crossing_width_ratio * aggregation_side.get_width(),
               aggregation_side.get_magnitude());
  };
  return !std::ranges::equal(crossing_box, aggregation_box, is_comparably_tight);
}

}  // namespace reachflow
