#include "core/backward/backward_analysis.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/backward/heuristics/hints.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

/// The bound on underflow in back-substitution requires durations between these.
constexpr double min_step_duration = 0x1p-80;
constexpr double max_step_duration = 0x1p80;

/// Contains every duration that `RelaxedStep::duration` may approximate.
Interval enclose_duration(double duration) {
  return {get_previous_double(duration), get_next_double(duration)};
}

bool is_in_interior(const Interval& inner, const Interval& outer) {
  return outer.get_lower() < inner.get_lower() && inner.get_upper() < outer.get_upper();
}

std::size_t count_blocks(const BackwardProblem& problem) {
  return (problem.substituted_forms.size() + forms_per_block - 1) / forms_per_block;
}

}  // namespace

BackwardAnalysis::BackwardAnalysis(const BackwardProblem& problem, const Box& initial_box,
                                   int refinement_level)
    : problem_(problem),
      refinement_level_(refinement_level),
      substitution_(problem.variable_count, count_blocks(problem)),
      rates_(problem.variable_count) {
  REACHFLOW_EXPECTS(std::ssize(initial_box) == problem.variable_count);
  for (const ModeVisit& visit : problem.schedule.visits) total_duration_ += visit.duration.get_d();
  step_size_ = suggest_step_size({}, total_duration_, refinement_level);
  for (const LinearForm& form : problem.forms)
    end_ranges_.push_back(enclose_form(form, initial_box));
  step_ranges_ = end_ranges_;
  enter_mode();
}

void BackwardAnalysis::advance_step() {
  REACHFLOW_EXPECTS(status_ == Status::Running);
  const BackwardSizeLimits limits = suggest_size_limits();
  if (substitution_.get_steps().size() >= limits.max_step_count ||
      substitution_.get_trace().planes.size() >= limits.max_node_count) {
    status_ = Status::Failed;
  } else if (remaining_duration_ > 0) {
    take_time_step();
  } else if (!get_visit().jump_indices.empty()) {
    take_jump();
  } else {
    status_ = Status::Safe;
  }
}

double BackwardAnalysis::get_work() const {
  return relaxation_work_ + suggest_substitution_work(substitution_.get_operation_count());
}

void BackwardAnalysis::enter_mode() {
  remaining_duration_ = get_visit().duration;
  const auto may_be_negative = [&](int variable) { return end_ranges_[variable].get_lower() < 0; };
  if (std::ranges::any_of(get_mode().root_variables, may_be_negative) || has_left_invariant()) {
    status_ = Status::Failed;
    return;
  }
  restrict_to_mode(end_ranges_);
  check_ranges(end_ranges_);
}

void BackwardAnalysis::take_jump() {
  const RelaxationGraph& graph = problem_.jumps.at({get_visit().mode, get_visit().jump_indices});
  const Box start_ranges = step_ranges_ = end_ranges_;
  std::optional<RelaxedStep> step = make_step(graph, start_ranges, 0);
  if (!step) {
    status_ = Status::Failed;
    return;
  }
  const Box state = get_output_ranges(graph, step->relaxation.node_ranges);
  for (const auto& [form, range] : std::views::zip(problem_.forms, end_ranges_)) {
    if (may_change_form(graph, true, form)) range = enclose_form(form, state);
  }
  substitution_.append_step(std::move(*step));
  tighten_ranges(start_ranges, 0);
  step_ranges_ = end_ranges_;
  ++visit_index_;
  enter_mode();
}

/// Returns a duration of at most `remaining` for which it has set `step_ranges_` and `rates_`, or
/// 0.
double BackwardAnalysis::start_time_step(double remaining) {
  while (true) {
    const double duration = std::min(suggest_step_division(remaining, step_size_), remaining);
    if (!(min_step_duration <= duration && duration <= max_step_duration)) return 0;
    if (std::optional<Box> enclosure = find_step_enclosure(duration)) {
      step_ranges_ = std::move(*enclosure);
      return duration;
    }
    step_size_ = suggest_step_retry(duration, total_duration_);
  }
}

