#include "tests/hybrid/random_hints/random_hints.h"

#include <array>
#include <limits>

#include "core/hybrid/heuristics/hints.h"
#include "tests/support/random.h"

namespace reachflow {
namespace {

struct HintSource {
  testing::RandomSource random{0};
  double invalid_probability = 0;
};

// The hints are free functions, so their source cannot be a parameter.
HintSource& get_hint_source() {
  thread_local HintSource source;
  return source;
}

bool draw_flag(double probability = 0.5) {
  return get_hint_source().random.draw_bernoulli_flag(probability);
}
bool draw_invalid_flag() { return draw_flag(get_hint_source().invalid_probability); }

double draw_real_value(double lo, double hi) {
  constexpr std::array invalid_values{
      std::numeric_limits<double>::quiet_NaN(), infinity, -infinity, 0.0, -1.0, 1e300};
  return draw_invalid_flag() ? invalid_values.at(get_hint_source().random.draw_integer(
                                   0, invalid_values.size() - 1))
                             : get_hint_source().random.draw_uniform_real(lo, hi);
}

/// An invalid limit is zero or negative. A huge one would only cost time.
int draw_limit(int lo, int hi) {
  if (!draw_invalid_flag()) return get_hint_source().random.draw_integer(lo, hi);
  return draw_flag() ? 0 : std::numeric_limits<int>::min();
}

int draw_index(std::size_t size) {
  const auto last = static_cast<int>(size) - 1;
  if (!draw_invalid_flag()) return get_hint_source().random.draw_integer(0, last);
  return draw_flag() ? -1 : last + 1;
}

std::vector<double> draw_vector(std::size_t size, double radius) {
  std::vector<double> values(draw_invalid_flag() ? draw_index(2 * size) + 1 : size);
  for (double& value : values) value = draw_real_value(-radius, radius);
  return values;
}

BasisHint draw_basis() { return {draw_limit(1, 4), draw_real_value(0, 3000)}; }

}  // namespace

void testing::seed_random_hints(std::uint64_t seed, double invalid_probability) {
  get_hint_source() = {RandomSource(seed), invalid_probability};
}

HybridWorkLimits suggest_hybrid_work_limits() {
  return {.batch_size = draw_limit(1, 8),
          .history_capacity = draw_limit(1, 20),
          .template_sample_size = draw_limit(1, 20),
          .bisections_per_facet = draw_limit(0, 3),
          .lie_derivative_bisections = draw_limit(0, 8),
          .max_newton_iterations = draw_limit(0, 3),
          .max_a_priori_attempts = draw_limit(2, 6),
          .max_time_map_steps = draw_limit(5, 30),
          .max_time_map_states = draw_limit(8, 64),
          .max_intersection_subdomains = draw_limit(1, 64)};
}

BranchingLimits suggest_branching_limits(RefinementLevel /*refinement*/) {
  return {draw_limit(1, 4), draw_limit(1, 4), draw_limit(1, 4), draw_limit(0, 2)};
}

BasisHint suggest_nonlinear_basis(const AccuracySettings& /*accuracy*/,
                                  RefinementLevel /*refinement*/) {
  return draw_basis();
}
BasisHint suggest_flowpipe_basis(const ConstrainedImageSet& /*set*/, bool /*is_mode_affine*/,
                                 const AccuracySettings& /*accuracy*/,
                                 RefinementLevel /*refinement*/) {
  return draw_basis();
}
BasisHint suggest_crossing_basis(bool /*is_mode_affine*/, const AccuracySettings& /*accuracy*/,
                                 RefinementLevel /*refinement*/) {
  return draw_basis();
}
bool is_time_as_state_suggested(const TaylorModel& /*time*/, double /*horizon*/,
                                bool /*is_input_absorption_enabled*/) {
  return draw_flag();
}
int suggest_time_map_order(const AccuracySettings& /*accuracy*/) { return draw_limit(3, 8); }
double suggest_scaled_horizon(double /*horizon*/, double /*max_duration*/) {
  return draw_real_value(0, 100);
}

bool is_thin_section_suggested(const Interval& /*range*/) { return draw_flag(); }
SectionKind suggest_section_kind(const Interval& /*range*/, const Interval& /*rate*/,
                                 double /*window*/, bool /*starts_at_mode_entry*/) {
  return static_cast<SectionKind>(draw_index(3));
}
bool is_window_split_suggested(double /*window*/, double /*horizon*/,
                               RefinementLevel /*refinement*/) {
  return draw_flag(0.2);
}
bool is_parameter_restriction_suggested(const Interval& /*range*/) { return draw_flag(); }
bool is_time_parameter_suggested(double /*window*/, double /*horizon*/) { return draw_flag(); }
bool is_window_constraint_suggested(const TaylorModel& /*crossing_time*/, double /*window*/) {
  return draw_flag();
}
bool is_rate_refinement_suggested(const Interval& /*box_range*/) { return draw_flag(); }
double suggest_a_priori_margin(const Interval& /*side*/, double distance) {
  return draw_real_value(0.9, 3) * distance + 1e-9;
}

bool is_earlier_start_suggested(const Interval& /*rate*/) { return draw_flag(); }

PolynomialHint suggest_initial_durations(const TaylorModel& function, const Interval& /*rate*/,
                                         double time_offset, double window) {
  PolynomialHint hint{draw_limit(0, 2),
                      draw_vector(1 + function.get_basis()->get_variable_count(), window / 3)};
  if (!hint.coefficients.empty()) hint.coefficients.front() += time_offset + window / 2;
  return hint;
}

std::optional<PolynomialHint> suggest_newton_step(const Tape& /*lie_derivative*/,
                                                  const ConstrainedImageSet& /*states*/,
                                                  const TaylorModel& residual,
                                                  const NewtonScales& scales) {
  if (draw_flag(0.3)) return std::nullopt;
  return PolynomialHint{draw_limit(0, 9),
                        draw_vector(residual.get_row(0).size(), scales.window / 4)};
}

bool is_crossing_refinement_suggested(const ConstrainedImageSet& /*crossing*/,
                                      const ConstrainedImageSet& /*start*/) {
  return draw_flag(0.3);
}
int suggest_crossing_split_axis(const TaylorModel& function) {
  return draw_index(1 + function.get_basis()->get_variable_count());
}
int suggest_max_successor_parameters(int /*parameter_count*/) { return draw_limit(0, 4); }
SuccessorSelection suggest_successor_choice(const SuccessorFeatures& /*profile*/) {
  return static_cast<SuccessorSelection>(draw_index(3));
}
bool is_aggregation_by_width_suggested(const Box& /*crossing_box*/,
                                       const Box& /*aggregation_box*/) {
  return draw_flag(0.2);
}

TemplateHint suggest_parallelotope(std::span<const ConstrainedImageSet> /*sets*/, const Box& box,
                                   std::span<const std::vector<double>> /*user_normals*/) {
  TemplateHint hint;
  for (int axis = 0; axis < std::ssize(box); ++axis) {
    if (draw_flag(0.7)) hint.axes.push_back(draw_invalid_flag() ? draw_index(box.size()) : axis);
  }
  const std::size_t size = hint.axes.size() + (draw_invalid_flag() ? 1 : 0);
  hint.normals = Matrix(size, size);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < size; ++j)
      hint.normals(i, j) = i == j ? draw_real_value(0.5, 1) : draw_real_value(-0.3, 0.3);
  }
  return hint;
}

