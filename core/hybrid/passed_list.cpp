#include "core/hybrid/passed_list.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/hybrid/heuristics/hints.h"
#include "core/hybrid/set_aggregator.h"

namespace reachflow {
namespace {

template <class T>
void push_recent_item(std::deque<T>& recent, T item) {
  recent.push_front(std::move(item));
  if (std::ssize(recent) > suggest_hybrid_work_limits().history_capacity) recent.pop_back();
}

bool implies_constraint(const EntryConstraints& entry, const RangeConstraint& constraint) {
  return std::ranges::any_of(entry.constraints, [&](const RangeConstraint& known) {
    return known.is_subset_of(constraint);
  });
}

bool implies_constraints(const EntryConstraints& entry,
                         std::span<const RangeConstraint> constraints) {
  return std::ranges::all_of(constraints, [&](const RangeConstraint& constraint) {
    return implies_constraint(entry, constraint);
  });
}

/// Appends `state` to its zero-time history, or returns false if an existing entry subsumes it. No
/// run is then lost: that entry contains each run of the history that satisfies its constraints, in
/// the same state and with no greater jump count.
bool record_zero_time_entry(const SymbolicState& state) {
  for (const auto& [mode, constraints] : *state.entry.zero_time_history) {
    if (mode == state.node.mode && implies_constraints(state.entry, constraints)) return false;
  }
  state.entry.zero_time_history->emplace_back(state.node.mode, state.entry.constraints);
  return true;
}

/// Converts any `clusters` to a partition of the indices below `index_count` into nonempty sets, so
/// that no state is lost. Omitted indices form an additional cluster.
std::vector<std::vector<std::size_t>> to_partition(std::vector<std::vector<std::size_t>> clusters,
                                                   std::size_t index_count) {
  std::vector<bool> is_assigned(index_count);
  std::vector<std::size_t>& all_indices = clusters.emplace_back();
  for (std::size_t index = 0; index < index_count; ++index) all_indices.push_back(index);
  std::vector<std::vector<std::size_t>> partition;
  for (const std::vector<std::size_t>& cluster : clusters) {
    std::vector<std::size_t> indices;
    for (const std::size_t index : cluster) {
      if (index >= index_count || is_assigned[index]) continue;
      is_assigned[index] = true;
      indices.push_back(index);
    }
    if (!indices.empty()) partition.push_back(std::move(indices));
  }
  return partition;
}

}  // namespace

/// Returns a widened state that contains all of `cluster`, and records it as explored.
SymbolicState PassedList::merge_cluster(ExploredSetList& history,
                                        std::vector<SymbolicState> cluster,
                                        int revisit_count) const {
  static const AggregationSettings box_aggregation{false, {}};
  const WideningHint widening = suggest_widening(revisit_count);
  const AggregationSettings* const aggregation =
      widening.uses_box ? &box_aggregation : cluster.front().aggregation;
  EntryConstraints entry;
  if (widening.keeps_constraints) entry.constraints = cluster.front().entry.constraints;
  SetAggregator aggregator(*aggregation, nullptr);
  ReachTreeNode node = cluster.front().node;
  for (SymbolicState& state : cluster) {
    aggregator.add_set(std::move(state.set));
    extend_hull(entry.box, state.entry.box);
    std::erase_if(entry.constraints, [&](const RangeConstraint& constraint) {
      return !implies_constraint(state.entry, constraint);
    });
    if (&state != &cluster.front())
      node.merged_nodes.push_back(std::make_shared<const ReachTreeNode>(state.node));
  }
  TemplatePolytope polytope = aggregator.compute_polytope();
  Box margins;
  std::ranges::transform(tolerances_, std::back_inserter(margins), make_symmetric_interval);
  if (widening.extends_to_horizon) {
    margins.back() = {0, horizon_};
    entry.box.back() = {entry.box.back().get_lower(), horizon_};
  }
  polytope.inflate_facets(widening.fraction, margins, entry.box);
  push_recent_item(history.explored_sets, {polytope, entry.constraints});
  // The state has no other entry constraints than its box and `constraints`, so every point of the
  // explored set is explored.
  entry.box = polytope.get_box();
  return {node, polytope.enclose_as_image_set(), WitnessGuarantee::None, std::move(entry),
          aggregation};
}

void PassedList::merge_candidates(ExploredSetList& history,
                                  std::vector<StateWithBoundingBox> candidates, int revisit_count,
                                  std::vector<SymbolicState>& selected) const {
  if (candidates.empty()) return;
  std::vector<Box> boxes;
  for (StateWithBoundingBox& candidate : candidates) boxes.push_back(std::move(candidate.box));
  const int max_clusters = suggest_branching_limits(refinement_).max_clusters;
  for (const std::vector<std::size_t>& indices :
       to_partition(suggest_clusters(boxes, max_clusters, tolerances_), boxes.size())) {
    std::vector<SymbolicState> cluster;
    for (const std::size_t index : indices) cluster.push_back(std::move(candidates[index].state));
    selected.push_back(merge_cluster(history, std::move(cluster), revisit_count));
    push_recent_item(history.boxes, selected.back().entry.box);
  }
}

void PassedList::cluster_mode_states(ExploredSetList& history,
                                     std::vector<StateWithBoundingBox> candidates,
                                     std::vector<SymbolicState>& selected) const {
  // A set that revisits the states and times of an earlier one is probably in a zero-time cycle.
  // Widening lets the next iteration be subsumed.
  std::vector<StateWithBoundingBox> revisiting;
  std::vector<StateWithBoundingBox> unvisited;
  for (StateWithBoundingBox& candidate : candidates) {
    const bool is_revisit =
        is_revisit_suggested(candidate.box, history.boxes, tolerances_, counters_);
    (is_revisit ? revisiting : unvisited).push_back(std::move(candidate));
  }
  history.revisit_count = revisiting.empty() ? 0 : history.revisit_count + 1;
  merge_candidates(history, std::move(revisiting), history.revisit_count, selected);
  if (std::ssize(unvisited) > suggest_branching_limits(refinement_).max_sets_per_mode)
    return merge_candidates(history, std::move(unvisited), 0, selected);
  for (StateWithBoundingBox& candidate : unvisited) {
    push_recent_item(history.boxes, std::move(candidate.box));
    selected.push_back(std::move(candidate.state));
  }
}

void PassedList::update_tolerances(const Box& box) {
  tolerances_.resize(box.size());
  for (std::size_t i = 0; i < box.size(); ++i) {
    const double magnitude = i + 1 < box.size() ? box[i].get_magnitude() : horizon_;
    tolerances_[i] = std::max(tolerances_[i], suggest_rounding_tolerance(magnitude));
  }
}

bool PassedList::is_diverging() const {
  return !counters_.empty() && std::ranges::any_of(histories_, [](const auto& mode_and_history) {
    return is_divergence_suggested(mode_and_history.second.revisit_count);
  });
}

std::vector<SymbolicState> PassedList::subsume_and_cluster(std::vector<SymbolicState> states) {
  std::map<ModeId, std::vector<StateWithBoundingBox>> by_mode;
  for (SymbolicState& state : states) {
    if (!record_zero_time_entry(state)) continue;
    SupportFunction support_function(state.set);
    Box box = enclose_set_in_tight_box(state.set, support_function);
    std::ranges::transform(
        box, state.entry.box, box.begin(),
        [](const Interval& a, const Interval& b) { return intersect_enclosures(a, b); });
    update_tolerances(box);
    // No run is lost: each point of an explored set that satisfies its constraints is explored with
    // no greater jump count, and at the same elapsed time, since time is an axis of the polytope.
    const auto subsumes_state = [&](const ExploredSet& explored) {
      return implies_constraints(state.entry, explored.constraints) &&
             explored.polytope.contains(support_function, box);
    };
    if (std::ranges::any_of(histories_[state.node.mode].explored_sets, subsumes_state)) continue;
    std::vector<StateWithBoundingBox>& candidates = by_mode[state.node.mode];
    candidates.push_back({std::move(state), std::move(box)});
  }
  std::vector<SymbolicState> selected;
  for (auto& [mode, candidates] : by_mode)
    cluster_mode_states(histories_[mode], std::move(candidates), selected);
  return selected;
}

}  // namespace reachflow
