#include "cli/flowpipe_commands.h"

#include <algorithm>
#include <exception>
#include <mutex>

#include "cli/command_output.h"
#include "cli/console_formatter.h"
#include "cli/images.h"
#include "cli/inputs.h"
#include "cli/output_sink.h"
#include "cli/progress_bar.h"
#include "core/verify/analyze.h"
#include "core/verify/checkers/output_projection.h"
#include "core/verify/checkers/safety_checker.h"
#include "core/verify/make_report.h"
#include "core/verify/review.h"
#include "parser/saved/flow_reader.h"
#include "writers/model_syntax.h"

namespace reachflow {
namespace {

/// With more state variables than this, the report has `final` only if `--bounds` is given.
constexpr int max_final_set_dimension = 100;

bool is_final_set_requested(const Model& model, const CommandLineOptions& options) {
  return options.json &&
         (model.system.declared_count <= max_final_set_dimension ||
          std::ranges::contains(options.exports, &bounds_format, &ExportRequest::format));
}

/// Aborts an analysis that computes full-dimensional sets only for a `.flow` file that exceeds its
/// size limit.
struct FlowFileSizeError : std::exception {};

/// Creates one OutputSink for each analysis attempt, and retains that of the best attempt.
class RetainedOutputSink final : public FlowpipeOutput {
 public:
  RetainedOutputSink(const Model& model, const CommandLineOptions& options,
                     const CommandContext& context)
      : model_(model), options_(options), context_(context) {}

  std::optional<std::vector<int>> get_required_axes() const override {
    return model_.output.writes_flowpipes && !is_flow_file_too_large_ ? std::nullopt
                                                                      : list_drawn_axes();
  }

  ExplorationSink* begin_attempt(const Model& model) override {
    latest_ = std::make_unique<OutputSink>(
        model_, model, options_, context_,
        OutputSink::Configuration{false, is_flow_file_too_large_,
                                  [this] { restart_analysis_if_cheaper(); }});
    return latest_->is_empty() ? nullptr : latest_.get();
  }
  void keep_attempt() override { best_ = std::move(latest_); }
  OutputSink& get_best_outputs() { return *best_; }

  Report run_analysis(const AnalysisOptions& analysis) {
    try {
      return analyze_flowpipes(model_, analysis, *this);
    } catch (const FlowFileSizeError&) {
      is_flow_file_too_large_ = true;
      return analyze_flowpipes(model_, analysis, *this);
    }
  }

 private:
  /// The axes of all plots and images, or nullopt if an option needs full-dimensional sets.
  std::optional<std::vector<int>> list_drawn_axes() const {
    if (!options_.exports.empty()) return std::nullopt;
    std::vector<AxisPair> projections = get_projections(model_, options_);
    if (model_.output.writes_plot) projections.push_back(model_.output.plot.axes);
    std::vector<int> axes;
    for (const AxisPair& pair : projections) axes.insert(axes.end(), pair.begin(), pair.end());
    return axes;
  }

  /// Throws FlowFileSizeError if the analysis is cheaper without the `.flow` file: a large linear
  /// model then needs only a few projections of each set.
  void restart_analysis_if_cheaper() {
    std::call_once(restart_checked_, [&] {
      const std::optional<std::vector<int>> axes = list_drawn_axes();
      is_restart_cheaper_ = axes && !is_final_set_requested(model_, options_) &&
                            OutputProjection::make_output_projection(model_, *axes).has_value();
    });
    if (is_restart_cheaper_ && !is_flow_file_too_large_) throw FlowFileSizeError();
  }

