#include "parser/saved/flow_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/flow/step_clock.h"
#include "core/hybrid/compiled_mode.h"
#include "core/numeric/floating_point_environment.h"
#include "core/taylor/range.h"
#include "parser/ambiguity_resolver.h"
#include "parser/characters.h"
#include "parser/check_settings.h"
#include "parser/check_unsafe.h"
#include "parser/constraints.h"
#include "parser/declarations.h"
#include "parser/mode_table.h"
#include "parser/overridden_syntax.h"
#include "parser/parse.h"
#include "parser/saved/computation_paths.h"
#include "parser/saved/flow_annotations.h"
#include "parser/saved/segment_equations.h"

namespace reachflow {
namespace {

/// A saved step size is rounded up to at least 15 digits; this bounds its relative error.
constexpr double step_tolerance = 2e-14;
/// Bounds the relative error of the start and end times of a contracted segment.
constexpr double time_tolerance = 2e-15;

/// Encloses the state at ξ = 0 and normalized time `end` (0 or 1).
Box enclose_center_state(const std::vector<TaylorModel>& rows, double end) {
  Subdomain point(rows.front().get_basis()->get_variable_count());
  for (int axis = 0; axis < point.get_axis_count(); ++axis)
    point.set_interval(axis, axis == 0 ? end : 0);
  Box box;
  for (TaylorModel row : rows) {
    row.restrict_domain(point);
    box.push_back(enclose_range(row));
  }
  return box;
}

class FlowReader final : public syntax::SavedFlowListener {
 public:
  FlowReader(const ModelOverrides& overrides, const SinkFactory& make_sink)
      : overrides_(overrides), make_sink_(make_sink), scope_(summary_.notes) {}

  void handle_annotation(const SourceRange& line) override { annotations_.read_line(line); }

  void handle_header(syntax::FlowHeader header) override {
    header_ = std::move(header);
    const syntax::Model& tree = header_.model;
    AmbiguityResolver(tree, summary_.notes).resolve_flow_header(header_);
    const OverriddenSyntax overridden(tree, overrides_, summary_.notes);
    reject_analysis_overrides(overridden.get_settings());
    model_.system.kind = tree.is_hybrid ? SystemKind::Hybrid : SystemKind::Continuous;
    declare_states(scope_, tree, "", model_.system);
    modes_.emplace().add_component("", tree.modes);
    model_.output = check_output(scope_, overridden.get_settings(), model_.system,
                                 overrides_.default_output_name);
    model_.specification.bounds.horizon = annotations_.horizon.value_or(0);
    model_.specification.bounds.local_horizon = annotations_.local_horizon;
    if (annotations_.is_horizon_implied)
      model_.specification.bounds.horizon_origin = HorizonOrigin::Implied;
    model_.specification.bounds.max_jumps = annotations_.max_jumps.value_or(0);
    Network network;
    std::vector<Location>& locations = network.components.emplace_back().locations;
    locations.resize(std::max<std::size_t>(tree.modes.size(), 1));
    for (std::size_t i = 0; i < tree.modes.size(); ++i) {
      locations[i].name = tree.modes[i].name.get_text();
      locations[i].invariant = check_constraints(scope_, tree.modes[i].invariant);
    }
    model_.set_network(std::move(network), {});
    if (!overridden.get_unsafe_blocks().empty()) {
      model_.set_unsafe_regions(
          check_unsafe_blocks(scope_, *modes_, tree.is_hybrid, overridden.get_unsafe_blocks()));
    }
    if (header_.is_linear)
      prepare_linear_flowpipes(overridden.get_settings()[syntax::Setting::Kind::Steps]);
    if (!annotations_.has_format_version)
      path_nodes_ = build_reach_tree_nodes(header_.paths, *modes_);
    for (const ReachTreeNodePtr& node : path_nodes_)
      model_.specification.bounds.max_jumps =
          std::max(model_.specification.bounds.max_jumps, node->jump_count);
    sink_ = &make_sink_(model_, annotations_.horizon.has_value());
  }

