// The heuristics of the hybrid reachability algorithm. A hint affects only tightness and speed: its
// caller is sound for any return value, including NaN and indices that are out of range.
// tests/hybrid/random_hints implements this header with such values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "core/flow/refinement_level.h"
#include "core/model/accuracy_settings.h"
#include "core/model/automaton.h"
#include "core/numeric/matrix.h"
#include "core/sets/constrained_image_set.h"

namespace reachflow {

// Work limits

/// Limits that are independent of the model.
struct HybridWorkLimits {
  int batch_size;                   ///< Flowpipe tasks that are processed concurrently.
  int history_capacity;             ///< Earlier sets per mode that a new set is compared with.
  int template_sample_size;         ///< Sets from which an aggregation derives its template.
  int bisections_per_facet;         ///< For the support function of a set.
  int lie_derivative_bisections;    ///< To exclude zero from the range of a Lie derivative.
  int max_newton_iterations;        ///< For the crossing time.
  int max_a_priori_attempts;        ///< To validate a box that contains a short flow.
  int max_time_map_steps;           ///< A time map fails after this many steps,
  int max_time_map_states;          ///< or if its duration varies and it has more states than this.
  int max_intersection_subdomains;  ///< Before an intersection check gives up.
};

HybridWorkLimits suggest_hybrid_work_limits();

/// Limits on the branching of the reach tree.
struct BranchingLimits {
  int max_sets_per_mode;           ///< At one depth. More sets are clustered,
  int max_clusters;                ///< into at most this many.
  int max_intersections_per_jump;  ///< Further guard intersections of a flowpipe are aggregated.
  int max_bisection_depth;         ///< For the set that crosses a guard.
};

BranchingLimits suggest_branching_limits(RefinementLevel refinement);

// Flowpipes

/// The degree in ξ to request, and the cost limit that may lower it.
struct BasisHint {
  int degree;
  double max_term_pairs;
};

/// For a nonlinear set whose cost does not depend on the number of states.
BasisHint suggest_nonlinear_basis(const AccuracySettings& accuracy, RefinementLevel refinement);
/// For a flowpipe that starts from `set`.
BasisHint suggest_flowpipe_basis(const ConstrainedImageSet& set, bool is_mode_affine,
                                 const AccuracySettings& accuracy, RefinementLevel refinement);
/// For the Poincaré map, which is nonlinear even in an affine mode.
BasisHint suggest_crossing_basis(bool is_mode_affine, const AccuracySettings& accuracy,
                                 RefinementLevel refinement);

/// True to integrate the elapsed time `time` as a state, which preserves its correlation with the
/// errors of the variables.
bool is_time_as_state_suggested(const TaylorModel& time, double horizon,
                                bool is_input_absorption_enabled);

/// The Taylor order of a time map.
int suggest_time_map_order(const AccuracySettings& accuracy);
/// The horizon of a time map in units of `max_duration`. It scales the error tolerance.
double suggest_scaled_horizon(double horizon, double max_duration);

// Guard intersection

/// How to treat one constraint c1 <= g <= c2 of a guard as the section of a Poincaré map.
enum class SectionKind : std::uint8_t {
  None,   ///< Do not use it.
  Thin,   ///< The interval [c1, c2] becomes an error term.
  Thick,  ///< A new parameter ranges over [c1, c2].
};

/// True if `range` is so narrow that a section needs no new parameter.
bool is_thin_section_suggested(const Interval& range);
/// For the constraint g in `range`, with ġ in `rate` over a time window of length `window`.
SectionKind suggest_section_kind(const Interval& range, const Interval& rate, double window,
                                 bool starts_at_mode_entry);
/// True to end a guard intersection without a thin section after the time `window`.
bool is_window_split_suggested(double window, double horizon, RefinementLevel refinement);
/// True to restrict a parameter to `range`, a subinterval of [-1, 1].
bool is_parameter_restriction_suggested(const Interval& range);
/// True to represent the time within `window` by a new parameter, false for an error term.
bool is_time_parameter_suggested(double window, double horizon);
/// True to constrain `crossing_time` to [0, `window`].
bool is_window_constraint_suggested(const TaylorModel& crossing_time, double window);
/// True to recompute `box_range`, a Lie derivative's range over a box, with Taylor models.
bool is_rate_refinement_suggested(const Interval& box_range);
/// The margin around `side` of an a priori box, for a displacement of at most `distance`.
double suggest_a_priori_margin(const Interval& side, double distance);

/// A polynomial in ξ, with coefficients in the order of the set's monomial basis.
struct PolynomialHint {
  int degree = 0;
  std::vector<double> coefficients;
};

/// True to start Newton's method from an earlier set, given the Lie derivative `rate`.
bool is_earlier_start_suggested(const Interval& rate);
/// The first estimate of the time from that earlier set to the crossing. `function` is g at the
/// start of the time window, which is `time_offset` after the earlier set.
PolynomialHint suggest_initial_durations(const TaylorModel& function, const Interval& rate,
                                         double time_offset, double window);

/// The quantities that scale the tolerance and the step size of Newton's method.
struct NewtonScales {
  double initial_residual_norm;
  double min_rate;  ///< Of |ġ|.
  double window;
  double horizon;
};

/// The Newton step in time from `states` towards a zero of `residual`, or nullopt to stop.
std::optional<PolynomialHint> suggest_newton_step(const Tape& lie_derivative,
                                                  const ConstrainedImageSet& states,
                                                  const TaylorModel& residual,
                                                  const NewtonScales& scales);

/// True if `crossing`, which was computed from `start`, has a large remainder.
bool is_crossing_refinement_suggested(const ConstrainedImageSet& crossing,
                                      const ConstrainedImageSet& start);
/// The axis along which to bisect a set on which the section's function is `function`. Axis 0, the
/// time, means none.
int suggest_crossing_split_axis(const TaylorModel& function);
/// The number of parameters of a successor set, if the flowpipe has `parameter_count`.
int suggest_max_successor_parameters(int parameter_count);

/// Which enclosure of the states after a jump to keep.
enum class SuccessorSelection : std::uint8_t {
  Crossing,      ///< The Taylor models in the flowpipe's parameters.
  Aggregation,   ///< The template polytope around the enabled sets.
  CompareBoxes,  ///< Decide by `is_aggregation_by_width_suggested`.
};

struct SuccessorFeatures {
  std::size_t start_constraint_count;  ///< Before the guard intersection.
  std::size_t constraint_count;
  bool is_on_section;
  bool has_large_remainder;
};

SuccessorSelection suggest_successor_choice(const SuccessorFeatures& profile);
/// True to keep the aggregation, given the bounding boxes of both enclosures.
bool is_aggregation_by_width_suggested(const Box& crossing_box, const Box& aggregation_box);

// Aggregation, clustering and widening

/// Each row of `normals` is the normal of a pair of facets, with components along `axes`. No axes
/// means a box.
struct TemplateHint {
  std::vector<int> axes;
  Matrix normals;
};

/// A small parallelotope around `sets`, whose bounding box is `box`. `user_normals` come first.
TemplateHint suggest_parallelotope(std::span<const ConstrainedImageSet> sets, const Box& box,
                                   std::span<const std::vector<double>> user_normals);
/// True to constrain a parallelotope, which has `constraint_count` constraints and the range
/// `range` along an axis, to `box_side`.
bool is_box_constraint_suggested(std::size_t constraint_count, const Interval& range,
                                 const Interval& box_side);

/// The difference that rounding can cause between two values of size `magnitude`.
double suggest_rounding_tolerance(double magnitude);
/// True if `box` lies in one of `recent_boxes` up to `tolerances`, except along `ignored_axes`.
/// That indicates a zero-time cycle.
bool is_revisit_suggested(const Box& box, const std::deque<Box>& recent_boxes,
                          std::span<const double> tolerances, std::span<const int> ignored_axes);
/// Partitions the indices of `boxes` into at most `max_clusters` clusters of nearby boxes.
std::vector<std::vector<std::size_t>> suggest_clusters(std::span<const Box> boxes, int max_clusters,
                                                       std::span<const double> tolerances);

/// How to widen a cluster so that it subsumes its successors.
struct WideningHint {
  double fraction;         ///< Of the width, added on each side.
  bool keeps_constraints;  ///< Keep the entry constraints that all sets of the cluster satisfy.
  bool uses_box;           ///< Ignore the jump's aggregation settings.
  bool extends_to_horizon;
};

/// For a mode that was revisited at `revisit_count` consecutive depths.
WideningHint suggest_widening(int revisit_count);
/// True to terminate the exploration, because widening does not converge.
bool is_divergence_suggested(int revisit_count);

// Intersection checks

/// Points of `subdomain` at which its part of a set, `set`, is likely to satisfy its constraints.
std::vector<std::vector<double>> suggest_sample_points(const ConstrainedImageSet& set,
                                                       const Subdomain& subdomain);
/// The axis whose bisection is most likely to decide the constraints of `set`.
int suggest_intersection_split_axis(const ConstrainedImageSet& set);

}  // namespace reachflow
