#include "core/verify/checkers/safety_checker.h"

#include <algorithm>

#include "core/hybrid/compiled_mode.h"
#include "core/hybrid/intersection_check.h"
#include "core/support/deadline.h"
#include "core/taylor/range.h"

namespace reachflow {
namespace {

/// The number of bisections that tighten each bound of the final box.
constexpr int final_bisection_count = 24;

std::vector<int> list_jump_numbers(const ReachTreeNode& last) {
  std::vector<int> numbers;
  for (const ReachTreeNode* node = &last; node->parent; node = node->parent.get())
    numbers.push_back(node->jump_number);
  std::ranges::reverse(numbers);
  return numbers;
}

/// Returns a lower bound on the amount by which all `values` of the function of `constraint`
/// violate it, in the units of the constraint as written. It is negative if some may satisfy it.
double bound_violation(const RangeConstraint& constraint, const Interval& values) {
  const Interval excess = values - constraint.outer;
  const double violation = std::max(excess.get_lower(), -excess.get_upper());
  // The scale of a single constraint is rounded down to the nearest double.
  return round_product_down(violation, violation >= 0 ? constraint.written_scale
                                                      : get_next_double(constraint.written_scale));
}

}  // namespace

SafetyChecker::SafetyChecker(const Model& model, ExplorationSink* output, Options options)
    : model_(model),
      output_(output),
      options_(options),
      horizon_(enclose_rational(model.specification.bounds.get_horizon()).get_lower()),
      at_horizon_(make_time_constraint(model.system, model.specification.bounds.get_horizon(),
                                       model.specification.bounds.get_horizon())) {}

void SafetyChecker::CheckResults::append_results(CheckResults later) {
  segment_count += later.segment_count;
  margin = std::min(margin, later.margin);
  latest_time = std::max(latest_time, later.latest_time);
  if (!later.final_box.empty()) extend_hull(final_box, later.final_box);
  if (!counterexample) counterexample = std::move(later.counterexample);
  if (!first_inconclusive_segment) first_inconclusive_segment = later.first_inconclusive_segment;
  if (!first_intersection_time) first_intersection_time = later.first_intersection_time;
  if (intersection_path.empty()) intersection_path = std::move(later.intersection_path);
  deepest_intersection = std::max(deepest_intersection, later.deepest_intersection);
  output_seconds += later.output_seconds;
}

class SafetyChecker::NodeChecker final : public NodeSink {
 public:
  NodeChecker(SafetyChecker& checker, const std::vector<UnsafeConjunction>& unsafe_set,
              std::unique_ptr<NodeSink> output)
      : checker_(checker),
        model_(checker.model_),
        unsafe_set_(unsafe_set),
        output_(std::move(output)),
        is_status_required_(output_ && checker.output_->is_safety_status_required()) {
    results_.final_box = checker.results_.final_box;
    results_.margin = checker.results_.margin;
    results_.latest_time = checker.results_.latest_time;
  }

  void add_segment(const FlowpipeSegment& segment) override {
    ++results_.segment_count;
    FlowpipeSegment checked = segment;
    if (is_status_required_ || may_change_verdict(segment)) checked.safety = check_segment(segment);
    if (checker_.options_.computes_final_box) extend_final_box(segment);
    if (!has_counterexample()) measure_margin(segment);
    measure_duration(segment);
    call_output([&] { output_->add_segment(checked); });
  }

  void close_node(const NodeSummary& end) override {
    call_output([&] { output_->close_node(end); });
    checker_.results_.append_results(std::move(results_));
  }

  bool is_abort_requested() const override {
    return (checker_.options_.stops_if_inconclusive && !results_.is_safe()) ||
           (output_ && output_->is_abort_requested());
  }

 private:
  template <class Call>
  void call_output(Call call) {
    if (!output_) return;
    const Stopwatch stopwatch;
    call();
    results_.output_seconds += stopwatch.get_elapsed_seconds();
  }

