#include "tests/support/oracle.h"

#include <fmt/format.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_odeiv2.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <numeric>
#include <span>

#include "tests/support/random.h"

namespace reachflow::testing {
namespace {

using StateVector = std::vector<double>;

constexpr int steps_per_horizon = 500;
constexpr double constraint_tolerance = 1e-10;
constexpr double containment_tolerance = 1e-7;

/// For small numerators and denominators, several times faster than GMP's conversion.
double approximate_rational(const Rational& x) {
  const bool is_short = mpz_size(x.get_num_mpz_t()) + mpz_size(x.get_den_mpz_t()) < 16;
  return is_short ? x.get_num().get_d() / x.get_den().get_d() : x.get_d();
}

double apply_function(ElementaryFunction function, double x) {
  switch (function) {
    case ElementaryFunction::Reciprocal: return 1 / x;
    case ElementaryFunction::Sqrt: return std::sqrt(x);
    case ElementaryFunction::Exp: return std::exp(x);
    case ElementaryFunction::Log: return std::log(x);
    case ElementaryFunction::Sin: return std::sin(x);
    case ElementaryFunction::Cos: return std::cos(x);
    case ElementaryFunction::Atan: return std::atan(x);
    case ElementaryFunction::Tanh: return std::tanh(x);
    case ElementaryFunction::Asin: return std::asin(x);
  }
  return x;
}

class ReferenceSimulator {
 public:
  ReferenceSimulator(const Model& model, std::uint64_t seed)
      : model_(model),
        random_(seed),
        stepper_(gsl_odeiv2_step_alloc(gsl_odeiv2_step_rk8pd, model.system.get_dimension()),
                 gsl_odeiv2_step_free),
        jump_probability_(std::pow(10.0, -random_.draw_integer(0, 3))),
        input_switch_probability_(random_.draw_bernoulli_flag(0.5) ? 0.02 : 0) {
    const auto sets = model.system.automaton->get_initial_sets();
    const InitialSet& set = sets[random_.draw_integer(0, static_cast<int>(sets.size()) - 1)];
    StateVector point;
    for (const RationalRange& side : set.domain) point.push_back(draw_value(side));
    current_ = {set.mode, 0, 0, evaluate_expressions(set.image, point)};
    is_running_ = is_feasible_point(set.constraints, current_.state);
  }

  std::vector<TrajectorySample> simulate_samples() {
    std::vector<TrajectorySample> samples;
    const double horizon = model_.specification.bounds.get_horizon().get_d();
    bool is_blocked = false;
    while (is_running_ && is_feasible_point(get_current_mode().invariant, current_.state) &&
           samples.size() < std::size_t{20} * steps_per_horizon) {
      samples.push_back(current_);
      is_blocked = is_blocked || is_time_blocked(current_.state);
      if ((is_blocked || random_.draw_bernoulli_flag(jump_probability_)) && take_random_jump()) {
        is_blocked = false;
        continue;
      }
      if (is_blocked || current_.time >= horizon) break;
      if (random_.draw_bernoulli_flag(input_switch_probability_)) nondeterministic_values_.clear();
      is_blocked = advance_time(std::min(horizon / steps_per_horizon, horizon - current_.time));
      if (horizon - current_.time < 1e-12 * horizon) current_.time = horizon;
    }
    return samples;
  }

 private:
  const Mode& get_current_mode() const { return model_.system.automaton->get_mode(current_.mode); }
  double draw_value(const RationalRange& range) {
    return random_.draw_point({range.lo.get_d(), range.hi.get_d()});
  }

  double evaluate_expression(const Expression& e, std::span<const double> x) {
    switch (e.get_kind()) {
      case Expression::NodeKind::Constant:
        if (e.is_number()) return approximate_rational(e.get_value().lo);
        if (!nondeterministic_values_.contains(&e.get_value()))
          nondeterministic_values_[&e.get_value()] = draw_value(e.get_value());
        return nondeterministic_values_[&e.get_value()];
      case Expression::NodeKind::Variable: return x[e.get_index()];
      case Expression::NodeKind::Sum: {
        return std::accumulate(
            e.get_operands().begin(), e.get_operands().end(), 0.0,
            [&](double sum, const Expression& term) { return sum + evaluate_expression(term, x); });
      }
      case Expression::NodeKind::Product:
        return evaluate_expression(e.get_operands()[0], x) *
               evaluate_expression(e.get_operands()[1], x);
      case Expression::NodeKind::Power:
        return std::pow(evaluate_expression(e.get_operands()[0], x), e.get_value().lo.get_d());
      case Expression::NodeKind::Call:
        return apply_function(e.get_function(), evaluate_expression(e.get_operands()[0], x));
    }
    return 0;
  }

