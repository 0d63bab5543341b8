// Writes a command's files and prints its report, also if the supervisor forces an exit.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "core/verify/report.h"
#include "writers/file_transaction.h"

namespace reachflow {

/// Escapes the patterns that Flow*'s clients search for in the whole output. An identifier of the
/// model or a path may contain one, such as `global_time = 0,` or a mode named `SAFE`.
std::string escape_client_patterns(std::string text);

/// 0 for the plain command; otherwise 0 for SAFE, 10 for UNSAFE and 20 for UNKNOWN.
int get_exit_status(const Report& report, const CommandLineOptions& options);

/// Makes a forced exit report that the command did not complete, and remove the stale versions of
/// `outputs`. `model` is nullopt while the input is being read.
void set_incomplete_fallback(const CommandLineOptions& options, const CommandContext& context,
                             std::vector<OutputFile> outputs, std::optional<Model> model = {},
                             std::optional<Shard> shard = {});

struct CommandOutput {
  const Model& model;
  Report report;
  std::string summary;  ///< Flow*'s lines, which precede the explanation.
  std::vector<OutputFile> files = {};
  /// Stages the output files in the transaction. It may add notes to the report.
  std::function<void(FileTransaction&, Report&)> stage_files = {};
  /// Prints the `print on` lines, which precede `summary`.
  std::function<void()> print_steps = {};
};

/// Commits the staged files, removes the stale versions of the other `output.files`, and prints the
/// report. Returns the exit status. The report is also printed after a WriteError or a forced exit.
int write_results(CommandOutput output, const CommandLineOptions& options,
                  const CommandContext& context);

}  // namespace reachflow