  /// `checker_.results_` changes only between batches of nodes, so all threads may read it.
  bool has_counterexample() const {
    return results_.counterexample || checker_.results_.counterexample;
  }
  bool may_be_safe() const { return results_.is_safe() && checker_.results_.is_safe(); }
  bool may_change_verdict(const FlowpipeSegment& segment) const {
    return may_be_safe() || (!has_counterexample() &&
                             segment.states.get_witness_guarantee() != WitnessGuarantee::None);
  }

  /// `witness` contains a state of a run, followed by its elapsed time.
  Counterexample make_counterexample(const ReachTreeNode& node, const Box& witness) const {
    const System& system = model_.system;
    Counterexample counterexample;
    counterexample.mode = system.automaton->get_mode(node.mode).name;
    counterexample.time = system.is_discrete()
                              ? static_cast<double>(node.jump_count)
                              : intersect_enclosures(witness.back(), {0, infinity});
    for (int i = 0; i < system.declared_count; ++i)
      counterexample.state.emplace_back(system.variables[i], witness[i]);
    return counterexample;
  }

  SafetyStatus check_segment(const FlowpipeSegment& segment) {
    SafetyStatus safety = SafetyStatus::Safe;
    for (const UnsafeConjunction& part : unsafe_set_) {
      IntersectionResult intersection = check_intersection(segment.states, part.region);
      safety = std::max(safety, intersection.safety);
      if (intersection.safety != SafetyStatus::Safe && segment.node.jump_count == 0) {
        const double time = intersection.depth > -infinity
                                ? intersection.time
                                : segment.get_elapsed_time().get_midpoint();
        if (!results_.first_intersection_time) results_.first_intersection_time = time;
        results_.deepest_intersection =
            std::max(results_.deepest_intersection, {intersection.depth, time});
      }
      if (safety != SafetyStatus::Unsafe) continue;
      if (!results_.counterexample)
        results_.counterexample = make_counterexample(segment.node, intersection.witness);
      break;
    }
    if (safety == SafetyStatus::Unknown && !results_.first_inconclusive_segment) {
      if (checker_.results_.intersection_path.empty())
        results_.intersection_path = list_jump_numbers(segment.node);
      results_.first_inconclusive_segment = {segment.node.mode,
                                             segment.get_elapsed_time().get_lower()};
    }
    return safety;
  }

  /// Computes tight bounds only where the bounding box would lower the margin.
  void measure_margin(const FlowpipeSegment& segment) {
    for (const UnsafeConjunction& part : unsafe_set_) {
      if (part.region.is_infeasible()) continue;
      // While the result may be safe, this segment is proved disjoint from the region.
      double max_violation = may_be_safe() ? 0 : -infinity;
      for (const RangeConstraint& constraint : part.constraints) {
        max_violation =
            std::max(max_violation,
                     bound_violation(constraint,
                                     constraint.enclose_value(segment.states.get_bounding_box())));
      }
      for (const RangeConstraint& constraint : part.constraints) {
        if (max_violation >= results_.margin) break;
        const Interval values =
            constraint.formula
                ? enclose_range(segment.states.get_image_set().evaluate_constraint(constraint))
                : segment.states.enclose_linear_form(constraint.form);
        max_violation = std::max(max_violation, bound_violation(constraint, values));
      }
      results_.margin = std::min(results_.margin, max_violation);
    }
  }

  void measure_duration(const FlowpipeSegment& segment) {
    if (results_.latest_time >= checker_.horizon_) return;
    double end = segment.get_elapsed_time().get_upper();
    // The runs that enter a mode last need not be those that stay longest.
    if (end >= checker_.horizon_ && segment.node.entry_time.get_width() > 0)
      end = std::min(
          end, segment.states.enclose_linear_form(make_axis_form(model_.system.get_time_axis()))
                   .get_upper());
    results_.latest_time = std::max(results_.latest_time, end);
  }

