#include "cli/command_output.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "cli/console_formatter.h"
#include "writers/json_writer.h"

namespace reachflow {
namespace {

constexpr int unsafe_status = 10;
constexpr int unknown_status = 20;

std::string format_report(const CommandOutput& output, const Report& report,
                          std::span<const std::filesystem::path> files,
                          const CommandLineOptions& options) {
  return options.json ? format_report_json(output.model, report)
                      : output.summary +
                            escape_client_patterns(format_explanation(output.model, report, files));
}

/// The fallback of a command whose result is complete. Images are written last, so they are the
/// only outputs that a forced exit can still omit.
Supervisor::FallbackHandler make_result_fallback(ForcedExit forced_exit,
                                                 const CommandLineOptions& options) {
  return [forced_exit = std::move(forced_exit),
          has_images = !options.images.empty()](const std::string& cause) mutable {
    if (has_images)
      forced_exit.diagnostic = fmt::format("reachflow: {}; --image was not written\n", cause);
    return forced_exit;
  };
}

std::string format_incomplete_report(const Report& report, const std::optional<Model>& model,
                                     const CommandLineOptions& options,
                                     const ConsoleFormatter& console) {
  if (options.json) return model ? format_report_json(*model, report) : format_verdict_json(report);
  return (options.command == CommandLineOptions::Command::Run
              ? console.format_run_summary(model.value_or(Model()), report)
              : console.format_verify_summary(report)) +
         fmt::format("Stopped: {}.\n", report.reason);
}

}  // namespace

std::string escape_client_patterns(std::string text) {
  static constexpr auto replacements =
      std::to_array<std::pair<std::string_view, std::string_view>>({
          {"time = ", "time is "},
          {"step = ", "step is "},
          {"SAFE", "SA\\FE"},
          {"time cost", "time\\ cost"},
          {"is not large enough", "is not large\\ enough"},
          {"Computation not completed", "Computation not\\ completed"},
      });
  for (const auto& [pattern, replacement] : replacements) {
    for (std::size_t index = 0; (index = text.find(pattern, index)) != std::string::npos;)
      text.replace(index, pattern.size(), replacement);
  }
  return text;
}

int get_exit_status(const Report& report, const CommandLineOptions& options) {
  if (options.command == CommandLineOptions::Command::Run || report.verdict == Verdict::Safe)
    return 0;
  return report.verdict == Verdict::Unsafe ? unsafe_status : unknown_status;
}

void set_incomplete_fallback(const CommandLineOptions& options, const CommandContext& context,
                             std::vector<OutputFile> outputs, std::optional<Model> model,
                             std::optional<Shard> shard) {
  context.supervisor.set_fallback([options, console = ConsoleFormatter(context.use_color),
                                   stopwatch = Stopwatch(), outputs = std::move(outputs),
                                   model = std::move(model),
                                   shard = std::move(shard)](const std::string& cause) {
    using Command = CommandLineOptions::Command;
    Report report;
    if (!model || model->specification.has_unsafe_set()) report.verdict = Verdict::Unknown;
    report.completed = false;
    report.reason = cause + (model ? "" : " while reading the input");
    report.seconds = model ? stopwatch.get_elapsed_seconds() : 0;
    report.shard = shard;
    if (options.command == Command::Simulate)
      return ForcedExit{0, "",
                        fmt::format("reachflow: {}; {}\n", report.reason,
                                    options.images.empty() ? "the output is incomplete"
                                                           : "--image was not written")};
    // Status 0 would mean that the model is valid, or that its conversion is complete.
    if (options.command == Command::Convert ||
        (options.command == Command::Check && !options.certificate))
      return ForcedExit{1, options.json ? format_verdict_json(report) : "",
                        fmt::format("reachflow: error: {}\n", report.reason)};
    return ForcedExit{get_exit_status(report, options),
                      format_incomplete_report(report, model, options, console), "", outputs};
  });
}

int write_results(CommandOutput output, const CommandLineOptions& options,
                  const CommandContext& context) {
  Supervisor& supervisor = context.supervisor;
  Report& report = output.report;
  const int status = get_exit_status(report, options);
  std::vector<OutputFile>& outputs = output.files;
  // A counterexample from any command invalidates an earlier unbounded-time certificate.
  if (report.verdict == Verdict::Unsafe &&
      std::ranges::contains(outputs, FileKind::Counterexample, &OutputFile::kind))
    outputs.push_back(get_default_file(FileKind::Certificate, output.model.output, options));

  Report report_without_files = report;
  if (output.stage_files)
    report_without_files.notes.emplace_back("the output files were not written");
  const std::string text_without_files = format_report(output, report_without_files, {}, options);
  supervisor.set_fallback(make_result_fallback({status, text_without_files, "", outputs}, options));

  std::string text;
  try {
    FileTransaction transaction(supervisor.get_commit_deadline());
    if (output.stage_files) output.stage_files(transaction, report);
    transaction.flush_files();
    for (const std::filesystem::path& path : transaction.list_abandoned_paths())
      report.notes.push_back(
          fmt::format("{} was not written because of the timeout or a signal", path.string()));
    std::erase_if(outputs,
                  [&](const OutputFile& file) { return transaction.contains_file(file.path); });
    const auto exit_guard = supervisor.defer_exit();
    const std::vector<std::filesystem::path> files = transaction.commit_files();
    report.notes.append_range(remove_stale_files(outputs));
    text = format_report(output, report, files, options);
    supervisor.set_fallback(make_result_fallback({status, text}, options));
  } catch (const WriteError&) {
    supervisor.print_report(text_without_files, make_silent_fallback(1));
    throw;
  }
  if (output.print_steps) output.print_steps();
  supervisor.print_report(text, make_result_fallback({status}, options));
  return status;
}

}  // namespace reachflow
