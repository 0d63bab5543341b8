// Writes the states at the horizon as an `init` block for a subsequent analysis.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "core/hybrid/compiled_mode.h"
#include "core/numeric/matrix.h"
#include "writers/export_format.h"
#include "writers/flowstar_format.h"
#include "writers/model_syntax.h"
#include "writers/node_sinks.h"
#include "writers/segment_writer.h"

namespace reachflow {
namespace {

constexpr std::string_view final_set_comment =
    "# An over-approximation of the states at this time, for `reachflow --init`.\n";
/// The second is the first line of the files of earlier versions.
constexpr std::array final_set_signatures{FileSignature{final_set_comment},
                                          FileSignature{"# Contains every state at time "}};

/// Returns an enclosure of `row` that is constant in τ: the terms in τ are moved to the remainder.
TaylorModel enclose_time_range(const TaylorModel& row) {
  TaylorModel result(row.get_basis(), 0, row.get_degree());
  std::ranges::copy(row.get_row(0), result.get_row(0).begin());
  result.add_error(row.get_total_error());
  for (int k = 1; k <= row.get_order(); ++k)
    result.add_error(inflate_bound(compute_l1_norm(row.get_row(k))));
  return result;
}

class FinalSetWriter final : public SegmentWriter {
 public:
  FinalSetWriter(const Model& model, const std::filesystem::path& path)
      : model_(model),
        horizon_constraint_(make_time_constraint(model.system,
                                                 model.specification.bounds.get_horizon(),
                                                 model.specification.bounds.get_horizon())),
        start_time_(model.system.saved_start ? model.system.saved_start->elapsed_time : 0),
        parameters_(model.system.get_parameters()),
        names_(model.system.variables.begin(),
               model.system.variables.begin() + model.system.declared_count),
        sets_(path) {
    for (const int parameter : parameters_) names_.push_back(model.system.variables[parameter]);
    if (has_local_time_row()) names_.push_back(model.system.get_local_time_name());
  }

  std::unique_ptr<NodeSink> open_node(const ReachTreeNodePtr& /*node*/) override {
    return make_spool_sink(
        sets_, [this](Spool& text, const FlowpipeSegment& segment) { append_set(text, segment); });
  }

  void stage_file(const Report& report, FileTransaction& transaction) override {
    if (explain_missing_file(report)) return;
    transaction.add_file(sets_.get_destination())
        << final_set_comment
        << format_init_heading(
               {start_time_ + model_.specification.bounds.get_horizon(), report.cut_by_jump_bound},
               is_exact_)
        << "\n{\n"
        << sets_ << "}\n";
  }

  /// An incomplete analysis yields no file: a subset of the final states would make a subsequent
  /// SAFE verdict unsound.
  std::optional<std::string> explain_missing_file(const Report& report) const override {
    const bool is_complete = report.completed == true;
    if (is_complete && !sets_.is_empty()) return std::nullopt;
    return fmt::format("there is no final set to save in {}: {}", sets_.get_destination().string(),
                       is_complete ? "no run reaches the horizon" : "the analysis is incomplete");
  }

 private:
  /// In a continuous model the local time equals the elapsed time, which the heading records.
  bool has_local_time_row() const { return model_.system.is_hybrid(); }

  /// Appends the states of `segment` at the horizon, if there are any.
  void append_set(Spool& text, const FlowpipeSegment& segment) {
    if (!segment.get_elapsed_time().intersects(horizon_constraint_.get_constraints().front().outer))
      return;
    ConstrainedImageSet final_set = segment.states.get_image_set();
    if (!final_set.intersect_constraints(horizon_constraint_)) return;
    const bool is_exact = has_witness_at_every_point(segment, final_set);
    if (!is_exact) is_exact_ = false;
    std::vector<TaylorModel> rows(final_set.get_rows().begin(),
                                  final_set.get_rows().begin() + model_.system.declared_count);
    for (const int parameter : parameters_) rows.push_back(final_set.get_rows()[parameter]);
    if (has_local_time_row()) rows.push_back(enclose_local_time(segment.node, final_set));
    if (is_exact) std::ranges::transform(rows, rows.begin(), enclose_time_range);

    TaylorModelPrinter printer(model_, names_);
    std::string block;
    printer.append_block(block, segment.node.mode, std::move(rows), 1);
    block.insert(block.find('\n') + 1, printer.format_declaration() + '\n');
    for (const int parameter : parameters_)
      block += format_parameter_range(model_.system, parameter) + '\n';
    text.get_buffer() += format_mode(model_.system, segment.node.mode) + '\n' + block + "}\n\n";
  }

  /// True if every ξ of `final_set`, the restriction of `segment` to the horizon, corresponds to a
  /// run. Before the first jump all runs reach the horizon at the same τ, so only a constraint on
  /// an axis other than time can exclude a ξ.
  bool has_witness_at_every_point(const FlowpipeSegment& segment,
                                  const ConstrainedImageSet& final_set) const {
    return segment.states.get_witness_guarantee() == WitnessGuarantee::EveryPoint &&
           segment.node.jump_count == 0 &&
           segment.local_time.contains(
               enclose_rational(model_.specification.bounds.get_horizon())) &&
           has_only_time_constraints(final_set);
  }

  /// Encloses the time that the runs of `final_set` have spent in their mode.
  TaylorModel enclose_local_time(const ReachTreeNode& node,
                                 const ConstrainedImageSet& final_set) const {
    if (model_.system.dwell_clock) return final_set.get_rows()[*model_.system.dwell_clock];
    const std::vector<Expression>& derivatives =
        model_.system.automaton->get_mode(node.mode).derivatives;
    if (model_.system.ltv_clock && derivatives[*model_.system.ltv_clock].get_value().is_equal_to(1))
      return final_set.get_rows()[*model_.system.ltv_clock];
    const Interval inherited_time =
        node.jump_count == 0 ? enclose_rational(RationalRange(0, start_time_)) : 0;
    return TaylorModel::make_constant(final_set.get_basis(),
                                      enclose_rational(model_.specification.bounds.get_horizon()) -
                                          node.entry_time + inherited_time);
  }

  const Model& model_;
  ConstraintSet horizon_constraint_;
  Rational start_time_;
  std::vector<int> parameters_;
  std::vector<std::string> names_;  ///< Names of the saved rows.
  Spool sets_;
  std::atomic<bool> is_exact_ = true;  ///< Of all sets. Updated by several threads.
};

}  // namespace

constexpr ExportFormat final_set_format{.option = "--save-final",
                                        .help = "Write the set at the horizon as an `init` block",
                                        .signatures = final_set_signatures,
                                        .make_writer = make_export_writer<FinalSetWriter>};

}  // namespace reachflow
