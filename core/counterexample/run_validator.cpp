#include "core/counterexample/run_validator.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "core/counterexample/validated_state.h"
#include "core/flow/engine_selection.h"
#include "core/hybrid/poincare_map.h"
#include "core/sets/image.h"
#include "core/taylor/range.h"

namespace reachflow {
namespace {

/// A trajectory segment is integrated until such a fraction of the horizon before its proposed end,
/// to allow for the simulation error. `advance_state_to_boundary` covers the remaining time, if
/// any. The larger margins allow for the deviation from the candidate that earlier segments
/// accumulated.
constexpr std::array end_time_margins{2e-7, 3e-6, 5e-5};
/// The maximum duration of a first-order step from a singular point, relative to the horizon.
constexpr double singular_step_fraction = 1e-4;
constexpr int max_bisection_depth = 10;
constexpr std::size_t max_validation_steps = 2'000'000;

/// A constraint with a single bound: function <= level, or function >= level.
struct OneSidedConstraint {
  Constraint constraint;
  RangeConstraint range_constraint;
  Rational level;
  double inward_sign;  ///< The sign of a derivative that points inward.
  Tape value;
  Tape derivative;  ///< Over the variables and the inputs.

  /// The Lie derivative of the function if it is constant, and otherwise nullopt.
  std::optional<Rational> get_constant_derivative() const {
    const Tape::LinearCombination& terms = derivative.outputs.front();
    if (terms.empty()) return Rational();
    const bool is_number = terms.size() == 1 &&
                           terms.front().node == derivative.get_constant_node() &&
                           terms.front().coefficient.is_point();
    return is_number ? std::optional(terms.front().coefficient.lo) : std::nullopt;
  }
  bool is_satisfied_on(const Box& box) const {
    return range_constraint.is_satisfied_by(TapeEnclosure(value, box).get_output(0));
  }
  /// Encloses `inward_sign` times the Lie derivative over `box`. Returns the entire real line if
  /// the function may be undefined in `box`, since the derivative then implies no monotonicity.
  Interval enclose_inward_derivative(const Box& box) const {
    const bool is_defined =
        value.is_affine() || TapeEnclosure(value, box).get_output(0).is_finite();
    return is_defined ? inward_sign * TapeEnclosure(derivative, box).get_output(0)
                      : Interval::make_entire_line();
  }
};

/// A mode whose inputs are appended to the variables as constant states.
struct InputAugmentedMode {
  ParameterizedExpressions open;
  std::vector<Expression> derivatives;
  Tape tape;
  std::shared_ptr<const LinearSystem> linear;
  std::optional<std::vector<OneSidedConstraint>> invariant;
  /// For each urgent guard, the strict negations of its one-sided constraints. Time can progress
  /// only while at least one negation of each guard holds.
  std::vector<std::vector<OneSidedConstraint>> non_urgency_conditions;

  InputAugmentedMode(const Model& model, ModeId id)
      : open(model.system.automaton->get_mode(id).derivatives, model.system.get_dimension()),
        derivatives(open.expressions) {
    derivatives.resize(derivatives.size() + open.value_ranges.size());
    tape = compile_tape(derivatives, static_cast<int>(derivatives.size()));
    linear = select_linear_system(
        derivatives, tape, enclose_rational(model.specification.bounds.get_horizon()).get_upper(),
        {.state_count = tape.variable_count, .is_restarted = true});
    invariant = split_constraint_sides(model.system.automaton->get_mode(id).invariant,
                                       model.system.get_dimension());
    if (model.system.automaton->get_mode(id).is_urgent) non_urgency_conditions.emplace_back();
    for (const Jump& jump : model.system.automaton->get_outgoing_jumps(id)) {
      if (jump.is_urgent)
        non_urgency_conditions.push_back(
            split_constraint_sides(negate_conjunction(jump.guard), model.system.get_dimension())
                .value_or(std::vector<OneSidedConstraint>()));
    }
  }

  template <class Predicate>
  bool may_time_progress(const Predicate& is_satisfied) const {
    return std::ranges::all_of(non_urgency_conditions,
                               [&](const std::vector<OneSidedConstraint>& sides) {
                                 return std::ranges::any_of(sides, is_satisfied);
                               });
  }