  void handle_flowpipe(const std::optional<syntax::Lexeme>& mode,
                       std::vector<syntax::Lexeme> model_variables) override {
    variables_ = std::move(model_variables);
    mode ? open_node_in_mode(*mode) : open_node({});
  }

  void handle_segment(const syntax::SetEntry& segment) override {
    const SegmentEquations block(segment, model_.system.variables, variables_);
    if (header_.is_linear) return add_linear_segment(block, segment.source_range);
    std::vector<TaylorModel> rows = block.to_taylor_models(basis_);
    if (!model_.system.has_modes() && !annotations_.has_format_version)
      detect_flowpipe_boundary(rows);
    if (const auto annotation = annotations_.segment_annotations.extract(segment_count_)) {
      local_time_ = annotation.mapped().local_time;
      witness_guarantee_ = annotation.mapped().witness_guarantee;
    }
    const Interval span = block.get_domain(0).value_or(0);
    emit_segment(std::move(rows), span);
    local_time_ += span.get_upper() * Interval(1 - step_tolerance, 1);
    max_local_time_ = std::max(max_local_time_, local_time_.get_upper());
    ++segment_count_;
  }

  SavedFlowSummary finish_reading() {
    close_node();
    summary_.incomplete_reason = annotations_.incomplete_reason;
    if (summary_.incomplete_reason == "" && has_horizon_mismatch())
      summary_.incomplete_reason = fmt::format(
          "the segments of the file do not end at its horizon {:g}", annotations_.horizon->get_d());
    if (annotations_.has_format_version && annotations_.segment_count != segment_count_)
      summary_.incomplete_reason =
          fmt::format("the file has {} segments, which does not match its `#: segments` annotation",
                      segment_count_);
    // Flow* counts a run that reaches its jump bound as completed, and records neither.
    summary_.cut_by_jump_bound =
        annotations_.cut_by_jump_bound || (model_.system.has_modes() && !annotations_.max_jumps);
    summary_.horizon = annotations_.horizon.value_or(std::min(max_time_, overflow_threshold));
    summary_.withdrawn_proof = annotations_.withdrawn_proof;
    return std::move(summary_);
  }

 private:
  /// Without an invariant every trajectory reaches the horizon, and only the last map of a linear
  /// file may extend beyond it.
  bool has_horizon_mismatch() const {
    constexpr double relative_tolerance = 1e-9;
    const double horizon = annotations_.horizon.value_or(0).get_d();
    if (model_.system.has_modes() || model_.specification.bounds.local_horizon || horizon == 0 ||
        segment_count_ == 0)
      return false;
    const double excess = max_local_time_ / horizon - 1;
    return (header_.is_linear ? -excess : std::abs(excess)) > relative_tolerance;
  }

  void reject_analysis_overrides(const SettingTable& settings) const {
    for (int kind = 0; kind < static_cast<int>(syntax::Setting::Kind::Plot); ++kind) {
      const syntax::Setting* const setting = settings[static_cast<syntax::Setting::Kind>(kind)];
      if (setting != nullptr && setting->source_range.source != header_.model.source_range.source) {
        throw InputError(
            setting->source_range,
            fmt::format(
                "{} cannot be applied to saved flowpipes; run the model to change this setting",
                quote_text(setting->source_range)));
      }
    }
    if (overrides_.parameters.empty()) return;
    throw InputError({&overrides_.parameters.front(), 0, 0},
                     "saved flowpipes have no parameters; run the model to change them");
  }

  void open_node(const ReachTreeNode& node) {
    close_node();
    node_ = nodes_[node.index] = std::make_shared<const ReachTreeNode>(node);
    state_constraints_ = ConstraintSet(model_.system.automaton->get_mode(node.mode).invariant,
                                       model_.system.get_dimension());
    if (annotations_.horizon)
      state_constraints_.add_constraints(make_time_constraint(
          model_.system, std::nullopt, model_.specification.bounds.get_horizon()));
    local_time_ = 0;
  }

  void close_node() {
    if (node_sink_) std::exchange(node_sink_, nullptr)->close_node({});
  }