  const Model& model_;
  const CommandLineOptions& options_;
  const CommandContext& context_;
  std::once_flag restart_checked_;
  bool is_restart_cheaper_ = false;
  bool is_flow_file_too_large_ = false;
  std::unique_ptr<OutputSink> latest_;
  std::unique_ptr<OutputSink> best_;
};

void write_flowpipe_results(CommandOutput output, OutputSink& outputs,
                            const CommandLineOptions& options, const CommandContext& context) {
  output.stage_files = std::bind_front(&OutputSink::stage_files, &outputs);
  output.print_steps = [&] { outputs.print_steps(); };
  write_results(output, options, context);
  if (const std::unique_ptr<Figure> figure = outputs.take_figure(output.report)) {
    add_trajectories(*figure, output.model, output.report, options);
    write_images(*figure, options, context.supervisor, 0);
  }
}

/// Restores the output name from the file name. The `output` line of a `.flow` file must be an
/// identifier, so `plant-2.flow` contains `plant_2`.
void restore_output_name(Model& model, const CommandLineOptions& options) {
  const auto sets_name = [](const std::string& setting) { return setting.contains("output"); };
  std::error_code ignored_error;
  const bool is_standard_input = options.file.value_or("-") == "-";
  const std::filesystem::path path =
      is_standard_input ? std::filesystem::canonical("/dev/stdin", ignored_error) : *options.file;
  Model original = model;
  original.output.name = get_default_name(path);
  if (!std::ranges::any_of(options.settings, sets_name) &&
      format_output_name(original.output) == model.output.name)
    model = std::move(original);
}

std::expected<Coverage, Diagnosis> get_saved_coverage(const SavedFlowSummary& run) {
  std::string reason = run.incomplete_reason.value_or(
      "Flow* does not record whether its run completed; if it did, add the line `#: completed` to "
      "the file");
  if (!reason.empty()) return std::unexpected(SavedFailureReason{std::move(reason)});
  return run.cut_by_jump_bound ? Coverage::CutByJumpBound : Coverage::Complete;
}

}  // namespace

void run_flowpipe_analysis(const CheckedModel& checked_model, const CommandLineOptions& options,
                           const CommandContext& context) {
  const Model& model = checked_model.model;
  RetainedOutputSink attempts(model, options, context);
  Report report = [&] {
    ProgressBar progress_bar(context.shows_progress && !model.output.prints_steps,
                             model.specification.bounds.get_horizon().get_d());
    return attempts.run_analysis(
        {progress_bar.attach_progress_to_deadline(context.supervisor.get_deadline()),
         is_final_set_requested(model, options), options.thread_count});
  }();
  report.notes.insert(report.notes.begin(), checked_model.notes.begin(), checked_model.notes.end());
  write_flowpipe_results({model, report,
                          ConsoleFormatter(context.use_color).format_run_summary(model, report) +
                              format_file_phases(model),
                          list_outputs(model, options, false)},
                         attempts.get_best_outputs(), options, context);
}

void recheck_saved_flow(const Source& saved_flow, const CommandLineOptions& options,
                        const CommandContext& context) {
  reject_options(options,
                 {"--runs", "--init", "--save-final", "--config", "--dialect", "--auto", "--method",
                  "--certificate"},
                 "a .flow file; it requires a model");
  std::vector<OutputFile> files;
  const Stopwatch stopwatch;
  Model model;
  std::unique_ptr<OutputSink> outputs;
  std::unique_ptr<SafetyChecker> checker;
  const SavedFlowSummary run = read_saved_flow(
      saved_flow, make_overrides(options),
      [&](const Model& header, bool has_horizon) -> ExplorationSink& {
        model = header;
        restore_output_name(model, options);
        files = list_outputs(model, options, true);
        check_outputs(files, options);
        // The validated run in that file belongs to the saved flowpipes, so it is never stale.
        std::erase_if(files,
                      [](const OutputFile& file) { return file.kind == FileKind::Counterexample; });
        set_incomplete_fallback(options, context, {}, model);
        outputs = std::make_unique<OutputSink>(model, model, options, context,
                                               OutputSink::Configuration{.is_recheck = true});
        checker = std::make_unique<SafetyChecker>(
            model, outputs.get(),
            SafetyChecker::Options{has_horizon && is_final_set_requested(model, options)});
        return *checker;
      });
  model.specification.bounds.horizon = run.horizon;
  FlowpipeAnalysis analysis =
      checker->conclude_analysis(get_saved_coverage(run), run.cut_by_jump_bound);
  analysis.result =
      check_saved_result_applicability(model.specification, std::move(analysis.result),
                                       run.withdrawn_proof, options.unsafe.has_value());
  const double output_seconds = analysis.output_seconds;
  Report report = make_flowpipe_report(model, std::move(analysis));
  if (!run.incomplete_reason) report.completed.reset();
  report.notes = run.notes;
  report.seconds = stopwatch.get_elapsed_seconds() - output_seconds;
  const std::string plot_phase_text =
      model.output.writes_plot ? "Generating the plot file...\nDone.\n\n" : "";
  write_flowpipe_results(
      {model, report,
       ConsoleFormatter(context.use_color).format_recheck_summary(report) + plot_phase_text, files},
      *outputs, options, context);
}

std::unique_ptr<Figure> draw_flowpipe(Model model, const CommandLineOptions& options,
                                      const CommandContext& context, const Deadline& deadline) {
  model.output.writes_plot = model.output.writes_flowpipes = model.output.prints_steps = false;
  // The figure shows the unsafe set, but the analysis need not check it.
  Model unchecked_model = model;
  unchecked_model.specification.unsafe_set.reset();
  RetainedOutputSink attempts(model, options, context);
  const Report report =
      analyze_flowpipes(unchecked_model, {deadline, false, options.thread_count}, attempts);
  return attempts.get_best_outputs().take_figure(report);
}

}  // namespace reachflow