  /// Splits `constraints` into one-sided ones. Returns nullopt if a constraint has an interval
  /// coefficient.
  std::optional<std::vector<OneSidedConstraint>> split_constraint_sides(
      const Conjunction& constraints, int variable_count) const {
    std::vector<OneSidedConstraint> sides;
    for (const Constraint& two_sided : constraints) {
      for (const Constraint& one_sided :
           {Constraint{two_sided.value, two_sided.lower, {}, two_sided.is_strict},
            Constraint{two_sided.value, {}, two_sided.upper, two_sided.is_strict}}) {
        if (!one_sided.lower && !one_sided.upper) continue;
        const RangeConstraint range_constraint =
            ConstraintSet({one_sided}, variable_count + 1).get_constraints().front();
        if (!range_constraint.exact) return std::nullopt;
        const Constraint& normal = range_constraint.exact->constraint;
        const Expression rate = normal.value.compute_lie_derivative(derivatives);
        sides.push_back({one_sided, range_constraint, normal.lower ? *normal.lower : *normal.upper,
                         normal.lower ? 1.0 : -1.0,
                         compile_tape({&normal.value, 1}, variable_count),
                         compile_tape({&rate, 1}, tape.variable_count)});
      }
    }
    return sides;
  }
};

/// True proves that the run satisfies `side` throughout `set_enclosure`. If `starts_inside` is
/// true, a non-negative inward derivative suffices.
bool is_satisfied_throughout(const OneSidedConstraint& side,
                             const ConstrainedImageSet& set_enclosure, int bisection_depth,
                             bool starts_inside) {
  const Box box = set_enclosure.get_bounding_box();
  if ((starts_inside && side.enclose_inward_derivative(box).get_lower() >= 0) ||
      side.range_constraint.is_satisfied_by(
          enclose_range(enclose_image(side.value, set_enclosure.get_rows()).front())))
    return true;
  return bisection_depth > 0 && std::ranges::all_of(std::array{0, 1}, [&](int half_index) {
           return is_satisfied_throughout(
               side, set_enclosure.restrict_to_subdomain(Subdomain(0).make_slice(0, half_index, 2)),
               bisection_depth - 1, starts_inside);
         });
}

/// True if the Jacobian of `dynamics` may be unbounded on `box`, as that of `sqrt` is at zero.
bool may_be_singular(const Tape& dynamics, const Box& box) {
  if (dynamics.is_affine()) return false;
  const TapeEnclosure enclosure(dynamics, box, true);
  return !std::ranges::all_of(dynamics.jacobian, [&](const Tape::JacobianEntry& entry) {
    return enclosure.get_jacobian_entry(entry).is_finite();
  });
}

/// Returns a box B that contains `start` + [0, `time`]·f(B), on which f = `dynamics` is defined and
/// so continuous. By Schauder's theorem, each point of `start` has a solution that stays in B.
std::optional<Box> enclose_forward_solution(const Tape& dynamics, const Box& start, double time) {
  constexpr int max_inflation_count = 6;
  Box box = start;
  for (int inflation = 0; inflation < max_inflation_count; ++inflation) {
    const Box velocities = TapeEnclosure(dynamics, box).get_outputs();
    if (!std::ranges::all_of(velocities, &Interval::is_finite)) break;
    Box inflated_box = box;
    bool is_contained = true;
    for (std::size_t i = 0; i < box.size(); ++i) {
      if (box[i].contains(start[i] + Interval(0, time) * velocities[i])) continue;
      is_contained = false;
      inflated_box[i] = compute_hull(box[i], start[i] + Interval(0, 2 * time) * velocities[i]);
    }
    if (is_contained) return box;
    box = std::move(inflated_box);
  }
  return std::nullopt;
}

class RunValidator {
 public:
  RunValidator(const Model& model, const Deadline& deadline)
      : model_(model),
        deadline_(deadline),
        horizon_(enclose_rational(model.specification.bounds.get_horizon()).get_upper()) {}

