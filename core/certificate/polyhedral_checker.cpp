#include "core/certificate/polyhedral_checker.h"

#include <algorithm>
#include <utility>

#include "core/certificate/box_union.h"
#include "core/certificate/heuristics/hints.h"

namespace reachflow {
namespace {

Polyhedron intersect_set_with_box(Polyhedron states, const Box& box) {
  for (const LinearConstraint& constraint : to_linear_constraints(box))
    states.intersect_set_with(constraint);
  return states;
}

CertificateCheckResult check_source_with_hints(
    const System& system, const Specification& specification, std::span<const StateCell> cells,
    const AccuracyHints& hints, const ScopedTimeout& timeout, std::vector<StateCell>* reach_tube) {
  PolyhedralChecker checker(system, specification, cells, hints,
                            PolyhedralPostOperator::StateAbstraction::Safety);
  const CertificateCheckResult result = checker.check_cells(timeout);
  for (std::size_t i = 0; result && reach_tube != nullptr && i < cells.size(); ++i) {
    for (const TimeElapseSet& elapse_set : checker.get_elapse_sets(i))
      reach_tube->push_back({cells[i].mode, elapse_set.box, elapse_set.reach.get_constraints()});
  }
  return result;
}

}  // namespace

PolyhedralChecker::PolyhedralChecker(const System& system, const Specification& specification,
                                     std::span<const StateCell> cells, const AccuracyHints& hints,
                                     PolyhedralPostOperator::StateAbstraction abstraction)
    : post_operator_(system, specification, abstraction),
      checks_safety_(abstraction == PolyhedralPostOperator::StateAbstraction::Safety) {
  post_operator_.set_accuracy(hints.directions, hints.refinement_level > 0);
  const int dimension = post_operator_.get_automaton().get_layout().dimension;
  for (const StateCell& cell : cells) {
    std::vector<double> endpoints;
    for (const Interval& side : cell.box)
      endpoints.insert(endpoints.end(), {side.get_lower(), side.get_upper()});
    std::map<std::vector<double>, CheckedTile>& tiles = tiles_[cell.mode];
    if (!tiles.contains(endpoints))
      tiles.emplace(endpoints,
                    CheckedTile{&cell.box, post_operator_.make_domain(cell.mode, cell.box), {}});
    CheckedTile& tile = tiles.at(endpoints);
    tile.cells.push_back(cells_.size());
    cells_.push_back({&tile, post_operator_.compute_time_elapse(
                                 tile.domain, Polyhedron(dimension, cell.constraints))});
  }
}

CertificateCheckResult PolyhedralChecker::check_cells(const ScopedTimeout& timeout) {
  const std::span<const InitialSet> initial_sets =
      post_operator_.get_automaton().get_system().automaton->get_initial_sets();
  for (std::size_t position = 0; position < initial_sets.size() + cells_.size(); ++position) {
    timeout.check_timeout();
    const auto source =
        CheckFailure::Source::make_source_at_position(position, initial_sets.size());
    const std::optional<CheckFailure::Kind> kind =
        source.is_initial_set ? find_initial_failure(initial_sets[source.index])
                              : find_cell_failure(source.index);
    if (kind) return std::unexpected(CheckFailure{*kind, source});
  }
  return InductiveProof{.is_cut_by_jump_bound = post_operator_.is_cut_by_jump_bound()};
}

std::span<const TimeElapseSet> PolyhedralChecker::get_elapse_sets(std::size_t cell) const {
  return cells_.at(cell).elapse_sets;
}

std::optional<CheckFailure::Kind> PolyhedralChecker::find_initial_failure(const InitialSet& set) {
  const std::optional<PolyhedralState> state = post_operator_.compute_initial_state(set);
  if (state && !cover_state(*state, std::nullopt)) return CheckFailure::Kind::NotInductive;
  return std::nullopt;
}

std::optional<CheckFailure::Kind> PolyhedralChecker::find_cell_failure(std::size_t cell) {
  const HybridizationDomain& domain = cells_[cell].tile->domain;
  for (const TimeElapseSet& elapse_set : cells_[cell].elapse_sets) {
    if (checks_safety_ && post_operator_.find_unsafe_intersection(domain.mode, elapse_set.reach))
      return CheckFailure::Kind::UnsafeIntersection;
    for (const PolyhedralState& state : post_operator_.compute_successors(domain, elapse_set)) {
      if (!cover_state(state, cell)) return CheckFailure::Kind::NotInductive;
    }
  }
  return std::nullopt;
}

std::optional<std::size_t> PolyhedralChecker::find_containing_cell(const CheckedTile& tile,
                                                                   const Polyhedron& states,
                                                                   const Box& box) const {
  for (const std::size_t cell : tile.cells) {
    if (is_subsumed_by(cells_[cell].elapse_sets, states, box)) return cell;
  }
  return std::nullopt;
}

bool PolyhedralChecker::cover_state(const PolyhedralState& state,
                                    std::optional<std::size_t> source) {
  const Box bounding_box = state.states.get_bounding_box();
  const Box variable_box(
      bounding_box.begin(),
      bounding_box.begin() + post_operator_.get_automaton().get_layout().variable_count);
  std::vector<const Box*> covering_boxes;
  for (const auto& [endpoints, tile] : tiles_[state.mode]) {
    if (!std::ranges::equal(*tile.box, variable_box, &Interval::intersects)) continue;
    const bool is_inside = std::ranges::equal(*tile.box, variable_box, &Interval::contains);
    Polyhedron part = is_inside ? state.states : intersect_set_with_box(state.states, *tile.box);
    if (part.is_empty()) continue;
    std::optional<std::size_t> target =
        find_containing_cell(tile, part, is_inside ? bounding_box : part.get_bounding_box());
    if (!target) {
      // No run is lost: the domain contains every state of the box that satisfies the invariant.
      part.intersect_set_with(tile.domain.polyhedron);
      if (!part.is_empty()) {
        target = find_containing_cell(tile, part, part.get_bounding_box());
        if (!target) continue;
      }
    }
    if (target && !checks_safety_) transitions_.push_back({source, *target, state.jump});
    if (is_inside) return true;
    covering_boxes.push_back(tile.box);
  }
  return visit_uncovered_parts(variable_box, covering_boxes, [&](const Box& uncovered) {
    return intersect_set_with_box(state.states, uncovered).is_empty();
  });
}

CertificateCheckResult check_polyhedral_cells(const System& system,
                                              const Specification& specification,
                                              const Certificate& certificate,
                                              const Deadline& deadline,
                                              std::vector<StateCell>* reach_tube) {
  const ScopedTimeout timeout([&](double /*work*/) { return deadline.has_expired(); });
  const auto check = [&](const AccuracyHints& hints) {
    return check_source_with_hints(system, specification, certificate.cells, hints, timeout,
                                   reach_tube);
  };
  try {
    const CertificateCheckResult first_result = check(certificate.settings.hints);
    if (first_result) return first_result;
    const int dimension = StateSpaceLayout(system, specification.bounds).dimension;
    for (const AccuracyHints& hints :
         suggest_polyhedral_retries(certificate, dimension, system.network->is_linear())) {
      if (const CertificateCheckResult result = check(hints)) return result;
    }
    return first_result;
  } catch (const ScopedTimeout::TimeoutError&) {
    return std::unexpected(CheckFailure{CheckFailure::Kind::Timeout, {}});
  }
}

}  // namespace reachflow
