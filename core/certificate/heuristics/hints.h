// The tuning of the post operators and the checker. It affects only which true certificates are
// confirmed and how fast: every caller is sound for any returned value.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/certificate/certificate.h"
#include "core/model/transforms/variable_roles.h"

namespace reachflow {

class TaylorModel;

/// One attempt to check a source by subdivision.
struct RefinementPass {
  double step_count;     ///< The minimum number of integration steps between two cut points.
  int refinement_level;  ///< Of the integrator.
  int cover_level;       ///< How often the typical cell width is halved for successor boxes.
  int max_level;         ///< The maximum number of bisections of the source along each axis.
};

namespace certificate_tuning {

// The post operators. A depth is a maximum number of successive bisections.
inline constexpr int initial_cover_depth = 12;
inline constexpr int flow_cover_depth = 8;
inline constexpr int map_cover_depth = 4;
inline constexpr int guard_bisection_depth = 3;
inline constexpr int unsafe_bisection_depth = 10;
inline constexpr int max_extra_depth = 6;
inline constexpr int map_degree = 3;
inline constexpr int tube_contraction_count = 3;
inline constexpr std::int64_t max_image_jump_count = 1000;
/// The slopes of the diagonal constraints on a box, relative to its aspect ratio.
inline constexpr std::array diagonal_slopes{-2.4, -1.0, -0.4, 0.4, 1.0, 2.4};

// The checker. docs/unbounded.md states these limits.
/// The first attempt ignores a hint that demands more steps, and the last attempt follows it.
inline constexpr double max_first_step_count = 4096;
/// The passes of an operator that integrates. Bisection does not reduce the error that inputs cause
/// in one step, so shorter steps are tried before deep bisection.
inline constexpr std::array<RefinementPass, 8> integration_passes{{
    {.step_count = 16, .refinement_level = 0, .cover_level = 1, .max_level = 1},
    {.step_count = 64, .refinement_level = 0, .cover_level = 1, .max_level = 1},
    {.step_count = 256, .refinement_level = 0, .cover_level = 2, .max_level = 1},
    {.step_count = 64, .refinement_level = 0, .cover_level = 1, .max_level = 12},
    {.step_count = 256, .refinement_level = 0, .cover_level = 2, .max_level = 4},
    {.step_count = 1024, .refinement_level = 0, .cover_level = 3, .max_level = 1},
    {.step_count = 4096, .refinement_level = 0, .cover_level = 3, .max_level = 0},
    {.step_count = 256, .refinement_level = 1, .cover_level = 3, .max_level = 0},
}};
/// The passes of an operator that has no step size.
inline constexpr std::array<RefinementPass, 1> bisection_passes{{
    {.step_count = 1, .refinement_level = 0, .cover_level = 1, .max_level = 12},
}};
/// Successor boxes stop shrinking with the source after this many of its bisections per axis.
inline constexpr int max_cover_refinement = 2;
/// The work after which one pass over one source stops bisecting, and the least work of an image.
inline constexpr double max_pass_work = 2e6;
inline constexpr double min_image_work = 20;

// The segments of a relational model, where its settings give no step size.
inline constexpr double default_slice_count = 50;
inline constexpr double max_slice_count = 1e6;

}  // namespace certificate_tuning

/// Returns the segment limit of one post image. An image that exceeds it is cheaper to compute from
/// smaller cells.
std::size_t suggest_max_segment_count(const PostOperatorSettings& settings);

/// Returns the axis of ξ whose bisection most reduces the sides of `box` that exceed
/// `cover_widths`, or nullopt if the errors of `rows` dominate those sides.
std::optional<int> suggest_subdomain_axis(std::span<const TaylorModel> rows, const Box& box,
                                          std::span<const double> cover_widths);

/// Returns `settings.hints`, with at most `max_first_step_count` steps.
AccuracyHints suggest_first_hints(const PostOperatorSettings& settings);

/// Returns the median width of `cells` in each variable, or infinity where bisection is useless.
std::vector<double> suggest_cell_widths(std::span<const StateCell> cells,
                                        std::span<const VariableRole> roles);

/// Returns the passes to try, in order, after the first attempt has failed.
std::span<const RefinementPass> suggest_refinement_passes(bool is_integrating);

/// Returns the hints of `pass` for a source that is bisected `level` times along each axis.
AccuracyHints suggest_refined_hints(const RefinementPass& pass, int level, double duration,
                                    std::span<const double> cell_widths);

/// Returns the hints to try, in order, after those of a polyhedral `certificate` have failed. They
/// cover both refinement levels, and directions that come from the cells alone.
std::vector<AccuracyHints> suggest_polyhedral_retries(const Certificate& certificate, int dimension,
                                                      bool is_linear);

}  // namespace reachflow
