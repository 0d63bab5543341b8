#include "core/hybrid/set_aggregator.h"

#include <algorithm>
#include <utility>

#include "core/hybrid/heuristics/hints.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

/// Returns a box if the suggested template is malformed.
TemplatePolytope make_empty_polytope(const AggregationSettings& aggregation,
                                     std::span<const ConstrainedImageSet> sets, const Box& box) {
  if (!aggregation.uses_parallelotope) return {};
  auto [axes, normals] = suggest_parallelotope(sets, box, aggregation.template_normals);
  const bool is_well_formed = TemplatePolytope::is_valid_template(axes, normals) &&
                              (axes.empty() || axes.back() < std::ssize(box));
  return is_well_formed ? TemplatePolytope(std::move(axes), std::move(normals))
                        : TemplatePolytope();
}

}  // namespace

void SetAggregator::add_set(ConstrainedImageSet set) {
  pending_sets_.push_back(std::move(set));
  if (std::ssize(pending_sets_) >= suggest_hybrid_work_limits().template_sample_size)
    compute_polytope();
}

const TemplatePolytope& SetAggregator::compute_polytope() {
  REACHFLOW_EXPECTS(polytope_ || !pending_sets_.empty());
  std::vector<ConstrainedImageSet> sets = std::exchange(pending_sets_, {});
  std::vector<SupportFunction> support_functions;
  std::vector<Box> boxes;
  Box hull_box = polytope_ ? polytope_->get_box() : Box();
  // The last and the first set usually determine the support ranges. Bounding them first saves
  // bisections on the other sets.
  if (!sets.empty()) std::rotate(sets.begin(), sets.end() - 1, sets.end());
  for (ConstrainedImageSet& set : sets) {
    if (reset_ != nullptr) set = set.apply_map(*reset_);
    extend_hull(hull_box, boxes.emplace_back(enclose_set_in_tight_box(
                              set, support_functions.emplace_back(set), hull_box)));
  }
  if (!polytope_) polytope_ = make_empty_polytope(*aggregation_, sets, hull_box);
  for (std::size_t i = 0; i < sets.size(); ++i)
    polytope_->extend_hull(support_functions[i], boxes[i]);
  return *polytope_;
}

}  // namespace reachflow
