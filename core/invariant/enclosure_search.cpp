#include "core/invariant/enclosure_search.h"

#include <algorithm>
#include <cmath>

#include "core/invariant/direction_selection.h"
#include "core/invariant/fixpoint_iteration.h"
#include "core/invariant/tile_splitting.h"

namespace reachflow {
namespace {

constexpr std::size_t enclosure_disjunct_count = 64;
/// The approximate tile count of a mode whose derivatives depend on the state.
constexpr double tiles_per_mode = 256;
constexpr double enclosure_resolution = 1024;

std::vector<double> compute_enclosure_tile_widths(const ScaleEstimate& scale_estimate,
                                                  std::size_t split_axis_count) {
  const double tiles_per_axis =
      std::pow(tiles_per_mode, 1 / std::max(2.0, static_cast<double>(split_axis_count)));
  std::vector<double> widths;
  for (std::size_t i = 0; i < scale_estimate.extents.size(); ++i) {
    widths.push_back(
        std::max(scale_estimate.extents[i], scale_estimate.estimated_bounds[i].get_width() / 9) /
        tiles_per_axis);
  }
  return widths;
}

}  // namespace

Certificate find_polyhedral_enclosure(const Model& model, const Deadline& deadline) {
  const ScopedTimeout timeout([&](double /*work*/) { return deadline.has_expired(); });
  PolyhedralPostOperator post_operator(model.system, model.specification,
                                       PolyhedralPostOperator::StateAbstraction::States);
  PolyhedralAutomaton& automaton = post_operator.get_automaton();
  const LazyValue<ScaleEstimate> scale_estimate([&] { return ScaleEstimate(model); });
  Paving paving = make_hybridization_paving(automaton, scale_estimate);
  PostOperatorSettings settings{.method = ProofMethod::Polyhedra, .hints = {.refinement_level = 1}};
  try {
    if (!model.is_linear()) {
      const ModeId initial_mode = model.system.automaton->get_initial_sets().front().mode;
      paving.set_target_widths(compute_enclosure_tile_widths(
          *scale_estimate, automaton.get_mode(initial_mode).axes.size()));
      settings.hints.directions =
          select_directions(automaton, *scale_estimate, enclosure_resolution);
    }
    post_operator.set_accuracy(settings.hints.directions, true);
    FixpointIteration fixpoint(post_operator, paving, enclosure_disjunct_count, false);
    while (!fixpoint.is_done()) {
      timeout.check_timeout();
      fixpoint.process_next_set();
    }
    return {settings, fixpoint.get_failure() ? std::vector<StateCell>() : fixpoint.get_cells()};
  } catch (const ScopedTimeout::TimeoutError&) {
    return {settings, {}};
  }
}

}  // namespace reachflow
