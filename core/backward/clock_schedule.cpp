#include "core/backward/clock_schedule.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "core/model/tape.h"

namespace reachflow {
namespace {

/// By variable: the value that it has in every run, or nullopt if none is known.
using ExactValuation = std::vector<std::optional<Rational>>;

struct ExactAffineForm {
  std::vector<std::pair<int, Rational>> terms;
  Rational constant;

  /// Returns the value without `constant`, or nullopt if it depends on an unknown value.
  std::optional<Rational> evaluate_terms(const ExactValuation& values) const {
    Rational sum;
    for (const auto& [variable, coefficient] : terms) {
      if (!values[variable]) return std::nullopt;
      sum += coefficient * *values[variable];
    }
    return sum;
  }
};

/// Returns nullopt unless `expression` is affine with exact coefficients.
std::optional<ExactAffineForm> to_exact_affine_form(const Expression& expression,
                                                    int variable_count) {
  if (expression.has_ranges()) return std::nullopt;
  const Tape tape = compile_tape({&expression, 1}, variable_count);
  if (!tape.is_affine()) return std::nullopt;
  ExactAffineForm form;
  for (const Tape::Term& term : tape.outputs[0]) {
    if (!term.coefficient.is_point()) return std::nullopt;
    if (term.node == tape.get_constant_node()) {
      form.constant = term.coefficient.lo;
    } else {
      form.terms.emplace_back(term.node, term.coefficient.lo);
    }
  }
  return form;
}

/// The closure of the solutions t of `constraint` with the value `offset` + `slope`·t, as a lower
/// and an upper bound. Requires `slope` != 0.
std::pair<std::optional<Rational>, std::optional<Rational>> solve_scalar_constraint(
    const Constraint& constraint, const Rational& offset, const Rational& slope) {
  const auto solve_bound = [&](const Rational& bound) -> Rational {
    return (bound - offset) / slope;
  };
  std::pair bounds(constraint.lower.transform(solve_bound),
                   constraint.upper.transform(solve_bound));
  if (slope < 0) std::swap(bounds.first, bounds.second);
  return bounds;
}

/// Executes an automaton on the variables whose values are known exactly.
class ClockInterpreter {
 public:
  explicit ClockInterpreter(const InitialSet& initial_set) {
    for (const RationalRange& range : initial_set.domain)
      values_.push_back(range.is_point() ? std::optional(range.lo) : std::nullopt);
    ExactValuation state;
    for (const Expression& coordinate : initial_set.image)
      state.push_back(evaluate_expression(coordinate, values_));
    values_ = std::move(state);
    forms_.clear();
  }

  void enter_mode(const Mode& mode) {
    const ExactValuation unknown(values_.size());
    rates_.clear();
    for (const Expression& derivative : mode.derivatives)
      rates_.push_back(evaluate_expression(derivative, unknown));
  }

  /// Contains the times in [0, `duration`] since `enter_mode` at which a run satisfies
  /// `constraints`. Returns nullopt if there are none.
  std::optional<RationalRange> enclose_times(const Conjunction& constraints,
                                             const Rational& duration) {
    RationalRange times(Rational(0), duration);
    for (const Constraint& constraint : constraints) {
      const std::optional<Rational> value = evaluate_expression(constraint.value, values_);
      if (!value) continue;
      const std::optional<Rational> rate = get_form(constraint.value)->evaluate_terms(rates_);
      if (!rate) continue;
      if (*rate == 0) {
        if (*value < constraint.lower.value_or(*value) ||
            *value > constraint.upper.value_or(*value))
          return std::nullopt;
        continue;
      }
      const auto [first, last] = solve_scalar_constraint(constraint, *value, *rate);
      if (first > times.lo) times.lo = *first;
      if (last && *last < times.hi) times.hi = *last;
    }
    return times.lo <= times.hi ? std::optional(times) : std::nullopt;
  }