  void extend_final_box(const FlowpipeSegment& segment) {
    if (!segment.get_elapsed_time().intersects(
            checker_.at_horizon_.get_constraints().front().outer))
      return;
    Box& final_box = results_.final_box;
    // Most segments that reach the horizon are already contained in the final box.
    const auto bounding_box =
        std::span(segment.states.get_bounding_box()).first(model_.system.declared_count);
    if (!final_box.empty() && std::ranges::equal(final_box, bounding_box, &Interval::contains))
      return;
    ConstrainedImageSet last = segment.states.get_image_set();
    if (!last.intersect_constraints(checker_.at_horizon_)) return;
    SupportFunction bounds(last);
    Box box;
    for (int i = 0; i < model_.system.declared_count; ++i) {
      box.push_back(bounds.enclose_linear_form(
          make_axis_form(i), final_bisection_count,
          final_box.empty() ? std::nullopt : std::optional(final_box[i])));
    }
    extend_hull(final_box, box);
  }

  SafetyChecker& checker_;
  const Model& model_;
  const std::vector<UnsafeConjunction>& unsafe_set_;
  std::unique_ptr<NodeSink> output_;
  bool is_status_required_;
  CheckResults results_;
};

std::unique_ptr<NodeSink> SafetyChecker::open_node(const ReachTreeNodePtr& node) {
  const auto [entry, inserted] = unsafe_sets_.try_emplace(node->mode);
  if (inserted) {
    for (const Conjunction& constraints : model_.specification.get_unsafe_set(node->mode)) {
      UnsafeConjunction& part = entry->second.emplace_back();
      for (const Constraint& constraint : constraints) {
        const ConstraintSet single({constraint}, model_.system.get_dimension());
        part.region.add_constraints(single);
        part.constraints.push_back(single.get_constraints().front());
      }
    }
  }
  return std::make_unique<NodeChecker>(*this, entry->second,
                                       output_ != nullptr ? output_->open_node(node) : nullptr);
}

FalsificationHints SafetyChecker::make_falsification_hints() const {
  FalsificationHints hints{{}, results_.intersection_path};
  if (!results_.first_intersection_time) return hints;
  hints.times.push_back(results_.deepest_intersection.second);
  if (hints.times.front() != *results_.first_intersection_time)
    hints.times.push_back(*results_.first_intersection_time);
  return hints;
}

std::optional<double> SafetyChecker::get_safety_margin() const {
  if (!model_.specification.has_unsafe_set() || !results_.is_safe()) return std::nullopt;
  return results_.margin;
}

std::optional<double> SafetyChecker::get_end_time() const {
  // No run is expected to reach an implied horizon.
  if (results_.latest_time < horizon_ &&
      model_.specification.bounds.horizon_origin != HorizonOrigin::Implied)
    return results_.latest_time;
  return std::nullopt;
}

FlowpipeAnalysis SafetyChecker::conclude_analysis(
    const std::expected<Coverage, Diagnosis>& coverage, bool has_reached_jump_bound) const {
  FlowpipeAnalysis analysis;
  analysis.has_reached_jump_bound = has_reached_jump_bound;
  analysis.segment_count = results_.segment_count;
  analysis.hints = make_falsification_hints();
  analysis.output_seconds = results_.output_seconds;
  if (results_.counterexample) analysis.result = *results_.counterexample;
  if (!coverage) {
    analysis.incompleteness = coverage.error();
    return analysis;
  }
  if (!results_.final_box.empty()) analysis.final_box = results_.final_box;
  analysis.end_time = get_end_time();
  if (std::optional<SafetyProof> proof = SafetyProof::derive_flowpipe_proof(*this, *coverage)) {
    analysis.result = std::move(*proof);
  } else if (!results_.counterexample && results_.first_inconclusive_segment) {
    analysis.result = Inconclusive{{*results_.first_inconclusive_segment}};
    if (results_.margin > -infinity) analysis.proved_bound = {std::min(0.0, results_.margin)};
  }
  return analysis;
}

}  // namespace reachflow