void BackwardAnalysis::take_time_step() {
  status_ = Status::Failed;
  const double remaining = remaining_duration_.get_d();
  const double duration = start_time_step(remaining);
  if (duration == 0) return;
  const Box start_ranges = end_ranges_;
  std::optional<RelaxedStep> step = make_step(get_mode().flow, start_ranges, duration);
  if (!step) return;
  substitution_.append_step(std::move(*step));
  // `get_d` truncates, so a step other than the last one leaves a positive duration.
  const Rational exact_duration = duration == remaining ? remaining_duration_ : Rational(duration);
  remaining_duration_ -= exact_duration;
  time_ += exact_duration;

  const Box increments = enclose_increments(rates_, enclose_duration(duration));
  for (const auto& [range, increment] : std::views::zip(end_ranges_, increments))
    range += increment;
  for (int round = 0;; ++round) {
    tighten_ranges(start_ranges, round);
    restrict_to_mode(end_ranges_);
    step = make_step(get_mode().flow, start_ranges, duration);
    if (!step) return;
    const bool is_final = !is_further_round_suggested(
        round, substitution_.get_steps().back(), *step, bound_margin(step_ranges_).has_value());
    substitution_.replace_last_step(std::move(*step));
    if (is_final) break;
  }
  if (may_leave_domain() || has_left_invariant()) return;
  step_size_ =
      std::min(suggest_step_growth(step_size_),
               suggest_step_size(substitution_.get_steps(), total_duration_, refinement_level_));
  status_ = Status::Running;
  check_ranges(step_ranges_);
}

/// No run is lost: it satisfies the invariant, and its derivative is defined.
void BackwardAnalysis::restrict_to_mode(Box& ranges) const {
  for (const auto& [range, bounds] : std::views::zip(ranges, get_mode().bounds))
    range = intersect_enclosures(range, bounds);
}

/// True if all runs have ended. The analysis then fails, because it does not report their end time.
bool BackwardAnalysis::has_left_invariant() const {
  const Box& bounds = get_mode().bounds;
  return !std::ranges::equal(bounds, end_ranges_ | std::views::take(bounds.size()),
                             &Interval::intersects);
}

/// False if no run ends in the latest step because a root variable would become negative.
bool BackwardAnalysis::may_leave_domain() const {
  return std::ranges::any_of(get_mode().root_variables, [&](int variable) {
    if (step_ranges_[variable].get_lower() > 0) return false;
    Box face = step_ranges_;
    face[variable] = 0;
    return TapeEnclosure(get_mode().flow.tape, face).get_output(variable).get_lower() < 0;
  });
}

/// Contains the change of each form after one of `times`, while the derivatives are in `rates`.
Box BackwardAnalysis::enclose_increments(const Box& rates, const Interval& times) const {
  Box increments;
  for (const LinearForm& form : problem_.forms)
    increments.push_back(times * enclose_form(form, rates));
  return increments;
}

/// Returns ranges that contain the forms throughout the next step, and sets `rates_`. A run that is
/// in the candidate up to some time is then in its interior, so it has no time of first exit.
std::optional<Box> BackwardAnalysis::find_step_enclosure(double duration) {
  const RelaxationGraph& flow = get_mode().flow;
  const Interval times(0, enclose_duration(duration).get_upper());
  Box increments = enclose_increments(rates_, times);
  for (int iteration = 0; iteration < suggest_enclosure_iterations(); ++iteration) {
    Box candidate;
    for (const auto& [start, increment] : std::views::zip(end_ranges_, increments))
      candidate.push_back(start + suggest_widened_increment(increment));
    Box ranges = candidate;
    restrict_to_mode(ranges);
    relaxation_work_ += suggest_relaxation_work(flow, false);
    const std::optional<Box> node_ranges = enclose_nodes(flow, ranges);
    if (!node_ranges) return std::nullopt;
    Box rates = get_output_ranges(flow, *node_ranges);
    increments = enclose_increments(rates, times);
    for (std::size_t i = 0; i < ranges.size(); ++i) ranges[i] = end_ranges_[i] + increments[i];
    if (std::ranges::equal(ranges, candidate, is_in_interior)) {
      restrict_to_mode(ranges);
      rates_ = std::move(rates);
      return ranges;
    }
  }
  return std::nullopt;
}

