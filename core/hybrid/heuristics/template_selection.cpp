// Selects the normals of a parallelotope greedily for minimum volume, among the normals of the
// sets' constraints, the flow direction, the principal axes and the octagon directions.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/hybrid/heuristics/hints.h"
#include "core/hybrid/heuristics/tuning.h"
#include "core/sets/affine_approximation.h"
#include "core/sets/support_function.h"

namespace reachflow {
namespace {

using RealVector = std::vector<double>;

double compute_dot_product(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void add_scaled_vector(RealVector& sum, double factor, const RealVector& other) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * other[i];
}

/// An unvalidated zonotope approximation of a set. Generator 0 is the time direction.
struct ZonotopeEstimate {
  RealVector center;
  std::vector<RealVector> generators;

  explicit ZonotopeEstimate(const ConstrainedImageSet& set) : center(set.get_rows().size()) {
    generators.assign(set.get_basis()->get_variable_count() + 1, RealVector(center.size()));
    for (std::size_t i = 0; i < center.size(); ++i) {
      const AffineApproximation row(set.get_rows()[i]);
      center[i] = row.center;
      for (std::size_t j = 0; j < row.slopes.size(); ++j) generators[j][i] = row.slopes[j];
      generators.emplace_back(center.size())[i] = row.residual;
    }
    for (const RangeConstraint& constraint : set.get_constraints())
      project_onto_constraint(get_normal(constraint), constraint.outer);
  }

  RealVector get_normal(const RangeConstraint& constraint) const {
    RealVector normal(center.size());
    for (const LinearTerm& term : constraint.form)
      normal[term.axis] = term.coefficient.get_midpoint();
    return normal;
  }

  /// If `bounds` is narrow, projects the zonotope onto the constraint along the generator with the
  /// largest component in the direction of `normal`.
  void project_onto_constraint(const RealVector& normal, const Interval& bounds) {
    RealVector rates;
    for (const RealVector& generator : generators)
      rates.push_back(compute_dot_product(normal, generator));
    if (!(bounds.get_radius() < hybrid_tuning::max_projected_radius * compute_l1_norm(rates)))
      return;
    const auto pivot =
        std::ranges::max_element(rates, {}, [](double rate) { return std::abs(rate); });
    const RealVector pivot_generator = generators[pivot - rates.begin()];
    add_scaled_vector(center,
                      (bounds.get_midpoint() - compute_dot_product(normal, center)) / *pivot,
                      pivot_generator);
    for (std::size_t j = 0; j < rates.size(); ++j)
      add_scaled_vector(generators[j], -rates[j] / *pivot, pivot_generator);
    add_scaled_vector(generators[pivot - rates.begin()], bounds.get_radius() / *pivot,
                      pivot_generator);
  }
};

/// Computes in coordinates in which the bounding box is a unit cube.
class TemplateSelector {
 public:
  TemplateSelector(std::span<const ConstrainedImageSet> sets, std::span<const int> axes,
                   std::span<const double> widths)
      : axes_(axes), widths_(widths) {
    RealVector flow(axes.size());
    for (const ConstrainedImageSet& set : sets) {
      ZonotopeEstimate& zonotope = zonotopes_.emplace_back(set);
      if (&set == &sets.front() || &set == &sets.back()) {
        for (const RangeConstraint& constraint : set.get_constraints())
          add_candidate(scale_normal(zonotope.get_normal(constraint)));
      }
      zonotope.center = scale_point(zonotope.center);
      for (RealVector& generator : zonotope.generators) generator = scale_point(generator);
      add_scaled_vector(flow, 1, zonotope.generators.front());
      std::erase_if(zonotope.generators, [](const RealVector& g) {
        return !(compute_l1_norm(g) > hybrid_tuning::negligible_length);
      });
    }
    add_candidate(flow);
    add_principal_axes();
    add_octagon_directions();
  }

  Matrix select_normals(std::span<const RealVector> user_normals) {
    for (const RealVector& normal : user_normals) {
      if (!add_candidate(scale_normal(normal))) continue;
      CandidateNormal& candidate = candidates_.back();
      for (const RealVector& direction : orthonormal_basis_) remove_component(candidate, direction);
      if (candidate.independence > hybrid_tuning::min_normal_independence)
        select_candidate(candidate);
    }
    const bool has_user_normals = !selected_normals_.empty();
    while (selected_normals_.size() < axes_.size())
      select_candidate(
          *std::ranges::min_element(candidates_, {}, &CandidateNormal::get_volume_factor));
    Matrix normals(axes_.size(), axes_.size());
    const bool is_better_than_box =
        has_user_normals || log_volume_ < hybrid_tuning::max_log_volume_ratio;
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      for (std::size_t j = 0; j < axes_.size(); ++j) {
        normals(i, j) =
            is_better_than_box ? selected_normals_[i][j] / widths_[j] : static_cast<double>(i == j);
      }
    }
    return normals;
  }

 private:
  struct CandidateNormal {
    RealVector normal;
    RealVector orthogonal_part;  ///< Orthogonal to the selected normals.
    double independence;
    double width;

    /// The factor by which selecting this normal multiplies the volume.
    double get_volume_factor() const {
      return independence > hybrid_tuning::min_normal_independence ? width / independence
                                                                   : infinity;
    }
  };

