#include "core/regrid/jump_closure.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/regrid/heuristics/hints.h"

namespace reachflow::regrid {
namespace {

/// A fixpoint iteration on the entry set of each mode. The proof is in docs/regridding.md, "Jumps".
class JumpClosure {
 public:
  JumpClosure(const JumpProblem& problem, TapeRelaxer& relaxer, std::size_t& polytope_count)
      : problem_(problem),
        shape_(problem.shape),
        relaxer_(relaxer),
        polytope_count_(polytope_count) {}

  std::optional<std::vector<ModeVisit>> compute_visits() {
    const Polytope source_tube =
        shape_.translate_polytope(problem_.start.polytope, get_durations(), problem_.velocity);
    if (!apply_jumps(problem_.start.mode, source_tube)) return std::nullopt;
    for (int round = 0; round < max_closure_rounds; ++round) {
      has_changed_ = false;
      std::vector<ModeVisit> visits;
      // An insertion invalidates no iterator of a map, and causes another round.
      for (const auto& [mode, entry] : entries_) {
        std::optional<Polytope> tube = restrict_visit(
            mode,
            shape_.translate_polytope(entry.states, get_durations(), entry.flow.get_velocity()),
            get_durations());
        if (!tube) continue;
        if (!apply_jumps(mode, *tube)) return std::nullopt;
        visits.push_back({mode, entry.flow, std::move(*tube), std::nullopt});
      }
      if (has_changed_) continue;
      for (ModeVisit& visit : visits)
        visit.final_states = restrict_visit(visit.mode, visit.tube, problem_.duration);
      return visits;
    }
    return std::nullopt;
  }

 private:
  struct ModeEntry {
    Polytope states;  ///< Those directly after a jump.
    FlowStep flow;
    int growth_count = 0;
  };

  Interval get_durations() const { return {0, problem_.duration}; }

  std::optional<Polytope> intersect_constraints(Polytope polytope,
                                                const ConstraintSet& constraints) {
    return shape_.intersect_constraints(std::move(polytope), problem_.time, constraints);
  }

  bool is_row_reset(std::size_t row) const {
    for (int j = 0; j < shape_.get_dimension(); ++j) {
      if (reset_axes_[j] && shape_.get_normals()[row][j] != 0) return true;
    }
    return false;
  }

  /// Contains the `states` that a run can have in `mode` at a time in `elapsed` after the start of
  /// the step. A linear function of variables that no jump resets is continuous along the run, and
  /// changes no faster than in the fastest of the visited modes.
  std::optional<Polytope> restrict_visit(std::size_t mode, Polytope states,
                                         const Interval& elapsed) {
    ++polytope_count_;
    const Polytope& start = problem_.start.polytope;
    Polytope reachable = shape_.translate_polytope(start, elapsed, problem_.velocity);
    for (const auto& [visited_mode, entry] : entries_) {
      const Polytope moved = shape_.translate_polytope(start, elapsed, entry.flow.get_velocity());
      std::ranges::transform(reachable, moved, reachable.begin(), std::ranges::max);
    }
    for (std::size_t row = 0; row < states.size(); ++row) {
      if (!is_row_reset(row)) states[row] = std::min(states[row], reachable[row]);
    }
    return intersect_constraints(std::move(states), problem_.system.modes[mode].invariant);
  }

  /// Adds the successors of `states` to the entry sets. Returns false if an enclosure fails.
  bool apply_jumps(std::size_t mode, const Polytope& states) {
    return std::ranges::all_of(problem_.system.modes[mode].jumps, [&](const GridJump& jump) {
      std::optional<Polytope> image = intersect_constraints(states, jump.guard);
      if (image && jump.reset && !apply_reset(*jump.reset, *image)) return false;
      if (image)
        image = intersect_constraints(*image, problem_.system.modes[jump.target].invariant);
      // Otherwise the translation of the entry set would lose the effect of the guard.
      if (image) image = shape_.tighten_rows(std::move(*image), states.size());
      if (!image) return true;
      ++polytope_count_;
      has_changed_ = has_changed_ || (jump.reset_axes & ~reset_axes_).any();
      reset_axes_ |= jump.reset_axes;
      return add_entry_states(jump.target, std::move(*image));
    });
  }

  /// Replaces `states` by a superset of their image. Returns false if `reset` may be undefined.
  bool apply_reset(const RelaxableTape& reset, Polytope& states) {
    const std::optional<TimedBox> box = shape_.get_bounding_box(states, problem_.time);
    if (!box) return true;
    const std::optional<Relaxation> relaxation = relaxer_.relax_tape(reset, *box);
    if (!relaxation) return false;
    Vector output_magnitude = compute_absolute_values(relaxation->image.center);
    add_scaled_vector(output_magnitude, 1, relaxation->image.radius);
    const Vector& center = relaxation->domain.center;
    Polytope image;
    for (const Vector& normal : shape_.get_normals()) {
      const auto [direction, offset] = relaxation->combine_outputs(normal);
      const double support = shape_.bound_support(states, direction);
      const double magnitude =
          std::abs(support) +
          compute_dot_product(compute_absolute_values(normal), output_magnitude) +
          compute_dot_product(compute_absolute_values(direction), compute_absolute_values(center));
      image.push_back(
          bound_rounded_sum(offset + support - compute_dot_product(direction, center), magnitude));
    }
    ++polytope_count_;
    states = std::move(image);
    return true;
  }

  /// Returns false if the flow from the enlarged entry set of `mode` cannot be enclosed.
  bool add_entry_states(std::size_t mode, Polytope states) {
    int growth_count = 0;
    if (const auto found = entries_.find(mode); found != entries_.end()) {
      const Polytope& known = found->second.states;
      if (std::ranges::equal(states, known, std::less_equal())) return true;
      growth_count = found->second.growth_count + 1;
      const double widening = suggest_entry_widening(growth_count);
      for (std::size_t row = 0; row < states.size(); ++row) {
        states[row] =
            states[row] <= known[row]
                ? known[row]
                : std::max(states[row], states[row] + widening * shape_.get_row_scale(row));
      }
    }
    const std::optional<TimedBox> box = shape_.get_bounding_box(states, problem_.time);
    if (!box) return true;
    const std::optional<FlowStep> flow = FlowStep::validate_step(
        problem_.system.modes[mode], *box, problem_.duration, problem_.velocity, relaxer_);
    if (!flow) return false;
    entries_.insert_or_assign(mode, ModeEntry{std::move(states), *flow, growth_count});
    has_changed_ = true;
    return true;
  }

  const JumpProblem& problem_;
  const PolytopeTemplate& shape_;
  TapeRelaxer& relaxer_;
  std::size_t& polytope_count_;

  std::map<std::size_t, ModeEntry> entries_;  ///< By mode.
  AxisSet reset_axes_;                        ///< Those of the jumps that may be taken.
  bool has_changed_ = false;
};

}  // namespace

std::optional<std::vector<ModeVisit>> enclose_jumps(const JumpProblem& problem,
                                                    TapeRelaxer& relaxer,
                                                    std::size_t& polytope_count) {
  return JumpClosure(problem, relaxer, polytope_count).compute_visits();
}

}  // namespace reachflow::regrid
