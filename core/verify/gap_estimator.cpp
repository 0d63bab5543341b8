#include "core/verify/gap_estimator.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/taylor/range.h"

namespace reachflow {
namespace {

/// Returns how far `values` extend into the feasible range of `constraint` beyond its nearer bound.
/// It is negative if they are outside.
double compute_penetration(const RangeConstraint& constraint, const Interval& values) {
  return std::min(values.get_upper() - constraint.outer.get_lower(),
                  constraint.outer.get_upper() - values.get_lower());
}

/// Returns the largest distance of `values` from the nearest bound of `constraint`, or 1 if that is
/// zero or not finite.
double compute_depth_unit(const RangeConstraint& constraint, const Interval& values) {
  const double unit = std::max(std::abs(compute_penetration(constraint, values.get_lower())),
                               std::abs(compute_penetration(constraint, values.get_upper())));
  return std::isnormal(unit) ? unit : 1;
}

}  // namespace

class GapEstimator::NodeGapEstimator final : public NodeSink {
 public:
  NodeGapEstimator(GapEstimator& gap_estimator, const std::vector<ConstraintSet>& unsafe_set)
      : meter_(gap_estimator), unsafe_set_(unsafe_set) {}

  void add_segment(const FlowpipeSegment& segment) override {
    // The nodes of a batch differ in length, so each may use twice its share of the limit.
    if (++segment_count_ == 1)
      max_segment_count_ = meter_.remaining_segment_count_ / std::max(1, meter_.batch_size_ / 2);
    if (segment.safety == SafetyStatus::Safe) return;
    double depth = unit_roundoff;
    for (const ConstraintSet& region : unsafe_set_)
      depth = std::max(depth, estimate_depth(segment.states, region));
    has_reached_max_depth_ = has_reached_max_depth_ || depth >= 1;
    const Interval time = segment.get_elapsed_time();
    for (std::size_t bin = find_bin(time.get_lower()); bin <= find_bin(time.get_upper()); ++bin)
      depths_[bin] = std::max(depths_[bin], depth);
  }

  void close_node(const NodeSummary& /*summary*/) override {
    std::ranges::transform(depths_, meter_.depths_, meter_.depths_.begin(), std::ranges::max);
    meter_.has_exceeded_segment_limit_ |= has_exceeded_share();
    meter_.remaining_segment_count_ -= segment_count_;
    meter_.batch_size_ = 0;
  }

  bool is_abort_requested() const override {
    return has_reached_max_depth_ || has_exceeded_share();
  }

 private:
  bool has_exceeded_share() const { return segment_count_ > max_segment_count_; }

  /// Returns the least relative depth of `states` in a constraint of `region`, at most 1.
  double estimate_depth(const Enclosure& states, const ConstraintSet& region) const {
    if (!region.simplify_within(states.get_bounding_box())) return 0;
    double depth = 1;
    for (const RangeConstraint& constraint : region.get_constraints()) {
      const Interval values =
          constraint.formula ? enclose_range(states.get_image_set().evaluate_constraint(constraint))
                             : states.enclose_linear_form(constraint.form);
      const double unit =
          compute_depth_unit(constraint, constraint.enclose_value(meter_.reference_box_));
      depth = std::min(depth, compute_penetration(constraint, values) / unit);
    }
    return depth;
  }

  std::size_t find_bin(double time) const {
    const auto bin_count = static_cast<double>(depths_.size());
    const double position = bin_count * time / meter_.horizon_;
    return position > 0 ? static_cast<std::size_t>(std::min(position, bin_count - 1)) : 0;
  }

  GapEstimator& meter_;
  const std::vector<ConstraintSet>& unsafe_set_;
  DepthProfile depths_{};
  bool has_reached_max_depth_ = false;
  double segment_count_ = 0;
  double max_segment_count_ = infinity;
};

GapEstimator::GapEstimator(const Model& model, Box reference_box, std::size_t max_segments)
    : model_(model),
      reference_box_(std::move(reference_box)),
      horizon_(model.specification.bounds.get_horizon().get_d()),
      remaining_segment_count_(static_cast<double>(max_segments)) {}

std::unique_ptr<NodeSink> GapEstimator::open_node(const ReachTreeNodePtr& node) {
  const auto [entry, inserted] = unsafe_sets_.try_emplace(node->mode);
  if (inserted) {
    for (const Conjunction& constraints : model_.specification.get_unsafe_set(node->mode))
      entry->second.emplace_back(constraints, model_.system.get_dimension());
  }
  ++batch_size_;
  return std::make_unique<NodeGapEstimator>(*this, entry->second);
}

double GapEstimator::estimate_gap(const ExplorationResult& exploration) const {
  const double mean_depth =
      std::accumulate(depths_.begin(), depths_.end(), 0.0) / static_cast<double>(depths_.size());
  const std::optional<EarlyTermination>& termination = exploration.get_termination();
  if (!termination) return mean_depth;
  if (has_exceeded_segment_limit_ || remaining_segment_count_ < 0) return infinity;
  const double fraction = termination->time / (horizon_ + underflow_bound);
  return mean_depth - std::log(std::clamp(fraction, unit_roundoff, 1.0));
}

}  // namespace reachflow
