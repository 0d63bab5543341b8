#include "writers/flow_map_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/hybrid/flow_map.h"
#include "core/hybrid/initial_set.h"
#include "writers/flowstar_format.h"
#include "writers/model_syntax.h"

namespace reachflow {
namespace {

/// The time that an analysis covered, its minimum step size, and the maximum step count of a
/// flowpipe.
struct StepStatistics {
  double end_time = 0;
  double min_step = infinity;
  std::size_t step_count = 0;
};

class StepStatisticsSink final : public NodeSink {
 public:
  explicit StepStatisticsSink(StepStatistics& total) : total_(total) {}

  void add_segment(const FlowpipeSegment& segment) override {
    // The horizon truncates the last step, so a step counts only once it has a successor.
    if (current_.end_time > 0) current_.min_step = std::min(current_.min_step, last_step_);
    last_step_ = segment.local_time.get_width();
    current_.end_time = segment.local_time.get_upper();
    ++current_.step_count;
  }
  void close_node(const NodeSummary& /*summary*/) override {
    total_ = {std::max(total_.end_time, current_.end_time),
              std::min(total_.min_step, current_.min_step),
              std::max(total_.step_count, current_.step_count)};
  }

 private:
  StepStatistics& total_;
  StepStatistics current_;
  double last_step_ = 0;
};

/// This format stores maps from the initial state instead of sets, so the writer computes the maps
/// itself.
class FlowMapWriter final : public SegmentWriter {
 public:
  FlowMapWriter(const Model& model, const std::filesystem::path& path, SizeLimit& limit,
                const Deadline& deadline)
      : model_(model), limit_(limit), deadline_(deadline), body_(path, &limit) {}

  std::unique_ptr<NodeSink> open_node(const ReachTreeNodePtr& /*node*/) override {
    return std::make_unique<StepStatisticsSink>(statistics_);
  }

  void stage_file(const Report& report, FileTransaction& transaction) override {
    if (limit_.is_exceeded()) return;
    const std::string initial_sets = format_initial_sets();
    const AccuracySettings& accuracy = model_.solver.get_accuracy(model_.system, {});
    double step = select_step_size(accuracy);
    // If the analysis stopped early, the file is incomplete for every step size.
    const int max_halving_count = report.completed == true ? 4 : 0;
    bool is_complete = write_maps(step);
    for (int i = 0; i < max_halving_count && !is_complete && may_continue(); ++i)
      is_complete = write_maps(step /= 2);
    if (limit_.is_exceeded()) return;
    Report saved_report = report;
    if (!is_complete && report.completed == true) {
      saved_report.completed = false;
      saved_report.reason =
          deadline_.has_expired()
              ? "a timeout or a signal interrupted the computation of the flow maps"
              : "the flow maps could not be computed with a fixed step size";
    }
    StagedFile& file = transaction.add_file(body_.get_destination());
    file << format_state_line(model_.system)
         << fmt::format("\n{}\n\nstep {:.15g}\n\n",
                        format_plot_setting(model_.system, model_.output.plot), step)
         << format_order_line(accuracy, max_degree_) << "\n"
         << format_cutoff_line(accuracy) << "\n"
         << "output " << format_output_name(model_.output) << "\n\n"
         << format_unsafe_blocks(model_, model_.system.automaton->list_modes())
         << format_analysis_annotations(model_, saved_report, segment_count_)
         << fmt::format("\ntime-inv {{ {} }}\n\n", fmt::join(constants_, ", ")) << initial_sets
         << fmt::format("linear continuous flowpipes\n{{\ntm var {}\n\n", fmt::join(names_, ","))
         << body_ << "}\n";
  }