  /// Applies the flow of `visit`, and then any one of its jumps, which index `jumps`.
  void leave_mode(const ModeVisit& visit, std::span<const Jump> jumps) {
    for (const auto& [value, rate] : std::views::zip(values_, rates_)) {
      if (value && rate) {
        *value += *rate * visit.duration;
      } else if (visit.duration > 0) {
        value.reset();
      }
    }
    ExactValuation state;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const auto evaluate_reset = [&](std::size_t index) {
        return evaluate_expression(jumps[index].reset[i], values_);
      };
      std::optional<Rational> value = evaluate_reset(visit.jump_indices.front());
      const auto is_same = [&](std::size_t index) { return evaluate_reset(index) == value; };
      if (value && (is_too_long(*value) || !std::ranges::all_of(visit.jump_indices, is_same)))
        value.reset();
      state.push_back(std::move(value));
    }
    values_ = std::move(state);
  }

 private:
  /// Such a value is forgotten, so that the cost of a visit does not grow.
  static bool is_too_long(const Rational& value) {
    constexpr std::size_t max_limb_count = 8;
    return mpz_size(value.get_num_mpz_t()) + mpz_size(value.get_den_mpz_t()) > max_limb_count;
  }

  const std::optional<ExactAffineForm>& get_form(const Expression& expression) {
    const auto [iterator, inserted] = forms_.try_emplace(expression.get_id());
    if (inserted)
      iterator->second = to_exact_affine_form(expression, static_cast<int>(values_.size()));
    return iterator->second;
  }

  std::optional<Rational> evaluate_expression(const Expression& expression,
                                              const ExactValuation& values) {
    const std::optional<ExactAffineForm>& form = get_form(expression);
    std::optional<Rational> value = form ? form->evaluate_terms(values) : std::nullopt;
    if (value) *value += form->constant;
    return value;
  }

  ExactValuation values_;
  ExactValuation rates_;
  /// By the id of an expression that outlives this object.
  std::map<const void*, std::optional<ExactAffineForm>> forms_;
};

}  // namespace

std::optional<ClockSchedule> find_clock_schedule(const Model& model, const InitialSet& initial_set,
                                                 std::size_t max_visit_count) {
  const Automaton& automaton = *model.system.automaton;
  const RunBounds& bounds = model.specification.bounds;
  ClockInterpreter clocks(initial_set);
  ClockSchedule schedule;
  Rational remaining_time = bounds.get_horizon();
  for (ModeId id = initial_set.mode; schedule.visits.size() < max_visit_count;) {
    const Mode& mode = automaton.get_mode(id);
    clocks.enter_mode(mode);
    const std::optional<RationalRange> stay =
        clocks.enclose_times(mode.invariant, mode.is_urgent ? Rational(0) : remaining_time);
    if (!stay || stay->lo > 0) return std::nullopt;
    const bool is_at_jump_bound = std::ssize(schedule.visits) >= bounds.max_jumps;
    ModeVisit& visit = schedule.visits.emplace_back(id, stay->hi);
    remaining_time -= visit.duration;
    const std::span<const Jump> jumps = automaton.get_outgoing_jumps(id);
    for (const auto& [index, jump] : std::views::enumerate(jumps)) {
      const std::optional<RationalRange> times = clocks.enclose_times(jump.guard, visit.duration);
      if (!times) continue;
      if (is_at_jump_bound) {
        schedule.coverage = Coverage::CutByJumpBound;
        continue;
      }
      if (times->lo < visit.duration || (!visit.jump_indices.empty() && jump.target != id))
        return std::nullopt;
      visit.jump_indices.push_back(index);
      id = jump.target;
    }
    if (visit.jump_indices.empty()) {
      if (remaining_time > 0 && bounds.horizon_origin != HorizonOrigin::Implied)
        schedule.end_time =
            enclose_rational(Rational(bounds.get_horizon() - remaining_time)).get_upper();
      return schedule;
    }
    clocks.leave_mode(visit, jumps);
  }
  return std::nullopt;
}

Box enclose_variable_bounds(const Conjunction& constraints, int variable_count) {
  Box box(variable_count, Interval::make_entire_line());
  for (const Constraint& constraint : constraints) {
    const auto form = to_exact_affine_form(constraint.value, variable_count);
    if (!form || form->terms.size() != 1) continue;
    const auto& [variable, coefficient] = form->terms.front();
    const auto [lower, upper] = solve_scalar_constraint(constraint, form->constant, coefficient);
    box[variable] = intersect_enclosures(box[variable],
                                         {lower ? enclose_rational(*lower).get_lower() : -infinity,
                                          upper ? enclose_rational(*upper).get_upper() : infinity});
  }
  return box;
}

}  // namespace reachflow
