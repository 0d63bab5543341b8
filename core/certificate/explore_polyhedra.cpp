#include "core/certificate/explore_polyhedra.h"

#include <algorithm>
#include <deque>

#include "core/certificate/heuristics/hints.h"
#include "core/certificate/polyhedral_checker.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

using CellTransition = PolyhedralChecker::CellTransition;

/// Encloses the projection of a polyhedron on its first `variable_count` + 1 axes: the variables
/// and the elapsed time. `box` must be bounded along them.
ConstrainedImageSet enclose_polyhedron(const Box& box,
                                       std::span<const LinearConstraint> constraints,
                                       int variable_count) {
  const auto basis = std::make_shared<const MonomialBasis>(variable_count + 1, 1);
  std::vector<TaylorModel> rows;
  for (int axis = 0; axis <= variable_count; ++axis) {
    rows.push_back(TaylorModel::make_constant(basis, box[axis].get_midpoint()));
    rows.back().add_term(0, axis + 1, box[axis].get_radius());
  }
  std::vector<RangeConstraint> ranges;
  for (const LinearConstraint& constraint : constraints) {
    // `box` already implies the constraints on a single axis.
    if (constraint.terms.size() < 2) continue;
    Rational max_coefficient;
    for (const auto& [axis, coefficient] : constraint.terms)
      max_coefficient = std::max<Rational>(max_coefficient, abs(coefficient));
    const Interval bound = enclose_rational(constraint.bound / max_coefficient);
    RangeConstraint& range = ranges.emplace_back();
    range.outer = constraint.relation == LinearConstraint::Relation::Equal
                      ? bound
                      : Interval(-infinity, bound.get_upper());
    range.inner_hi = -infinity;
    for (const auto& [axis, coefficient] : constraint.terms)
      range.form.push_back({axis, enclose_rational(coefficient / max_coefficient)});
  }
  return {std::move(rows), variable_count, std::move(ranges)};
}

/// Returns for each cell a reach tree node on a path with the minimum jump count, which is a lower
/// bound for every run in the cell; null if no path reaches the cell. This is a 0-1 breadth-first
/// search in which only jumps have length 1.
std::vector<ReachTreeNodePtr> make_reach_tree(std::span<const StateCell> cells,
                                              std::span<const CellTransition> transitions,
                                              const RunBounds& bounds) {
  std::vector<std::vector<const CellTransition*>> outgoing(cells.size());
  std::deque<const CellTransition*> queue;
  for (const CellTransition& transition : transitions)
    transition.source ? outgoing[*transition.source].push_back(&transition)
                      : queue.push_back(&transition);
  std::vector<ReachTreeNodePtr> nodes(outgoing.size());
  for (std::size_t node_count = 0; !queue.empty();) {
    const auto [source, target, jump] = *queue.front();
    queue.pop_front();
    if (nodes[target]) continue;
    const ReachTreeNodePtr parent = source ? nodes[*source] : nullptr;
    auto node = parent && jump == nullptr ? std::make_shared<ReachTreeNode>(*parent)
                                          : std::make_shared<ReachTreeNode>();
    node->mode = cells[target].mode;
    node->index = node_count++;
    if (jump != nullptr) {
      node->parent = parent;
      node->jump_count = parent->jump_count + 1;
      node->jump_number = jump->number;
      node->jump_time = {0, enclose_rational(bounds.get_horizon()).get_upper()};
    }
    nodes[target] = std::move(node);
    for (const CellTransition* const transition : outgoing[target])
      transition->jump == nullptr ? queue.push_front(transition) : queue.push_back(transition);
  }
  return nodes;
}

class SegmentEmitter {
 public:
  SegmentEmitter(const Model& model, ExplorationSink& sink) : model_(model), sink_(sink) {}

