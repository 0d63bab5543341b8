#include "core/invariant/fixpoint_iteration.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/invariant/widening.h"

namespace reachflow {
namespace {

// For a template polyhedron: the growth counts after which its support values are extrapolated, and
// after which they become infinite.
constexpr int growths_before_extrapolation = 12;
constexpr int max_growth_count = 100;

/// Returns the variables that change only by assignment of a constant.
std::vector<int> find_discrete_variables(const Network& network) {
  std::set<int> continuous_variables;
  const auto add_continuous_variables = [&](const UpdateRelation& update, bool is_flow) {
    collect_variables(update.relation, network.variable_count, continuous_variables);
    for (const auto& [variable, value] : update.equations) {
      const bool is_discrete = value.is_number() ? !is_flow || value.get_value().is_equal_to(0)
                                                 : !is_flow && value.is_variable(variable);
      if (!is_discrete) continuous_variables.insert(variable);
    }
  };
  for (const Component& component : network.components) {
    for (const Location& location : component.locations)
      add_continuous_variables(location.flow, true);
    component.for_each_edge([&](const Edge& edge) { add_continuous_variables(edge.reset, false); });
  }
  std::vector<int> discrete_variables;
  for (int variable = 0; variable < network.variable_count; ++variable) {
    if (!continuous_variables.contains(variable)) discrete_variables.push_back(variable);
  }
  return discrete_variables;
}

}  // namespace

FixpointIteration::FixpointIteration(PolyhedralPostOperator& post_operator, Paving& paving,
                                     std::size_t max_disjunct_count, bool checks_safety)
    : post_operator_(post_operator),
      paving_(paving),
      max_disjunct_count_(max_disjunct_count),
      checks_safety_(checks_safety),
      discrete_variables_(
          find_discrete_variables(*post_operator.get_automaton().get_system().network)) {
  const std::span<const InitialSet> initial =
      post_operator.get_automaton().get_system().automaton->get_initial_sets();
  for (std::size_t i = 0; i < initial.size() && !failure_; ++i) {
    if (const std::optional<PolyhedralState> state =
            post_operator.compute_initial_state(initial[i]))
      add_state(*state, {{}, nullptr, i});
  }
}

StateCell FixpointIteration::get_tile_cell(Paving::TileId tile) const {
  const StateCell& paving_cell = paving_.get_tile(tile);
  StateCell cell{paving_cell.mode, Box(paving_cell.box.size(), Interval::make_entire_line())};
  for (const int axis : post_operator_.get_automaton().get_mode(cell.mode).axes)
    cell.box[axis] = paving_cell.box[axis];
  return cell;
}

std::vector<StateCell> FixpointIteration::get_cells() const {
  std::vector<StateCell> cells;
  for (const ReachSet& set : sets_) {
    if (!set.is_subsumed)
      cells.emplace_back(get_tile_cell(set.tile)).constraints = set.entry.get_constraints();
  }
  return cells;
}

FixpointIteration::TileRecord& FixpointIteration::get_tile_sets(Paving::TileId id) {
  if (const auto found = tiles_.find(id); found != tiles_.end()) return found->second;
  const StateCell cell = get_tile_cell(id);
  TileRecord tile{post_operator_.make_domain(cell.mode, cell.box),
                  Polyhedron(post_operator_.get_automaton().get_layout().dimension,
                             to_linear_constraints(cell.box)),
                  {}};
  return tiles_.emplace(id, std::move(tile)).first->second;
}

void FixpointIteration::process_next_set() {
  const std::size_t index = queue_.front();
  queue_.pop_front();
  ReachSet& set = sets_[index];
  if (!std::exchange(set.is_queued, false)) return;
  TileRecord& tile_sets = get_tile_sets(set.tile);
  if (const TemplateDirections* const directions =
          post_operator_.get_template(tile_sets.domain.mode)) {
    set.entry = directions->make_polyhedron(set.support_values);
    set.entry.intersect_set_with(tile_sets.tile_polyhedron);
  }
  set.elapse_sets = post_operator_.compute_time_elapse(tile_sets.domain, set.entry);
  remove_subsumed_sets(index, tile_sets);
  std::vector<PolyhedralState> successors;
  for (const TimeElapseSet& elapse_set : set.elapse_sets) {
    if (checks_safety_ &&
        post_operator_.find_unsafe_intersection(tile_sets.domain.mode, elapse_set.reach)) {
      failure_ = {set.step, {}};
      return;
    }
    std::ranges::move(post_operator_.compute_successors(tile_sets.domain, elapse_set),
                      std::back_inserter(successors));
  }
  const std::size_t last_step = set.step;
  for (std::size_t i = 0; i < successors.size() && !failure_; ++i)
    add_state(successors[i], {last_step, successors[i].jump, steps_[last_step].initial_set});
}

void FixpointIteration::add_state(const PolyhedralState& state, const PathStep& step) {
  const Box box = state.states.get_bounding_box();
  const std::vector<int>& axes = post_operator_.get_automaton().get_mode(state.mode).axes;
  StateCell query{state.mode, paving_.get_root_box(state.mode)};
  for (const int axis : axes) {
    if (!query.box[axis].contains(box[axis])) {
      failure_ = {step.predecessor, axis};
      return;
    }
    // Include the tiles that share only a boundary with the set, since the checker treats tiles as
    // closed.
    query.box[axis] = {get_previous_double(box[axis].get_lower()),
                       get_next_double(box[axis].get_upper())};
  }
  std::vector<Paving::TileId> ids;
  paving_.visit_tiles(query, [&](Paving::TileId id) { ids.push_back(id); });
  for (const Paving::TileId id : ids) {
    Polyhedron part = state.states;
    if (ids.size() > 1) part.intersect_set_with(get_tile_sets(id).tile_polyhedron);
    if (failure_ || part.is_empty()) continue;
    const Box part_box = ids.size() > 1 ? part.get_bounding_box() : box;
    add_tile_states(std::move(part), part_box, {step.predecessor, step.jump, step.initial_set, id});
  }
}

std::optional<std::size_t> FixpointIteration::find_merge_target(
    const TileRecord& tile, const Box& box, std::size_t max_disjunct_count) const {
  std::size_t match_count = 0;
  for (const std::size_t index : tile.sets) {
    const Box& other_box = sets_[index].first_box;
    if (std::ranges::all_of(discrete_variables_,
                            [&](int axis) {
                              return other_box[axis] == box[axis] || box[axis].get_width() > 1e-9;
                            }) &&
        ++match_count == max_disjunct_count)
      return index;
  }
  return std::nullopt;
}

void FixpointIteration::add_tile_states(Polyhedron states, const Box& box, const PathStep& step) {
  TileRecord& tile_sets = get_tile_sets(step.tile);
  const TemplateDirections* const directions = post_operator_.get_template(tile_sets.domain.mode);
  // Exact time elapse is monotone in its start set, so an outdated elapse set is still a subset.
  const auto contains_states = [&](std::size_t index) {
    const ReachSet& set = sets_[index];
    return is_subsumed_by(set.elapse_sets, states, box) ||
           (set.is_queued && set.entry.contains(states));
  };
  if (directions == nullptr && std::ranges::any_of(tile_sets.sets, contains_states)) return;
  const std::optional<std::size_t> index =
      find_merge_target(tile_sets, box, directions != nullptr ? 1 : max_disjunct_count_);
  if (index && !merge_states_into_set(sets_[*index], states, directions)) return;
  steps_.push_back(step);
  if (index) {
    sets_[*index].step = steps_.size() - 1;
    if (!std::exchange(sets_[*index].is_queued, true)) queue_.push_back(*index);
    return;
  }
  tile_sets.sets.push_back(sets_.size());
  queue_.push_back(sets_.size());
  TemplateDirections::SupportValues support_values =
      directions != nullptr ? directions->compute_support_values(states)
                            : TemplateDirections::SupportValues();
  sets_.push_back(
      {step.tile, std::move(states), steps_.size() - 1, box, std::move(support_values)});
}

bool FixpointIteration::merge_states_into_set(ReachSet& set, const Polyhedron& states,
                                              const TemplateDirections* directions) {
  if (directions == nullptr) {
    set.entry = widen_polyhedron(set.entry, states, set.growth_count);
    has_merged_ = true;
  } else {
    const TemplateDirections::SupportValues required = directions->compute_support_values(states);
    if (std::ranges::equal(required, set.support_values, std::less_equal<>())) return false;

    const double slack =
        std::floor(std::exp2((set.growth_count - growths_before_extrapolation) / 4.0));
    for (std::size_t k = 0; k < required.size(); ++k) {
      if (required[k] > set.support_values[k])
        set.support_values[k] =
            set.growth_count < max_growth_count ? required[k] + slack : infinity;
    }
  }
  // Growth while queued causes no further post image, so it is not counted.
  if (!set.is_queued) ++set.growth_count;
  return true;
}

void FixpointIteration::remove_subsumed_sets(std::size_t index, TileRecord& tile) {
  if (post_operator_.get_template(tile.domain.mode) != nullptr) return;
  const std::vector<TimeElapseSet>& elapse_sets = sets_[index].elapse_sets;
  std::erase_if(tile.sets, [&](std::size_t other) {
    ReachSet& other_set = sets_[other];
    const auto is_covered = [&](const TimeElapseSet& elapse_set) {
      return is_subsumed_by(elapse_sets, elapse_set.reach, elapse_set.box);
    };
    if (other == index || !std::ranges::all_of(other_set.elapse_sets, is_covered) ||
        (other_set.is_queued && !is_subsumed_by(elapse_sets, other_set.entry, other_set.first_box)))
      return false;
    other_set.elapse_sets.clear();
    other_set.is_queued = false;
    other_set.is_subsumed = true;
    return true;
  });
}

}  // namespace reachflow
