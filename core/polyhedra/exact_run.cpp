// Propagates sets forward along a path, and then one point backward through them. Each backward
// step solves the model's own constraints exactly, so the run is valid however the sets were
// computed.
#include "core/polyhedra/exact_run.h"

#include <algorithm>

#include "core/polyhedra/heuristics/hints.h"
#include "core/polyhedra/polyhedral_post_operator.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

using RationalPoint = std::vector<Rational>;

/// Returns a short decimal in the open interval (`low`, `high`), near low + fraction·(high - low).
Rational choose_short_decimal(const Rational& low, const Rational& high, double fraction) {
  const Rational target = low + (high - low) * fraction;
  for (Rational unit = 1;; unit /= 10) {
    const Rational scaled = target / unit + Rational(1, 2);
    mpz_class rounded;
    mpz_fdiv_q(rounded.get_mpz_t(), scaled.get_num_mpz_t(), scaled.get_den_mpz_t());
    Rational value = rounded * unit;
    if (low < value && value < high && 4 * abs(value - target) <= high - low) return value;
  }
}

class ExactRunBuilder {
 public:
  /// If `random` is null, points are chosen near the center of each set.
  ExactRunBuilder(const System& system, const Specification& specification, RandomGenerator* random)
      : system_(system),
        specification_(specification),
        post_operator_(system, specification, PolyhedralPostOperator::StateAbstraction::Runs),
        dimension_(post_operator_.get_automaton().get_layout().dimension),
        random_(random) {}

  bool start_run_from(const InitialSet& set) {
    std::optional<PolyhedralState> state =
        is_exact(set) ? post_operator_.compute_initial_state(set) : std::nullopt;
    if (state) add_nodes(std::move(*state), std::nullopt);
    return !nodes_.empty();
  }

  std::span<const Jump> get_outgoing_jumps() const {
    return system_.automaton->get_outgoing_jumps(nodes_.back().mode);
  }

  /// Returns false, and changes nothing, if `jump` is disabled in all current leaves.
  bool apply_jump(const Jump& jump) {
    const PolyhedralJump& polyhedral_jump = post_operator_.get_automaton().get_jumps(
        nodes_.back().mode)[&jump - get_outgoing_jumps().data()];
    const std::size_t end = nodes_.size();
    for (std::size_t i = first_leaf_;
         i < end && nodes_.size() < end + polyhedra_tuning::max_branch_count && is_exact(jump);
         ++i) {
      if (std::optional<PolyhedralState> state =
              post_operator_.compute_jump_image(polyhedral_jump, nodes_[i].elapse_set))
        add_nodes(std::move(*state), i);
    }
    if (nodes_.size() > end) first_leaf_ = end;
    return nodes_.size() > end;
  }

  std::optional<ExactRun> extract_unsafe_run() {
    for (std::size_t i = first_leaf_; i < nodes_.size(); ++i) {
      const auto unsafe_intersection =
          post_operator_.find_unsafe_intersection(nodes_[i].mode, nodes_[i].elapse_set.reach);
      if (!unsafe_intersection ||
          !is_exact(specification_.get_unsafe_set(nodes_[i].mode)[unsafe_intersection->first]))
        continue;
      if (std::optional<ExactRun> run =
              extract_run(i, choose_interior_point(unsafe_intersection->second)))
        return run;
    }
    return std::nullopt;
  }

  std::optional<ExactRun> extract_any_run() {
    return extract_run(nodes_.size() - 1, choose_interior_point(nodes_.back().elapse_set.reach));
  }

 private:
  struct PathNode {
    std::optional<std::size_t> predecessor;
    const Jump* jump;  ///< Null for continuous evolution from the predecessor.
    ModeId mode;
    TimeElapseSet elapse_set;
  };

  void add_nodes(PolyhedralState state, std::optional<std::size_t> predecessor) {
    if (!post_operator_.get_automaton().get_mode(state.mode).is_exact) return;
    const std::size_t first = nodes_.size();
    const HybridizationDomain domain = post_operator_.make_domain(
        state.mode, Box(system_.get_dimension(), Interval::make_entire_line()));
    std::vector<TimeElapseSet> elapse_sets =
        post_operator_.compute_time_elapse(domain, std::move(state.states));
    for (std::size_t i = 0; i < elapse_sets.size() && !post_operator_.has_ignored_urgency(); ++i) {
      const std::optional<std::size_t> parent = elapse_sets[i].predecessor;
      nodes_.push_back({parent ? first + *parent : predecessor, parent ? nullptr : state.jump,
                        state.mode, std::move(elapse_sets[i])});
    }
  }

  /// Returns a point in the relative interior of `polyhedron`, which must not be empty.
  RationalPoint choose_interior_point(Polyhedron polyhedron) const {
    RationalPoint point;
    for (int axis = 0; axis < polyhedron.get_dimension(); ++axis) {
      const std::optional<Rational> high = polyhedron.compute_supremum({{axis, 1}});
      const std::optional<Rational> negated_low = polyhedron.compute_supremum({{axis, -1}});
      const Rational low = negated_low ? Rational(-*negated_low) : Rational(high.value_or(1) - 2);
      const double fraction = random_ != nullptr ? 0.5 + 0.49 * random_->draw_uniform_real() : 0.5;
      point.push_back(high == low ? low
                                  : choose_short_decimal(low, high.value_or(low + 2), fraction));
      polyhedron.intersect_set_with(LinearConstraint::make_equality(axis, point.back()));
    }
    return point;
  }