  void open_node_in_mode(const syntax::Lexeme& name) {
    const ModeId mode{(*modes_)[name].second};
    witness_guarantee_ = WitnessGuarantee::None;
    if (annotations_.has_format_version) return open_node(make_annotated_node(mode, name));
    // Flow* lists a node in `computation paths` even if the node has no flowpipes.
    while (!path_nodes_.empty() && path_nodes_.front()->mode != mode) path_nodes_.pop_front();
    if (path_nodes_.empty())
      throw InputError(
          name, fmt::format("`computation paths` has no path for these flowpipes of mode '{}'",
                            name.get_text()));
    open_node(*path_nodes_.front());
    path_nodes_.pop_front();
  }

  ReachTreeNode make_annotated_node(ModeId mode, const SourceRange& source_range) {
    std::deque<FlowAnnotations::NodeAnnotation>& entries = annotations_.nodes;
    if (entries.empty() || (entries.front().parent && !nodes_.contains(*entries.front().parent))) {
      throw InputError(
          source_range,
          "the `#: visit` annotation for these flowpipes is missing or has an unknown parent");
    }
    const FlowAnnotations::NodeAnnotation entry = entries.front();
    entries.pop_front();
    ReachTreeNode node;
    node.mode = mode;
    node.index = entry.index;
    node.entry_time = entry.entry_time;
    if (entry.parent) {
      node.parent = nodes_[*entry.parent];
      node.jump_count = node.parent->jump_count + 1;
      node.jump_number = entry.jump_number;
      node.jump_time = entry.jump_time;
    }
    return node;
  }

  /// Flow* does not mark where the flowpipe of one initial set ends. A new flowpipe starts where
  /// the center trajectory is discontinuous.
  void detect_flowpipe_boundary(const std::vector<TaylorModel>& rows) {
    if (!last_center_.empty() &&
        !std::ranges::equal(last_center_, enclose_center_state(rows, 0), &Interval::intersects))
      open_node({});
    last_center_ = enclose_center_state(rows, 1);
    witness_guarantee_ = WitnessGuarantee::SomeRun;
  }

  void prepare_linear_flowpipes(const syntax::Setting* step) {
    if (step == nullptr)
      throw InputError(header_.model.source_range, "linear flowpipes require a `step` line");
    if (header_.initial_sets.empty())
      throw InputError(header_.model.source_range, "linear flowpipes require a set in `init`");
    // Flow* rounds the step size to six decimals. We write 15 digits, and steps are multiples of
    // the time quantum.
    const Interval saved_step = enclose_rational(scope_.check_number(*step->values.front().common));
    if (saved_step.get_lower() < 0)
      throw InputError(step->source_range, fmt::format("the step must be non-negative, but is {:g}",
                                                       saved_step.get_upper()));
    const double step_error =
        annotations_.has_format_version
            ? step_tolerance * saved_step.get_upper() +
                  get_time_quantum(
                      enclose_rational(model_.specification.bounds.get_horizon()).get_upper())
            : 5.01e-7;
    step_ = intersect_enclosures(saved_step + make_symmetric_interval(step_error), {0, infinity});
    for (const syntax::SetEntry& set : header_.initial_sets) {
      BasisPtr basis;
      std::vector<TaylorModel> rows =
          SegmentEquations(set, model_.system.variables, header_.initial_variables)
              .to_taylor_models(basis);
      // Each constant input is an additional parameter in ξ.
      const int first_input = basis->get_variable_count();
      const int count = first_input + static_cast<int>(header_.constant_inputs.size());
      const auto extended_basis = std::make_shared<const MonomialBasis>(
          count, MonomialBasis::find_max_degree(count, basis->get_degree(), 1e5));
      std::vector<int> index_map(first_input);
      std::iota(index_map.begin(), index_map.end(), 0);
      for (TaylorModel& row : rows) row = row.change_basis(extended_basis, index_map);
      for (int l = first_input; l < count; ++l)
        rows.emplace_back(extended_basis, 0, 1).add_term(0, 1 + l, 1);
      initial_sets_.push_back(std::move(rows));
    }
    witness_guarantee_ = WitnessGuarantee::SomeRun;
  }