  /// Returns the empty `counterexample` filled in, if `run` is valid.
  std::optional<Counterexample> validate_candidate(Run run, Counterexample counterexample) {
    const Automaton& automaton = *model_.system.automaton;
    const InitialSet& set = automaton.get_initial_sets()[run.initial_set_index];
    ValidatedState state(make_initial_state(automaton, run));
    if (std::ssize(run.segments) - 1 > model_.specification.bounds.max_jumps ||
        !state.is_constraint_satisfied(set.constraints))
      return std::nullopt;

    counterexample.start =
        enclose_ranges(std::span(state.rows).first(model_.system.get_dimension()));
    ModeId mode = set.mode;
    for (TrajectorySegment& segment : run.segments) {
      const bool is_last = &segment == &run.segments.back();
      const Jump* const jump = find_jump(automaton, mode, segment.jump_number);
      if (segment.mode != mode || (!is_last && jump == nullptr)) return std::nullopt;
      const std::span<const Conjunction> targets =
          is_last ? model_.specification.get_unsafe_set(mode) : std::span(&jump->guard, 1);
      if (!state.is_constraint_satisfied(automaton.get_mode(mode).invariant) ||
          !advance_state_into_target(state, segment, targets))
        return std::nullopt;
      counterexample.segment_end_times.push_back(
          intersect_enclosures(enclose_range(state.rows.back()), {0, infinity}));
      if (is_last) break;

      state.apply_reset(ParameterizedExpressions(jump->reset, model_.system.get_dimension())
                            .bind_values(Expression::make_variables(model_.system.get_dimension()),
                                         segment.reset_values));
      mode = jump->target;
      if (!std::ranges::all_of(enclose_ranges(state.rows), &Interval::is_finite))
        return std::nullopt;
    }
    if (!std::ranges::all_of(counterexample.start, &Interval::is_finite) ||
        !state.is_constraint_satisfied(
            Constraint{Expression::make_variable(model_.system.get_time_axis()),
                       {},
                       model_.specification.bounds.get_horizon()})) {
      return std::nullopt;
    }
    counterexample.mode = automaton.get_mode(mode).name;
    counterexample.time = model_.system.is_discrete() ? static_cast<double>(run.segments.size() - 1)
                                                      : counterexample.segment_end_times.back();
    for (int i = 0; i < model_.system.declared_count; ++i)
      counterexample.state.emplace_back(model_.system.variables[i], enclose_range(state.rows[i]));
    counterexample.segments = std::move(run.segments);
    return counterexample;
  }

 private:
  /// Advances `state` to approximately the end of `segment`, into one of `targets`, and updates
  /// `segment` to the validated duration and inputs. Returns false if that is not proved.
  bool advance_state_into_target(ValidatedState& state, TrajectorySegment& segment,
                                 std::span<const Conjunction> targets) {
    for (const double margin : end_time_margins) {
      ValidatedState end_state = state;
      TrajectorySegment validated_segment = segment;
      if (advance_state_with_slack(end_state, validated_segment, targets, margin * horizon_)) {
        state = std::move(end_state);
        segment = std::move(validated_segment);
        return true;
      }
      // A margin cannot help the first segment, which has no deviation.
      if (state.exact.back() == 0 || deadline_.has_expired()) break;
    }
    return false;
  }

  /// As `advance_state_into_target`, by integrating until `slack` before the proposed end.
  bool advance_state_with_slack(ValidatedState& state, TrajectorySegment& segment,
                                std::span<const Conjunction> targets, double slack) {
    const InputAugmentedMode& mode =
        modes_.try_emplace(segment.mode, model_, segment.mode).first->second;
    const double quantum = get_time_quantum(horizon_);
    segment.duration =
        segment.duration > 2 * slack
            ? std::floor((std::min(segment.duration, horizon_) - slack) / quantum) * quantum
            : 0;
    if (!mode.invariant || !normalize_inputs(segment, mode.open.value_ranges, quantum) ||
        (segment.duration > 0 && !integrate_segment(state, mode, segment)))
      return false;
    if (std::ranges::any_of(targets, [&](const Conjunction& target) {
          return state.is_constraint_satisfied(target);
        }))
      return true;
    for (const Conjunction& target : targets) {
      for (const OneSidedConstraint& side :
           mode.split_constraint_sides(target, model_.system.get_dimension())
               .value_or(std::vector<OneSidedConstraint>())) {
        std::optional<ValidatedState> boundary_state =
            advance_state_to_boundary(state, mode, segment, side, 4 * slack);
        if (!boundary_state || !boundary_state->is_constraint_satisfied(target)) continue;
        segment.duration += boundary_state->rows.back().get_coefficient(0, 0) -
                            state.rows.back().get_coefficient(0, 0);
        state = std::move(*boundary_state);
        return true;
      }
    }
    return false;
  }

  /// Rounds the input breakpoints of `segment` to increasing multiples of `quantum` within its
  /// duration. Returns false if a value is outside `input_ranges`.
  static bool normalize_inputs(TrajectorySegment& segment, const Box& input_ranges,
                               double quantum) {
    InputSignal inputs;
    for (InputBreakpoint& next : segment.inputs) {
      next.time = inputs.empty() ? 0 : std::floor(next.time / quantum) * quantum;
      if (!std::ranges::equal(input_ranges, next.values, [](const Interval& range, double value) {
            return range.contains(value);
          }))
        return false;
      if (inputs.empty() || (next.time > inputs.back().time && next.time < segment.duration &&
                             next.values != inputs.back().values))
        inputs.push_back(next);
    }
    segment.inputs = std::move(inputs);
    return segment.inputs.empty() == input_ranges.empty();
  }