  /// Returns a start state of `node` from which time elapse reaches `end`, followed by the
  /// duration.
  std::optional<RationalPoint> solve_flow_backward(const PathNode& node, const RationalPoint& end) {
    Polyhedron solutions = node.elapse_set.start;
    Polyhedron stationary = solutions;
    for (int axis = 0; axis < dimension_; ++axis)
      stationary.intersect_set_with(LinearConstraint::make_equality(axis, end[axis]));
    if (!stationary.is_empty()) {
      RationalPoint solution = end;
      solution.emplace_back(0);
      return solution;
    }
    solutions.add_dimensions(1);
    solutions.intersect_set_with({{{dimension_, -1}}, LinearConstraint::Relation::Less, 0});
    // a·rate <= b becomes a·(end - start) <= b·duration.
    for (const LinearConstraint& constraint : post_operator_.get_automaton()
                                                  .get_mode(node.mode)
                                                  .flow.get_polyhedron()
                                                  .get_constraints()) {
      LinearConstraint scaled{negate_terms(constraint.terms), constraint.relation, 0};
      scaled.terms.emplace_back(dimension_, -constraint.bound);
      for (const auto& [axis, coefficient] : constraint.terms)
        scaled.bound -= coefficient * end[axis];
      solutions.intersect_set_with(scaled);
    }
    return solutions.is_empty() ? std::nullopt
                                : std::optional(choose_interior_point(std::move(solutions)));
  }

  /// Returns a state of `node` from which `jump` leads to `target_state`.
  std::optional<RationalPoint> solve_jump_backward(const PathNode& node, const Jump& jump,
                                                   const RationalPoint& target_state) {
    Polyhedron solutions = node.elapse_set.reach;
    LinearizedConstraints(jump.guard, dimension_).restrict_polyhedron(solutions);
    solutions.add_dimensions(dimension_);
    post_operator_.get_automaton().get_reset(jump).restrict_polyhedron(solutions);
    for (int axis = 0; axis < dimension_; ++axis) {
      if (axis != post_operator_.get_automaton().get_layout().jump_count_axis)
        solutions.intersect_set_with(
            LinearConstraint::make_equality(dimension_ + axis, target_state[axis]));
    }
    return solutions.is_empty() ? std::nullopt
                                : std::optional(choose_interior_point(std::move(solutions)));
  }

  std::optional<ExactRun> extract_run(std::size_t index, RationalPoint end) {
    const auto project_state = [&](const RationalPoint& point) {
      return RationalPoint(point.begin(), point.begin() + system_.get_dimension());
    };
    ExactRun run;
    for (int jump = 0;;) {
      const PathNode& node = nodes_[index];
      std::optional<RationalPoint> start = solve_flow_backward(node, end);
      if (!start) return std::nullopt;
      const bool is_redundant = start->back() == 0 && jump == 0 && !run.empty();
      if (!is_redundant)
        run.push_back({node.mode, project_state(*start), project_state(end), start->back(), jump});
      if (!node.predecessor) break;
      index = *node.predecessor;
      jump = node.jump != nullptr ? node.jump->number : 0;
      if (node.jump != nullptr) start = solve_jump_backward(nodes_[index], *node.jump, *start);
      if (!start) return std::nullopt;
      end.assign(start->begin(), start->begin() + dimension_);
    }
    std::ranges::reverse(run);
    return run;
  }

  const System& system_;
  const Specification& specification_;
  PolyhedralPostOperator post_operator_;
  int dimension_;
  RandomGenerator* random_;
  std::vector<PathNode> nodes_;
  std::size_t first_leaf_ = 0;  ///< Index of the first node after the last jump.
};

}  // namespace

std::optional<ExactRun> find_exact_run(const System& system, const Specification& specification,
                                       std::size_t initial_set,
                                       std::span<const Jump* const> jumps) {
  REACHFLOW_EXPECTS(initial_set < system.automaton->get_initial_sets().size());
  ExactRunBuilder builder(system, specification, nullptr);
  const bool is_feasible =
      builder.start_run_from(system.automaton->get_initial_sets()[initial_set]) &&
      std::ranges::all_of(jumps, [&](const Jump* jump) { return builder.apply_jump(*jump); });
  return is_feasible ? builder.extract_unsafe_run() : std::nullopt;
}

std::optional<ExactRun> sample_exact_run(const System& system, const Specification& specification,
                                         RandomGenerator& random) {
  ExactRunBuilder builder(system, specification, &random);
  const std::span<const InitialSet> sets = system.automaton->get_initial_sets();
  if (!builder.start_run_from(sets[random.draw_index(sets.size())])) return std::nullopt;
  for (std::size_t jump_count = 0, attempt_count = 0;
       jump_count < polyhedra_tuning::max_sampled_jump_count &&
       attempt_count < 4 * builder.get_outgoing_jumps().size();
       ++attempt_count) {
    if (!builder.apply_jump(
            builder.get_outgoing_jumps()[random.draw_index(builder.get_outgoing_jumps().size())]))
      continue;
    ++jump_count;
    attempt_count = 0;
  }
  return builder.extract_any_run();
}

}  // namespace reachflow