  StateVector evaluate_expressions(const std::vector<Expression>& expressions,
                                   const StateVector& x) {
    StateVector result;
    for (const Expression& expression : expressions)
      result.push_back(evaluate_expression(expression, x));
    return result;
  }

  bool is_feasible_point(const Conjunction& constraints, const StateVector& x,
                         double slack = constraint_tolerance) {
    return std::ranges::all_of(constraints, [&](const Constraint& c) {
      const double v = evaluate_expression(c.value, x);
      // A state within rounding error of the boundary counts as on it. A strict constraint is
      // tightened by much more than a closed one is relaxed.
      const double excess = c.is_strict ? -100 * constraint_tolerance : slack;
      return (!c.lower || v >= approximate_rational(*c.lower) - excess) &&
             (!c.upper || v <= approximate_rational(*c.upper) + excess);
    });
  }

  bool has_urgency() const {
    return get_current_mode().is_urgent ||
           std::ranges::any_of(model_.system.automaton->get_outgoing_jumps(current_.mode),
                               &Jump::is_urgent);
  }

  bool is_time_blocked(const StateVector& x) {
    return get_current_mode().is_urgent ||
           std::ranges::any_of(model_.system.automaton->get_outgoing_jumps(current_.mode),
                               [&](const Jump& jump) {
                                 return jump.is_urgent && is_feasible_point(jump.guard, x);
                               });
  }

  static int evaluate_derivative(double /*time*/, const double* x, double* slope, void* self) {
    ReferenceSimulator& run = *static_cast<ReferenceSimulator*>(self);
    const std::span state(x, run.current_.state.size());
    std::ranges::transform(
        run.get_current_mode().derivatives, slope,
        [&](const Expression& component) { return run.evaluate_expression(component, state); });
    return GSL_SUCCESS;
  }

  StateVector integrate_step(double h) {
    const gsl_odeiv2_system system{evaluate_derivative, nullptr, current_.state.size(), this};
    StateVector x = current_.state;
    StateVector error(x.size());
    gsl_odeiv2_step_apply(stepper_.get(), 0, h, x.data(), error.data(), nullptr, nullptr, &system);
    for (std::size_t i = 0; i < x.size(); ++i)
      is_accurate_ = is_accurate_ && std::abs(error[i]) < 1e-11 * (1 + std::abs(x[i]));
    return x;
  }

  template <class Predicate>
  double bisect_last_true_time(double h, Predicate predicate) {
    double low = 0;
    for (int i = 0; i < 50; ++i) {
      const double middle = (low + h) / 2;
      (predicate(integrate_step(middle)) ? low : h) = middle;
    }
    return low;
  }

  /// Integrates for at most `h`. Stops at equality guards, at the boundaries of urgent guards and
  /// at the boundary of the invariant. Returns true if time cannot elapse further.
  bool advance_time(double h) {
    is_accurate_ = true;
    StateVector end = integrate_step(h);
    while (!is_accurate_ && h > 1e-9) {
      is_accurate_ = true;
      end = integrate_step(h /= 2);
    }
    is_running_ = h > 1e-9 || is_accurate_;
    for (const Jump& jump : model_.system.automaton->get_outgoing_jumps(current_.mode)) {
      for (const Constraint& c : jump.guard) {
        for (const std::optional<Rational>& level : {c.lower, c.upper}) {
          if (!level || !(jump.is_urgent || c.lower == c.upper)) continue;
          const auto compute_residual = [&](const StateVector& x) {
            return evaluate_expression(c.value, x) - approximate_rational(*level);
          };
          const double start = compute_residual(current_.state);
          if (std::abs(start) < constraint_tolerance || start * compute_residual(end) >= 0)
            continue;
          const double crossing = bisect_last_true_time(
              h, [&](const StateVector& x) { return start * compute_residual(x) > 0; });
          StateVector crossing_state = integrate_step(crossing);
          const bool is_pole = std::abs(compute_residual(crossing_state)) > 1;
          if (is_pole) continue;
          h = crossing;
          end = std::move(crossing_state);
        }
      }
    }
    // A run on the boundary of a strict urgent guard cannot enter it.
    if (has_urgency() && is_time_blocked(integrate_step(h / 2))) return true;
    const bool is_blocked = !is_feasible_point(get_current_mode().invariant, end);
    if (is_blocked) {
      h = bisect_last_true_time(h, [&](const StateVector& x) {
        return is_feasible_point(get_current_mode().invariant, x, constraint_tolerance / 100);
      });
      end = integrate_step(h);
    }
    current_.state = std::move(end);
    current_.time += h;
    return is_blocked;
  }