/// Relaxes `graph` over `step_ranges_`.
std::optional<RelaxedStep> BackwardAnalysis::make_step(const RelaxationGraph& graph,
                                                       const Box& start_ranges, double duration) {
  relaxation_work_ += suggest_relaxation_work(graph, true);
  std::optional<Relaxation> relaxation = relax_graph(graph, step_ranges_);
  if (!relaxation) return std::nullopt;
  RelaxedStep step{&graph, duration, std::move(*relaxation), {}, {}};
  if (!step.is_jump()) rates_ = get_output_ranges(graph, step.relaxation.node_ranges);
  const Interval drift_times = Interval(0, enclose_duration(duration).get_upper()) / 5;
  for (std::size_t i = 0; i < rates_.size(); ++i) {
    const Interval drift = drift_times * rates_[i];
    const bool is_substituted = problem_.is_substituted[i];
    step.variables.push_back(
        {.start = start_ranges[i],
         .drift = drift.get_midpoint(),
         .drift_radius = inflate_bound(drift.get_radius()),
         .magnitude = step_ranges_[i].get_magnitude(),
         .truncation_loss = is_substituted ? start_ranges[i].get_radius() : 0});
    const Interval& bounds = get_mode().bounds[i];
    if (!is_substituted && is_cut_suggested(start_ranges[i], bounds))
      step.cuts.emplace_back(i, bounds);
  }
  return step;
}

/// Intersects `end_ranges_`, and `step_ranges_` for a time step, with bounds by back-substitution.
void BackwardAnalysis::tighten_ranges(const Box& start_ranges, int round) {
  const RelaxedStep& step = substitution_.get_steps().back();
  const auto may_change = [&](std::size_t index) {
    return may_change_form(*step.graph, step.is_jump(), problem_.forms[index]);
  };
  const double learning_rate = suggest_learning_rate(round);
  for (const auto& [block, indices] :
       problem_.substituted_forms | std::views::chunk(forms_per_block) | std::views::enumerate) {
    if (std::ranges::none_of(indices, may_change)) continue;
    std::vector<const LinearForm*> forms;
    std::array<double, forms_per_block> tolerances{};
    for (const std::size_t index : indices) {
      tolerances[forms.size()] = suggest_truncation_tolerance(start_ranges[index]);
      forms.push_back(&problem_.forms[index]);
    }
    const auto all_bounds = substitution_.bound_forms(block, forms, tolerances, learning_rate);
    for (const auto& [index, bounds] : std::views::zip(indices, all_bounds)) {
      end_ranges_[index] = intersect_enclosures(end_ranges_[index], bounds.end);
      if (step.is_jump()) continue;
      step_ranges_[index] = intersect_enclosures(
          step_ranges_[index], compute_hull(start_ranges[index], bounds.end) + bounds.curvature);
    }
  }
}

/// Returns the margin of the states in `ranges`, or nullopt if they may be unsafe.
std::optional<double> BackwardAnalysis::bound_margin(const Box& ranges) const {
  double margin = infinity;
  for (const std::vector<UnsafeConstraintGraph>& conjunction : get_mode().unsafe_set) {
    double distance = 0;
    for (const auto& [graph, bounds] : conjunction) {
      if (const std::optional<Box> node_ranges = enclose_nodes(graph, ranges)) {
        const Interval& value = (*node_ranges)[graph.outputs.front().node];
        distance = std::max(distance, (value - bounds).get_mignitude());
      }
    }
    if (!(distance > 0)) return std::nullopt;
    margin = std::min(margin, distance);
  }
  return margin;
}

void BackwardAnalysis::check_ranges(const Box& ranges) {
  const std::optional<double> margin = bound_margin(ranges);
  margin_ = std::min(margin_, margin.value_or(0));
  if (!margin) status_ = Status::MayBeUnsafe;
}

ErrorSources BackwardAnalysis::estimate_error_sources() {
  ErrorSources sources{.variables = std::vector<double>(problem_.variable_count)};
  if (substitution_.get_steps().empty()) return sources;
  const std::vector<double> lane_weights =
      suggest_lane_weights(problem_, get_mode(), step_ranges_, status_ == Status::MayBeUnsafe);
  std::vector<double> node_errors(substitution_.get_trace().planes.size());
  for (const auto& [block, indices] :
       problem_.substituted_forms | std::views::chunk(forms_per_block) | std::views::enumerate) {
    std::vector<const LinearForm*> forms;
    for (const std::size_t index : indices) forms.push_back(&problem_.forms[index]);
    substitution_.bound_forms(block, forms, {}, 0);
    record_node_errors(substitution_.get_steps(), substitution_.get_trace(),
                       std::span(lane_weights).subspan(block * lane_count, 2 * forms.size()),
                       node_errors, sources.step_size);
  }
  return suggest_error_sources(substitution_.get_steps(), node_errors, sources.step_size);
}

}  // namespace reachflow