  RealVector scale_point(const RealVector& point) const {
    RealVector scaled;
    for (std::size_t j = 0; j < axes_.size(); ++j) scaled.push_back(point[axes_[j]] / widths_[j]);
    return scaled;
  }

  RealVector scale_normal(const RealVector& normal) const {
    RealVector scaled;
    for (std::size_t j = 0; j < axes_.size(); ++j) {
      scaled.push_back(axes_[j] < std::ssize(normal) ? normal[axes_[j]] * widths_[j] : 0);
    }
    return scaled;
  }

  double estimate_width(const RealVector& normal) const {
    double minimum = infinity;
    double maximum = -infinity;
    for (const ZonotopeEstimate& zonotope : zonotopes_) {
      double radius = 0;
      for (const RealVector& generator : zonotope.generators)
        radius += std::abs(compute_dot_product(normal, generator));
      minimum = std::min(minimum, compute_dot_product(normal, zonotope.center) - radius);
      maximum = std::max(maximum, compute_dot_product(normal, zonotope.center) + radius);
    }
    return maximum - minimum;
  }

  bool add_candidate(RealVector normal) {
    const double length = std::sqrt(compute_dot_product(normal, normal));
    if (!(length > underflow_bound && length < overflow_threshold)) return false;
    for (double& component : normal) component /= length;
    const double box_width = compute_l1_norm(normal);
    const double width =
        box_width == 1
            ? hybrid_tuning::discounted_axis_width
            : std::min(box_width, estimate_width(normal) + hybrid_tuning::negligible_length);
    candidates_.push_back({normal, normal, 1, width});
    return true;
  }

  void add_principal_axes() {
    std::vector<RealVector> spans;
    RealVector mean(axes_.size());
    for (const ZonotopeEstimate& zonotope : zonotopes_)
      add_scaled_vector(mean, 1.0 / static_cast<double>(zonotopes_.size()), zonotope.center);
    for (const ZonotopeEstimate& zonotope : zonotopes_) {
      spans.insert(spans.end(), zonotope.generators.begin(), zonotope.generators.end());
      add_scaled_vector(spans.emplace_back(zonotope.center), -1, mean);
    }
    Matrix points(spans.size(), axes_.size());
    for (std::size_t j = 0; j < spans.size(); ++j)
      std::ranges::copy(spans[j], points.get_row(j).begin());
    const Matrix principal = compute_principal_axes(transpose_matrix(points));
    for (std::size_t i = 0; i < axes_.size(); ++i)
      add_candidate({principal.get_row(i).begin(), principal.get_row(i).end()});
  }

  void add_octagon_directions() {
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      RealVector normal(axes_.size());
      normal[i] = 1;
      add_candidate(normal);
      for (std::size_t j = 0; j < i && axes_.size() <= hybrid_tuning::max_axes_for_octagons; ++j) {
        for (const double sign : {1.0, -1.0}) {
          normal[j] = sign;
          add_candidate(normal);
        }
        normal[j] = 0;
      }
    }
  }

  static void remove_component(CandidateNormal& candidate, const RealVector& direction) {
    add_scaled_vector(candidate.orthogonal_part,
                      -compute_dot_product(candidate.orthogonal_part, direction), direction);
    candidate.independence =
        std::sqrt(compute_dot_product(candidate.orthogonal_part, candidate.orthogonal_part));
  }

  void select_candidate(const CandidateNormal& candidate) {
    selected_normals_.push_back(candidate.normal);
    log_volume_ += std::log(candidate.get_volume_factor() / hybrid_tuning::discounted_axis_width);
    RealVector& direction = orthonormal_basis_.emplace_back(axes_.size());
    add_scaled_vector(direction, 1 / candidate.independence, candidate.orthogonal_part);
    for (CandidateNormal& other : candidates_) remove_component(other, direction);
  }

  std::span<const int> axes_;
  std::span<const double> widths_;
  std::vector<ZonotopeEstimate> zonotopes_;
  std::vector<CandidateNormal> candidates_;
  std::vector<RealVector> selected_normals_;
  std::vector<RealVector> orthonormal_basis_;
  double log_volume_ = 0;
};

}  // namespace

TemplateHint suggest_parallelotope(std::span<const ConstrainedImageSet> sets, const Box& box,
                                   std::span<const std::vector<double>> user_normals) {
  std::vector<int> axes;
  std::vector<double> widths;
  for (int axis = 0; axis < std::ssize(box); ++axis) {
    const Interval& side = box[axis];
    const double min_width =
        hybrid_tuning::degenerate_side_tolerance.evaluate_tolerance_at(side.get_magnitude());
    if (!side.is_finite() || side.get_width() <= min_width) continue;
    axes.push_back(axis);
    widths.push_back(side.get_width());
  }
  if (axes.size() < 2) return {};
  return {axes, TemplateSelector(sets, axes, widths).select_normals(user_normals)};
}

bool is_box_constraint_suggested(std::size_t constraint_count, const Interval& range,
                                 const Interval& box_side) {
  return constraint_count < hybrid_tuning::max_box_constraints &&
         range.get_width() > hybrid_tuning::max_parallelotope_width_ratio * box_side.get_width();
}

}  // namespace reachflow
