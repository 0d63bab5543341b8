#include "cli/verify_commands.h"

#include <fmt/core.h>

#include "cli/command_output.h"
#include "cli/console_formatter.h"
#include "cli/flowpipe_commands.h"
#include "cli/images.h"
#include "cli/inputs.h"
#include "cli/progress_bar.h"
#include "core/certificate/check_certificate.h"
#include "core/verify/decide.h"
#include "core/verify/shard.h"
#include "parser/saved/certificate_reader.h"
#include "parser/saved/report_reader.h"
#include "writers/certificate_writer.h"
#include "writers/counterexample_writer.h"
#include "writers/json_writer.h"
#include "writers/model_writer.h"

namespace reachflow {
namespace {

constexpr double drawing_seconds = 10;
/// The remaining fraction of the time before the timeout is reserved for gnuplot.
constexpr double drawing_fraction = 0.8;

void check_verification_request(const Model& model, const CommandLineOptions& options) {
  if (!model.specification.has_unsafe_set())
    throw UsageError("the model has no unsafe set; add an `unsafe` block, or give --unsafe");
  if (options.method && (model.system.is_relational ? options.method != ProofMethod::Polyhedra
                                                    : model.system.is_discrete() &&
                                                          options.method == ProofMethod::Polyhedra))
    throw UsageError(
        fmt::format("the {} method does not support this model", get_method_name(*options.method)));
  if (!options.exports.empty())
    throw UsageError(fmt::format("{} requires a bounded horizon; give one with --set",
                                 options.exports.front().format->option));
  reject_options(options, {"--max-file-size"}, "an unbounded model");
}

void stage_proof_files(const Model& model, const Report& report,
                       const std::optional<Certificate>& certificate,
                       const CommandLineOptions& options, FileTransaction& transaction) {
  if (report.counterexample && model.output.writes_flowpipes) {
    SizeLimit no_segments(0);
    make_counterexample_writer(
        model, get_default_file(FileKind::Counterexample, model.output, options).path, no_segments)
        ->stage_file(report, transaction);
  }
  if (certificate && (options.certificate || model.output.writes_flowpipes)) {
    write_certificate(model.system, *certificate,
                      transaction.add_file(options.certificate.value_or(
                          get_default_file(FileKind::Certificate, model.output, options).path)));
  }
}

/// Cells that contain every run, or nullopt if `deadline` expires before all are computed.
std::optional<std::vector<StateCell>> enclose_runs(const Model& model,
                                                   const Certificate& certificate,
                                                   const CommandLineOptions& options,
                                                   const Deadline& deadline) {
  std::vector<StateCell> cells;
  WorkerPool workers(options.thread_count);
  if (!check_certificate(model, certificate, deadline, workers, &cells)) return std::nullopt;
  return cells;
}

/// Draws a flowpipe for a bounded horizon. For an unbounded one it draws `cells`, which contain
/// every run if given.
void draw_result(const Model& model, const Report& report,
                 std::optional<std::vector<StateCell>> cells, const CommandLineOptions& options,
                 const CommandContext& context) {
  if (options.images.empty()) return;
  const Deadline deadline = context.supervisor.get_deadline(drawing_seconds / drawing_fraction)
                                .scale_remaining_time(drawing_fraction);
  const std::unique_ptr<Figure> figure = model.specification.bounds.is_unbounded()
                                             ? make_figure(model, model, options)
                                             : draw_flowpipe(model, options, context, deadline);
  // A flowpipe figure already has the warnings of its own analysis, except that for a shard.
  Report coverage;
  coverage.completed = !model.specification.bounds.is_unbounded() || cells.has_value();
  coverage.cut_by_jump_bound =
      model.specification.bounds.is_unbounded() && report.cut_by_jump_bound;
  coverage.shard = report.shard;
  figure->add_coverage_warnings(coverage);
  if (cells) figure->add_cells(std::move(*cells));
  add_trajectories(*figure, model, report, options);
  write_images(*figure, options, context.supervisor, get_exit_status(report, options));
}

DecisionResult decide_model_with_progress(const Model& model, const Model& file_model,
                                          const CommandLineOptions& options,
                                          const CommandContext& context) {
  ProgressBar progress_bar(context.shows_progress, std::nullopt);
  return decide(
      model,
      {.method = options.method,
       .deadline = progress_bar.attach_progress_to_deadline(context.supervisor.get_deadline()),
       .thread_count = options.thread_count,
       .unsharded = options.shard ? &file_model : nullptr,
       .file_settings = &file_model.solver});
}

}  // namespace

int verify_model(const CheckedModel& checked_model, const CommandLineOptions& options,
                 const CommandContext& context) {
  const auto [index, count] = options.shard.value_or(std::pair(1, 1));
  Model model = options.shard ? make_shard(checked_model.model, index, count) : checked_model.model;
  if (options.command == CommandLineOptions::Command::Verify)
    model.solver = model.solver.make_automatic_settings();
  check_verification_request(model, options);
  const std::vector<OutputFile> outputs = list_outputs(model, options, false);
  check_outputs(outputs, options);
  std::optional<Shard> shard;
  if (options.shard)
    shard = {index, count, compute_problem_fingerprint(checked_model.model, version_string)};
  Supervisor& supervisor = context.supervisor;
  set_incomplete_fallback(options, context, outputs, model, shard);
  supervisor.set_default_timeout(default_verify_seconds);
  auto [report, certificate] =
      decide_model_with_progress(model, checked_model.model, options, context);
  supervisor.set_default_timeout(std::nullopt);  // It limits only the search.
  report.shard = shard;
  report.notes.insert(report.notes.begin(), checked_model.notes.begin(), checked_model.notes.end());
  if (!model.specification.bounds.is_unbounded()) certificate.reset();
  if (!certificate && options.certificate && report.verdict == Verdict::Safe)
    report.notes.emplace_back("this proof has no certificate");
  const int status = write_results(
      {model, report, ConsoleFormatter(context.use_color).format_verify_summary(report), outputs,
       [&](FileTransaction& transaction, Report& /*report*/) {
         stage_proof_files(model, report, certificate, options, transaction);
       }},
      options, context);
  std::optional<std::vector<StateCell>> cells;
  if (certificate && !options.images.empty())
    cells = enclose_runs(model, *certificate, options, supervisor.get_deadline());
  draw_result(model, report, std::move(cells), options, context);
  return status;
}

int run_certificate_check(const Model& model, const Source& certificate,
                          const CommandLineOptions& options, const CommandContext& context) {
  check_verification_request(model, options);
  const Certificate parsed_certificate = read_certificate(certificate, model);
  std::vector<StateCell> cells;
  const Report report = decide_by_certificate(
      model, parsed_certificate, {{}, context.supervisor.get_deadline(), options.thread_count},
      options.images.empty() ? nullptr : &cells);
  const int status = write_results(
      {model, report, ConsoleFormatter(context.use_color).format_verify_summary(report)}, options,
      context);
  if (report.verdict == Verdict::Safe)
    draw_result(model, report, std::move(cells), options, context);
  return status;
}

int merge_reports(const CommandLineOptions& options, const CommandContext& context) {
  std::vector<Report> reports;
  for (const std::filesystem::path& path : options.reports) {
    const Shard& shard =
        *reports.emplace_back(read_shard_report(read_source(path, limits::max_file_bytes))).shard;
    const Shard& first = *reports.front().shard;
    if (shard.fingerprint != first.fingerprint || shard.count != first.count) {
      throw UsageError(fmt::format(
          "{} and {} differ in their model, their number of shards or the version of reachflow",
          options.reports.front().string(), path.string()));
    }
  }
  const Report merged = merge_shards(reports);
  const int status = get_exit_status(merged, options);
  context.supervisor.print_report(
      options.json ? format_verdict_json(merged)
                   : ConsoleFormatter(context.use_color).format_verify_summary(merged) +
                         format_merged_explanation(merged),
      make_silent_fallback(status));
  return status;
}

}  // namespace reachflow