  /// The rows of the variables, the inputs and the elapsed time, in that order.
  static std::vector<TaylorModel> append_input_rows(const ValidatedState& state,
                                                    const InputBreakpoint* inputs) {
    std::vector<TaylorModel> rows = state.rows;
    for (const double value : inputs != nullptr ? inputs->values : std::vector<double>()) {
      rows.insert(rows.end() - 1, TaylorModel::make_constant(rows.front().get_basis(), value));
    }
    return rows;
  }

  /// Updates the exact values of `state` after `time` has elapsed. `time` is nullopt if it is not
  /// known exactly.
  static void advance_exact_values(ValidatedState& state, const InputAugmentedMode& mode,
                                   const std::optional<Rational>& time) {
    state.exact_functions.clear();
    for (std::size_t i = 0; i < state.clock_offsets.size(); ++i) {
      if (!mode.derivatives[i].is_number() || !mode.derivatives[i].get_value().is_equal_to(1))
        state.clock_offsets[i].reset();
    }
    for (std::size_t i = 0; i < state.rows.size(); ++i) {
      const Expression rate = std::cmp_less(i, state.get_variable_count())
                                  ? mode.derivatives[i]
                                  : Expression::make_constant(Rational(1));
      const std::optional<Rational> before = std::exchange(state.exact[i], std::nullopt);
      if (before && rate.is_number() && (time || rate.get_value().is_equal_to(0)))
        state.set_exact_value(i, *before + rate.get_value().lo * time.value_or(0));
    }
  }

  /// The Taylor step needs a bounded Jacobian. If `state` has none, advances it by a short
  /// first-order step where that is valid, and removes the step from the start of `segment`.
  void leave_singular_point(ValidatedState& state, const InputAugmentedMode& mode,
                            TrajectorySegment& segment) const {
    Box start = enclose_ranges(
        append_input_rows(state, segment.inputs.empty() ? nullptr : &segment.inputs.front()));
    start.pop_back();
    if (!may_be_singular(mode.tape, start)) return;
    const double quantum = get_time_quantum(horizon_);
    const double piece_end = segment.inputs.size() > 1 ? segment.inputs[1].time : segment.duration;
    const double time =
        std::floor(std::min(singular_step_fraction * horizon_, piece_end / 2) / quantum) * quantum;
    const std::optional<Box> box = enclose_forward_solution(mode.tape, start, time);
    if (!box) return;
    const auto is_satisfied = [&](const OneSidedConstraint& side) {
      return side.is_satisfied_on(*box);
    };
    if (!std::ranges::all_of(*mode.invariant, is_satisfied) ||
        !mode.may_time_progress(is_satisfied))
      return;
    const TapeEnclosure velocities(mode.tape, *box);
    for (int i = 0; i < state.get_variable_count(); ++i)
      state.rows[i].add_term(0, 0, time * velocities.get_output(i));
    state.rows.back().add_term(0, 0, time);
    advance_exact_values(state, mode, Rational(time));
    // Differences of multiples of `quantum` are exact.
    segment.duration -= time;
    for (InputBreakpoint& breakpoint : segment.inputs)
      breakpoint.time = std::max(0.0, breakpoint.time - time);
  }

  bool integrate_segment(ValidatedState& state, const InputAugmentedMode& mode,
                         TrajectorySegment segment) const {
    leave_singular_point(state, mode, segment);
    AccuracySettings accuracy;
    accuracy.steps = {0, horizon_};
    FlowProblem task{mode.tape,         accuracy,       {1}, horizon_, segment.duration, false,
                     mode.linear.get(), &segment.inputs};
    task.deadline = deadline_;
    const ConstrainedImageSet start(
        append_input_rows(state, segment.inputs.empty() ? nullptr : &segment.inputs.front()),
        mode.tape.variable_count);
    const std::unique_ptr<Flowpipe> flowpipe = make_flowpipe(task, start, WitnessGuarantee::None);
    for (std::size_t step = 0; flowpipe->advance_step(true); ++step) {
      const auto is_preserved = [&](const OneSidedConstraint& side) {
        const Box& box = flowpipe->get_time_interval_set().get_bounding_box();
        return side.is_satisfied_on(box) || side.enclose_inward_derivative(box).get_lower() >= 0 ||
               is_satisfied_throughout(side, flowpipe->get_time_interval_set().get_image_set(),
                                       max_bisection_depth, true);
      };
      const auto is_strictly_satisfied = [&](const OneSidedConstraint& side) {
        return side.is_satisfied_on(flowpipe->get_time_interval_set().get_bounding_box()) ||
               is_satisfied_throughout(side, flowpipe->get_time_interval_set().get_image_set(),
                                       max_bisection_depth, false);
      };
      if (step == max_validation_steps || deadline_.has_expired() ||
          !std::ranges::all_of(*mode.invariant, is_preserved) ||
          !mode.may_time_progress(is_strictly_satisfied))
        return false;
    }
    if (flowpipe->get_failure()) return false;
    const ConstrainedImageSet end = flowpipe->get_time_point_set();
    std::copy_n(end.get_rows().begin(), state.get_variable_count(), state.rows.begin());
    state.rows.back() = end.get_rows().back();
    advance_exact_values(state, mode, Rational(segment.duration));
    return true;
  }