bool is_box_constraint_suggested(std::size_t /*constraint_count*/, const Interval& /*range*/,
                                 const Interval& /*box_side*/) {
  return draw_flag();
}
double suggest_rounding_tolerance(double /*magnitude*/) { return draw_real_value(0, 1e-6); }
bool is_revisit_suggested(const Box& /*box*/, const std::deque<Box>& /*recent_boxes*/,
                          std::span<const double> /*tolerances*/,
                          std::span<const int> /*ignored_axes*/) {
  return draw_flag(0.3);
}

/// The clusters may be empty, overlap and omit indices.
std::vector<std::vector<std::size_t>> suggest_clusters(std::span<const Box> boxes,
                                                       int /*max_clusters*/,
                                                       std::span<const double> /*tolerances*/) {
  std::vector<std::vector<std::size_t>> clusters(draw_index(3) + 1);
  for (std::vector<std::size_t>& cluster : clusters) {
    while (draw_flag(0.6)) cluster.push_back(draw_index(boxes.size()));
  }
  return clusters;
}

WideningHint suggest_widening(int /*revisit_count*/) {
  return {draw_real_value(0, 0.01), draw_flag(), draw_flag(), draw_flag(0.1)};
}
bool is_divergence_suggested(int /*revisit_count*/) { return draw_flag(0.1); }

std::vector<std::vector<double>> suggest_sample_points(const ConstrainedImageSet& /*set*/,
                                                       const Subdomain& subdomain) {
  std::vector<std::vector<double>> points;
  while (draw_flag()) points.push_back(draw_vector(subdomain.get_axis_count(), 1.5));
  return points;
}

int suggest_intersection_split_axis(const ConstrainedImageSet& set) {
  return draw_index(1 + set.get_basis()->get_variable_count());
}

}  // namespace reachflow