  void add_linear_segment(const SegmentEquations& block, const SourceRange& source_range) {
    ++segment_count_;
    // The last map of a stopped analysis is valid on an unrecorded part of the step. Such a file is
    // never SAFE, so omitting the map removes no trajectory from a proof.
    if (segment_count_ == annotations_.segment_count &&
        !annotations_.incomplete_reason.value_or("").empty())
      return;
    for (const std::vector<TaylorModel>& values : initial_sets_) {
      if (values.size() != variables_.size())
        throw InputError(
            source_range,
            fmt::format(
                "`tm var` has {} names; expected {}, one per state variable and constant input",
                variables_.size(), values.size()));
      emit_segment(block.substitute_values(values, step_.get_upper()), {0, step_.get_upper()});
    }
    local_time_ += step_;
    max_local_time_ = std::max(max_local_time_, local_time_.get_upper());
  }

  /// `span` is the domain of `local_t`.
  void emit_segment(std::vector<TaylorModel> rows, const Interval& span) {
    const ReachTreeNode& node = *node_;
    TaylorModel time = TaylorModel::make_constant(rows.front().get_basis(),
                                                  node.entry_time + local_time_ + span.get_lower());
    time.add_term(1, 0, Interval(span.get_upper()) - span.get_lower());
    time.add_error(time_tolerance * (local_time_ + span).get_magnitude());
    rows.push_back(std::move(time));
    std::vector<RangeConstraint> constraints;
    if (header_.is_linear) {
      // A witness must lie in the time interval that the step covers for every value of `step_`.
      rows.emplace_back(rows.front().get_basis(), 1, 0).add_term(1, 0, span.get_upper());
      constraints.push_back(RangeConstraint::make_axis_range(model_.system.get_time_axis() + 1,
                                                             Interval::make_entire_line()));
      constraints.back().inner_hi = step_.get_lower();
    }
    ConstrainedImageSet image_set(std::move(rows), model_.system.get_dimension(),
                                  std::move(constraints));
    if (!image_set.intersect_active_constraints(state_constraints_, true)) return;
    if (!node_sink_) node_sink_ = sink_->open_node(node_);
    const int order =
        std::ranges::max(image_set.get_rows(), {}, &TaylorModel::get_order).get_order();
    const FlowpipeSegment segment{
        node, ImageSetEnclosure(std::move(image_set), witness_guarantee_),
        (local_time_ + span) * Interval::from_midpoint_radius(1, time_tolerance), order};
    max_time_ = std::max(max_time_, segment.get_elapsed_time().get_upper());
    node_sink_->add_segment(segment);
  }

  const ModelOverrides& overrides_;
  const SinkFactory& make_sink_;
  SavedFlowSummary summary_;
  FlowAnnotations annotations_;
  syntax::FlowHeader header_;
  Scope scope_;
  Model model_;
  std::optional<ModeTable> modes_;
  ExplorationSink* sink_ = nullptr;

  std::deque<ReachTreeNodePtr> path_nodes_;
  std::map<std::size_t, ReachTreeNodePtr> nodes_;
  ReachTreeNodePtr node_;
  std::unique_ptr<NodeSink> node_sink_;
  ConstraintSet state_constraints_;
  std::vector<syntax::Lexeme> variables_;
  BasisPtr basis_;
  Interval local_time_;        ///< The start of the next segment.
  double max_local_time_ = 0;  ///< The maximum end time of a segment.
  WitnessGuarantee witness_guarantee_ = WitnessGuarantee::None;
  Box last_center_;
  std::size_t segment_count_ = 0;
  double max_time_ = 0;

  Interval step_;
  std::vector<std::vector<TaylorModel>> initial_sets_;
};

}  // namespace

SavedFlowSummary read_saved_flow(const Source& source, const ModelOverrides& overrides,
                                 const SinkFactory& make_sink) {
  const ScopedFloatingPointEnvironment environment;
  FlowReader reader(overrides, make_sink);
  parse_saved_flow(source, reader);
  return reader.finish_reading();
}

}  // namespace reachflow