  /// The local time of every node starts at 0, so it equals the elapsed time.
  std::optional<EarlyTermination> emit_segments(std::span<const TimeElapseSet> elapse_sets,
                                                const ReachTreeNodePtr& node) {
    const std::unique_ptr<NodeSink> sink = sink_.open_node(node);
    const std::optional<AccuracySettings::StepRange>& steps =
        model_.solver.get_accuracy(model_.system, node->mode).steps;
    const double horizon = enclose_rational(model_.specification.bounds.get_horizon()).get_upper();
    const double length =
        std::max({steps ? steps->max_step : horizon / certificate_tuning::default_slice_count,
                  horizon / certificate_tuning::max_slice_count, underflow_bound});
    for (const TimeElapseSet& elapse_set : elapse_sets) {
      const Interval times = elapse_set.box[model_.system.get_time_axis()];
      if (!std::ranges::all_of(std::span(elapse_set.box).first(model_.system.get_dimension()),
                               &Interval::is_finite))
        return EarlyTermination{
            EarlyTermination::Cause::IntegrationFailed, node->mode, times.get_lower(), {}};
      double until = times.get_lower();
      do {
        const double from = until;
        until = std::min(times.get_upper(),
                         std::max(get_next_double(from), round_sum_down(from, length)));
        add_slice(*node, elapse_set.reach, {from, until}, *sink);
      } while (until < times.get_upper());
    }
    sink->close_node({});
    return std::nullopt;
  }

 private:
  void add_slice(const ReachTreeNode& node, Polyhedron states, const Interval& times,
                 NodeSink& sink) const {
    Box slab(model_.system.get_time_axis(), Interval::make_entire_line());
    slab.push_back(times);
    for (const LinearConstraint& constraint : to_linear_constraints(slab))
      states.intersect_set_with(constraint);
    if (states.is_empty()) return;
    for (int axis = model_.system.get_time_axis() + 1; axis < states.get_dimension(); ++axis)
      states.unconstrain_variable(axis);
    sink.add_segment(
        {node,
         ImageSetEnclosure(enclose_polyhedron(states.get_bounding_box(), states.get_constraints(),
                                              model_.system.get_dimension()),
                           WitnessGuarantee::None),
         times, 1});
  }

  const Model& model_;
  ExplorationSink& sink_;
};

}  // namespace

ExplorationResult explore_polyhedra(const Model& model, const Certificate& candidate,
                                    const Deadline& deadline, ExplorationSink& sink) {
  REACHFLOW_EXPECTS(candidate.settings.method == ProofMethod::Polyhedra);
  const ScopedTimeout timeout([&](double /*work*/) { return deadline.has_expired(); });
  const ModeId initial_mode = model.system.automaton->get_initial_sets().front().mode;
  std::optional<EarlyTermination> termination;
  bool has_reached_jump_bound = false;
  try {
    PolyhedralChecker checker(model.system, model.specification, candidate.cells,
                              candidate.settings.hints,
                              PolyhedralPostOperator::StateAbstraction::States);
    const CertificateCheckResult proof = checker.check_cells(timeout);
    if (!proof) {
      return {EarlyTermination{EarlyTermination::Cause::IntegrationFailed, initial_mode}, false};
    }
    has_reached_jump_bound = proof->is_cut_by_jump_bound;
    const std::vector<ReachTreeNodePtr> nodes =
        make_reach_tree(candidate.cells, checker.get_transitions(), model.specification.bounds);
    SegmentEmitter emitter(model, sink);
    for (std::size_t cell = 0; cell < nodes.size() && !termination; ++cell) {
      timeout.check_timeout();
      // No run is lost: a run follows a path of transitions, so it never enters a cell with no
      // node.
      if (nodes[cell])
        termination = emitter.emit_segments(checker.get_elapse_sets(cell), nodes[cell]);
    }
  } catch (const ScopedTimeout::TimeoutError&) {
    termination = {EarlyTermination::Cause::Timeout, initial_mode, 0, {}};
  }
  return {std::move(termination), has_reached_jump_bound};
}

}  // namespace reachflow
