// Detects zero-time cycles, and selects the sets to merge and how far to widen them.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/hybrid/heuristics/hints.h"
#include "core/hybrid/heuristics/tuning.h"

namespace reachflow {
namespace {

/// A set of boxes, ordered along the axis with the largest gap between their centers.
struct BoxCluster {
  std::vector<std::size_t> indices;
  /// That gap, relative to the cluster's width, and the position in `indices` after it.
  std::pair<double, std::ptrdiff_t> gap{0, 0};
};

BoxCluster make_cluster(std::span<const Box> boxes, std::vector<std::size_t> indices,
                        std::span<const double> tolerances) {
  BoxCluster cluster{std::move(indices)};
  std::size_t gap_axis = 0;
  for (std::size_t axis = 0; axis < tolerances.size(); ++axis) {
    std::vector<double> centers;
    Interval range = boxes[cluster.indices.front()][axis];
    for (const std::size_t index : cluster.indices) {
      centers.push_back(boxes[index][axis].get_midpoint());
      range = compute_hull(range, boxes[index][axis]);
    }
    std::ranges::sort(centers);
    const double width = range.get_width() + hybrid_tuning::cluster_width_floor * tolerances[axis];
    for (std::ptrdiff_t i = 1; i < std::ssize(centers); ++i) {
      const double gap = (centers[i] - centers[i - 1]) / width;
      if (gap <= cluster.gap.first) continue;
      cluster.gap = {gap, i};
      gap_axis = axis;
    }
  }
  std::ranges::stable_sort(cluster.indices, {}, [&](std::size_t index) {
    return boxes[index][gap_axis].get_midpoint();
  });
  return cluster;
}

}  // namespace

double suggest_rounding_tolerance(double magnitude) {
  return hybrid_tuning::rounding_tolerance.evaluate_tolerance_at(magnitude);
}

bool is_revisit_suggested(const Box& box, const std::deque<Box>& recent_boxes,
                          std::span<const double> tolerances, std::span<const int> ignored_axes) {
  return std::ranges::any_of(recent_boxes, [&](const Box& recent) {
    for (int i = 0; i < std::ssize(recent); ++i) {
      const Interval inflated =
          recent[i] +
          make_symmetric_interval(hybrid_tuning::revisit_margin * recent[i].get_width()) +
          make_symmetric_interval(tolerances[i]);
      if (!inflated.contains(box[i]) && !std::ranges::contains(ignored_axes, i)) return false;
    }
    return true;
  });
}

/// Divisive clustering: repeatedly splits the cluster with the largest gap.
std::vector<std::vector<std::size_t>> suggest_clusters(std::span<const Box> boxes, int max_clusters,
                                                       std::span<const double> tolerances) {
  std::vector<std::size_t> all_indices(boxes.size());
  std::ranges::iota(all_indices, std::size_t{0});
  std::vector<BoxCluster> clusters{make_cluster(boxes, std::move(all_indices), tolerances)};
  while (std::ssize(clusters) < max_clusters) {
    BoxCluster& widest = *std::ranges::max_element(clusters, {}, &BoxCluster::gap);
    if (!(widest.gap.first > hybrid_tuning::min_cluster_gap)) break;
    const auto middle = widest.indices.begin() + widest.gap.second;
    BoxCluster upper = make_cluster(boxes, {middle, widest.indices.end()}, tolerances);
    widest = make_cluster(boxes, {widest.indices.begin(), middle}, tolerances);
    clusters.push_back(std::move(upper));
  }
  std::vector<std::vector<std::size_t>> partition;
  for (BoxCluster& cluster : clusters) partition.push_back(std::move(cluster.indices));
  return partition;
}

WideningHint suggest_widening(int revisit_count) {
  const int exponent = std::min(hybrid_tuning::min_widening_exponent + revisit_count,
                                hybrid_tuning::max_widening_exponent);
  return {
      .fraction = std::pow(10.0, exponent),
      // A zero-time cycle terminates only if the set is known to satisfy its guard exactly.
      .keeps_constraints = revisit_count > 0,
      .uses_box = revisit_count >= hybrid_tuning::revisits_before_boxing,
      .extends_to_horizon = revisit_count >= hybrid_tuning::revisits_before_time_widening,
  };
}

bool is_divergence_suggested(int revisit_count) {
  return revisit_count > hybrid_tuning::revisits_before_divergence;
}

}  // namespace reachflow