  bool take_random_jump() {
    std::vector<TrajectorySample> successors;
    for (const Jump& jump : model_.system.automaton->get_outgoing_jumps(current_.mode)) {
      if (current_.jump_count == model_.specification.bounds.max_jumps ||
          !is_feasible_point(jump.guard, current_.state))
        continue;
      nondeterministic_values_.clear();
      const StateVector next = evaluate_expressions(jump.reset, current_.state);
      if (is_feasible_point(model_.system.automaton->get_mode(jump.target).invariant, next)) {
        successors.push_back({jump.target, current_.jump_count + 1, current_.time, next});
      }
    }
    if (!successors.empty())
      current_ = successors[random_.draw_integer(0, static_cast<int>(successors.size()) - 1)];
    return !successors.empty();
  }

  const Model& model_;
  RandomSource random_;
  std::unique_ptr<gsl_odeiv2_step, void (*)(gsl_odeiv2_step*)> stepper_;
  double jump_probability_;
  double input_switch_probability_;
  std::map<const RationalRange*, double> nondeterministic_values_;
  TrajectorySample current_;
  bool is_running_ = true;
  bool is_accurate_ = true;
};

bool contains_within_tolerance(const Interval& range, double x) {
  return (range + make_symmetric_interval(containment_tolerance * (1 + std::abs(x)))).contains(x);
}

bool contains_within_tolerance(const Box& box, const StateVector& x) {
  return std::ranges::equal(
      box, std::span(x).first(box.size()),
      [](const Interval& side, double v) { return contains_within_tolerance(side, v); });
}

}  // namespace

std::vector<TrajectorySample> simulate_reference_run(const Model& model, std::uint64_t seed) {
  return ReferenceSimulator(model, seed).simulate_samples();
}

bool contains_sample(const SegmentRecord& record, const TrajectorySample& sample) {
  return record.mode == sample.mode && record.jump_count <= sample.jump_count &&
         contains_within_tolerance(record.time, sample.time) &&
         contains_within_tolerance(record.box, sample.state);
}

std::string find_uncovered_sample(const RecordedAnalysis& analysis, int run_count) {
  const double horizon = analysis.model.specification.bounds.get_horizon().get_d();
  std::size_t sample_count = 0;
  for (int seed = 0; seed < run_count; ++seed) {
    auto hint = analysis.segments.begin();
    for (const TrajectorySample& sample : simulate_reference_run(analysis.model, seed)) {
      ++sample_count;
      const auto covers_sample = [&](const SegmentRecord& record) {
        return contains_sample(record, sample);
      };
      hint = std::find_if(hint, analysis.segments.end(), covers_sample);
      if (hint == analysis.segments.end())
        hint = std::ranges::find_if(analysis.segments, covers_sample);
      const bool is_in_final_box =
          sample.time < horizon ||
          (analysis.report.final &&
           contains_within_tolerance(*analysis.report.final, sample.state));
      if (hint != analysis.segments.end() && is_in_final_box) continue;
      return fmt::format("run {} is outside the {} at time {} after {} jumps, in state {}", seed,
                         is_in_final_box ? "segments" : "final box", sample.time, sample.jump_count,
                         fmt::join(sample.state, " "));
    }
  }
  return sample_count > 0 ? "" : "no run could be simulated";
}

double compute_final_width_ratio(const RecordedAnalysis& analysis, int run_count) {
  Box sample_hull;
  for (int seed = 0; seed < run_count; ++seed) {
    const std::vector<TrajectorySample> samples = simulate_reference_run(analysis.model, seed);
    if (samples.empty() ||
        samples.back().time < analysis.model.specification.bounds.get_horizon().get_d())
      continue;
    const StateVector& last = samples.back().state;
    if (sample_hull.empty()) sample_hull.assign(last.begin(), last.end());
    for (std::size_t i = 0; i < last.size(); ++i)
      sample_hull[i] = compute_hull(sample_hull[i], last[i]);
  }
  if (!analysis.report.final || sample_hull.empty()) return infinity;
  double ratio = 0;
  for (std::size_t i = 0; i < analysis.report.final->size(); ++i) {
    ratio = std::max(ratio,
                     (*analysis.report.final)[i].get_width() / (sample_hull[i].get_width() + 1e-6));
  }
  return ratio;
}

}  // namespace reachflow::testing