 private:
  /// Also sets `names_` to the variables of the maps, and `radii_` to bounds on the magnitude of
  /// every initial set.
  std::string format_initial_sets() {
    TaylorModelPrinter printer(model_);
    std::string text = "init\n{\n" + printer.format_declaration() + "\n";
    radii_.assign(model_.system.get_dimension(), 0);
    for (const InitialSet& set : model_.system.automaton->get_initial_sets()) {
      const std::optional<ConstrainedImageSet> enclosure =
          enclose_initial_set(model_.system, model_.solver, set, {});
      if (!enclosure) continue;
      const ImageSetEnclosure states(*enclosure, WitnessGuarantee::None);
      printer.append_block(text, {ReachTreeNode(), states, 0});
      text += "}\n\n";
      for (int i = 0; i < model_.system.get_dimension(); ++i) {
        // Division of the coefficients by a power of two is exact.
        const double magnitude = states.get_bounding_box()[i].get_magnitude();
        if (magnitude > 0)
          radii_[i] = std::max(radii_[i], std::ldexp(1, std::ilogb(magnitude) + 1));
      }
    }
    terms_ = {{"", 1}};
    for (int i = 0; i < model_.system.get_dimension(); ++i) {
      const bool is_state = i < model_.system.declared_count;
      if (is_state || radii_[i] > 0)
        names_.push_back(model_.system.variables[i] + (is_state ? "0" : ""));
      if (!is_state && radii_[i] > 0) constants_.push_back(names_.back());
      terms_.push_back({" * " + names_.back(), radii_[i] > 0 ? 1 / radii_[i] : 0});
    }
    return text + "}\n";
  }

  bool may_continue() const { return !limit_.is_exceeded() && !deadline_.has_expired(); }

  /// The format has one step size for all maps. The minimum step of the analysis is sufficient
  /// everywhere, but it tends to 0 near a finite-time blow-up, so the number of maps is bounded
  /// too.
  double select_step_size(const AccuracySettings& accuracy) const {
    constexpr double max_maps_per_step = 16;
    const double min_allowed_step =
        statistics_.end_time / (max_maps_per_step * std::max<double>(statistics_.step_count, 1));
    return std::min({std::max(statistics_.min_step, min_allowed_step),
                     accuracy.steps ? accuracy.steps->max_step : infinity,
                     enclose_rational(model_.specification.bounds.get_horizon()).get_upper()});
  }

  /// Replaces `body_` by the maps for the step size `step`. Returns true if they are complete.
  bool write_maps(double step) {
    body_ = body_.make_fragment();
    limit_.reset_count();
    segment_count_ = 0;
    return statistics_.end_time == 0 ||
           compute_flow_map(
               model_, radii_, step, statistics_.end_time,
               [&](const ConstrainedImageSet& map, double step_size) {
                 // A reader applies each map over a full step, unless the horizon truncates it.
                 if (step_size >= step ||
                     statistics_.end_time >=
                         enclose_rational(model_.specification.bounds.get_horizon()).get_lower())
                   append_map(map, step_size);
                 return may_continue();
               });
  }

  void append_map(const ConstrainedImageSet& map, double step_size) {
    const double cutoff = model_.solver.get_accuracy(model_.system, {}).cutoff.value_or(0);
    std::string& text = body_.get_buffer() += "{\n";
    for (int i = 0; i < model_.system.declared_count; ++i) {
      (text += model_.system.variables[i]) += " = ";
      max_degree_ = std::max(max_degree_,
                             append_equation(text, map.get_rows()[i], terms_, step_size, cutoff));
      text += "\n\n";
    }
    text += "\n}\n\n";
    ++segment_count_;
  }

  const Model& model_;
  SizeLimit& limit_;
  Deadline deadline_;
  Spool body_;
  StepStatistics statistics_;
  std::vector<double> radii_;
  std::vector<std::string> names_;
  std::vector<std::string> constants_;
  std::vector<FormattedMonomial> terms_;
  std::size_t segment_count_ = 0;
  int max_degree_ = 0;
};

}  // namespace

std::unique_ptr<SegmentWriter> make_flow_map_writer(const Model& model,
                                                    const std::filesystem::path& path,
                                                    SizeLimit& limit, const Deadline& deadline) {
  return std::make_unique<FlowMapWriter>(model, path, limit, deadline);
}

}  // namespace reachflow
