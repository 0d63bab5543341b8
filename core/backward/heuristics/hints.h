// The choices of back-substitution. Its bounds are sound for any values that these return.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/backward/backward_problem.h"
#include "core/backward/function_polygon.h"
#include "core/backward/relaxed_step.h"

namespace reachflow {

struct BackwardSizeLimits {
  std::size_t max_form_count = 0;
  std::size_t max_step_count = 0;
  std::size_t max_node_count = 0;  ///< Over all steps, which bounds the memory.
};

BackwardSizeLimits suggest_size_limits();

// Relaxations.

/// Whether `coefficient` is wide enough to be relaxed as an input, rather than as a literal.
bool is_input_coefficient_suggested(const Interval& coefficient);
/// The binary logarithm of the least number of cells of a polygon.
int suggest_polygon_depth(bool is_for_planes);
/// Whether a series with the truncation error `remainder` and the image `range` is too inaccurate.
bool is_cell_bisection_suggested(double remainder, const Interval& range);
/// Whether any of the `cell_count` cells at `depth` may be bisected. False beyond some depth.
bool is_polygon_refinement_suggested(int depth, std::size_t cell_count);
/// At least one slope: those of edges of the upper or lower hull of `polygon`, from left to right.
std::vector<double> suggest_slopes(const FunctionPolygon& polygon, bool is_upper);

// Steps.

/// The size of the time step after `steps`, in an analysis that spans `total_duration`.
double suggest_step_size(std::span<const RelaxedStep> steps, double total_duration,
                         int refinement_level);
/// The limit on the step size after one that succeeded with the proposal `step_size`.
double suggest_step_growth(double step_size);
/// The step size after `duration` has failed. It reaches 0, which gives up.
double suggest_step_retry(double duration, double total_duration);
/// A duration near `step_size` that divides `remaining` evenly.
double suggest_step_division(double remaining, double step_size);
int suggest_enclosure_iterations();
Interval suggest_widened_increment(const Interval& increment);

// Substitution.

/// The acceptable loss for a form with about the range `range`.
double suggest_truncation_tolerance(const Interval& range);
/// Whether a variable in `range` that depends on no other one needs a multiplier for `bounds`.
bool is_cut_suggested(const Interval& range, const Interval& bounds);
/// Whether to substitute a time step again after `round`, which counts from 0. That round used the
/// relaxation of `used`, and its ranges gave the one of `tightened`.
bool is_further_round_suggested(int round, const RelaxedStep& used, const RelaxedStep& tightened,
                                bool is_proved_safe);
double suggest_learning_rate(int round);
PlanePositions suggest_initial_positions();
/// Moves `positions` by one subgradient step on the bounds of `trace`.
void suggest_positions(std::span<const RelaxedStep> steps, const SubstitutionTrace& trace,
                       double learning_rate, std::span<PlanePositions> positions);

/// Sets the `positions` of the cut variables to those that minimize the bounds of `trace`.
void suggest_cut_positions(std::span<const RelaxedStep> steps, const SubstitutionTrace& trace,
                           std::span<PlanePositions> positions);

// Refinement.

/// By lane of all blocks: the importance of its bound. If `is_near_unsafe_set`, only the forms that
/// the unsafe set of `mode` reads are important.
std::vector<double> suggest_lane_weights(const BackwardProblem& problem, const BackwardMode& mode,
                                         const Box& ranges, bool is_near_unsafe_set);
/// Adds the weighted errors of `trace` to `node_errors`, which is indexed like `trace.planes`, and
/// to `discretization_error`.
void record_node_errors(std::span<const RelaxedStep> steps, const SubstitutionTrace& trace,
                        std::span<const double> lane_weights, std::span<double> node_errors,
                        double& discretization_error);
ErrorSources suggest_error_sources(std::span<const RelaxedStep> steps,
                                   std::span<const double> node_errors,
                                   double discretization_error);

// Work, in about microseconds.

double suggest_relaxation_work(const RelaxationGraph& graph, bool has_planes);
double suggest_substitution_work(std::size_t operation_count);

}  // namespace reachflow
