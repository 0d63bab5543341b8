#include "cli/commands.h"

#include <fmt/core.h>

#include "cli/command_output.h"
#include "cli/console_formatter.h"
#include "cli/flowpipe_commands.h"
#include "cli/images.h"
#include "cli/inputs.h"
#include "cli/simulate.h"
#include "cli/verify_commands.h"
#include "core/verify/diagnosis_text.h"
#include "core/verify/vacuity/vacuity.h"
#include "parser/parse.h"
#include "parser/saved/counterexample_reader.h"
#include "parser/spaceex/spaceex_reader.h"
#include "writers/graph_writer.h"
#include "writers/json_writer.h"
#include "writers/model_writer.h"

namespace reachflow {
namespace {

void describe_model(const CheckedModel& checked_model, const CommandLineOptions& options,
                    Supervisor& supervisor) {
  const Model& model = checked_model.model;
  DiagnosticNotes notes = checked_model.notes;
  if (const std::optional<VacuityCause> vacuity = find_vacuity(model))
    notes.push_back(format_diagnosis(model, *vacuity));
  if (options.graph == "-")
    return supervisor.print_report(format_graphviz(model), make_silent_fallback(0));
  FileTransaction transaction;
  if (options.graph) transaction.add_file(*options.graph) << format_graphviz(model);
  const std::string text =
      options.json ? format_model_json(model, notes) : format_model_description(model, notes);
  supervisor.commit_and_report(transaction, 0, [&](const auto& files) {
    return options.json ? text : text + format_written_files(files);
  });
}

int execute_model_command(const CheckedModel& checked_model, const CommandLineOptions& options,
                          const CommandContext& context) {
  using Command = CommandLineOptions::Command;
  const Model& model = checked_model.model;
  get_projections(model, options);
  if (!model.specification.bounds.is_unbounded() && (options.method || options.certificate))
    throw UsageError("--method and --certificate require `time unbounded` or `steps unbounded`");
  if (options.command == Command::Verify ||
      (options.command == Command::Run && model.specification.bounds.is_unbounded()))
    return verify_model(checked_model, options, context);
  const std::vector<OutputFile> outputs = list_outputs(model, options, false);
  check_outputs(outputs, options);
  set_incomplete_fallback(options, context, outputs, model);
  if (options.command == Command::Check && options.certificate)
    return run_certificate_check(model, read_source(options.certificate, limits::max_file_bytes),
                                 options, context);
  if (options.command == Command::Check) {
    describe_model(checked_model, options, context.supervisor);
  } else if (options.command == Command::Convert) {
    context.supervisor.print_report(format_model(model), make_silent_fallback(0));
  } else if (options.command == Command::Simulate) {
    run_simulation(model, options,
                   options.replay ? std::optional(read_counterexample(
                                        read_source(options.replay, limits::max_file_bytes), model))
                                  : std::nullopt,
                   context.supervisor);
  } else {
    run_flowpipe_analysis(checked_model, options, context);
  }
  return 0;
}

}  // namespace

int execute_command(const CommandLineOptions& options, const CommandContext& context) {
  using Command = CommandLineOptions::Command;
  if (options.command == Command::Print) {
    fmt::print("{}", options.text);
    return 0;
  }
  const std::vector<OutputFile> named_outputs = list_named_outputs(options);
  check_outputs(named_outputs, options);
  set_incomplete_fallback(options, context, named_outputs);
  if (options.command == Command::Verify)
    context.supervisor.set_default_timeout(default_verify_seconds);
  if (options.command == Command::Merge) return merge_reports(options, context);
  const Source source = read_source(options.file);
  if (is_spaceex(source) || !is_saved_flow(source))
    return execute_model_command(read_any_model(source, options), options, context);
  if (options.command != Command::Run)
    throw UsageError("this command requires a model; only `reachflow FILE` reads a .flow file");
  recheck_saved_flow(source, options, context);
  return 0;
}

}  // namespace reachflow