  /// The state at which the function of `side` reaches its level, or nullopt unless that is proved
  /// to happen within `time`.
  std::optional<ValidatedState> advance_state_to_boundary(const ValidatedState& state,
                                                          const InputAugmentedMode& mode,
                                                          const TrajectorySegment& segment,
                                                          const OneSidedConstraint& side,
                                                          double time) const {
    const InputBreakpoint* const inputs = segment.inputs.empty() ? nullptr : &segment.inputs.back();
    Box reachable_box = enclose_ranges(append_input_rows(state, inputs));
    reachable_box.pop_back();
    const std::optional<Box> velocities = enclose_velocities(mode.tape, reachable_box, time);
    if (!velocities) return std::nullopt;
    for (std::size_t i = 0; i < reachable_box.size(); ++i)
      reachable_box[i] += Interval(0, time) * (*velocities)[i];
    ValidatedState boundary_state = state;
    promote_errors(boundary_state.rows);
    TaylorModel level_distance =
        enclose_image(side.value, boundary_state.rows).front().make_negation();
    level_distance.add_term(0, 0, enclose_rational(side.level));
    const Interval rate = TapeEnclosure(side.derivative, reachable_box).get_output(0);
    if (!Interval(0, time).contains(enclose_range(level_distance) / rate)) return std::nullopt;
    for (int i = 0; i < boundary_state.get_variable_count(); ++i)
      boundary_state.rows[i].add_scaled_operand((*velocities)[i] / rate, level_distance);
    boundary_state.rows.back().add_scaled_operand(1 / rate, level_distance);

    const std::optional<Rational> value = state.get_exact_value(side.range_constraint);
    const std::optional<Rational> speed = side.get_constant_derivative();
    advance_exact_values(
        boundary_state, mode,
        value && speed ? std::optional<Rational>((side.level - *value) / *speed) : std::nullopt);
    boundary_state.exact_functions.push_back(side.range_constraint);
    boundary_state.exact_functions.back().exact = std::make_shared<const ExactConstraint>(
        ExactConstraint{side.range_constraint.exact->key,
                        {side.range_constraint.exact->constraint.value, side.level, side.level}});
    if (side.range_constraint.form.size() == 1)
      boundary_state.set_exact_value(side.range_constraint.form.front().axis, side.level);
    boundary_state.synchronize_clocks();
    // A function that is monotone over the time interval stays between its values at the two
    // endpoints.
    const auto is_preserved = [&](const OneSidedConstraint& other_side) {
      const Interval inward_derivative = other_side.enclose_inward_derivative(reachable_box);
      return other_side.is_satisfied_on(reachable_box) || inward_derivative.get_lower() >= 0 ||
             (inward_derivative.get_upper() <= 0 &&
              boundary_state.is_constraint_satisfied(other_side.constraint));
    };
    // A strict constraint whose slack strictly decreases to a non-negative value holds before the
    // end time.
    const auto is_strictly_satisfied = [&](const OneSidedConstraint& other_side) {
      Constraint closed = other_side.constraint;
      closed.is_strict = false;
      return other_side.is_satisfied_on(reachable_box) ||
             (other_side.enclose_inward_derivative(reachable_box).get_upper() < 0 &&
              boundary_state.is_constraint_satisfied(closed));
    };
    return std::ranges::all_of(*mode.invariant, is_preserved) &&
                   mode.may_time_progress(is_strictly_satisfied)
               ? std::optional(std::move(boundary_state))
               : std::nullopt;
  }

  const Model& model_;
  const Deadline& deadline_;
  double horizon_;
  std::map<ModeId, InputAugmentedMode> modes_;
};

}  // namespace

std::optional<Counterexample> validate_run(const Model& model, Run run, const Deadline& deadline) {
  return RunValidator(model, deadline).validate_candidate(std::move(run), Counterexample());
}

}  // namespace reachflow
