#pragma once

#include "cli/options.h"
#include "cli/supervisor.h"

namespace reachflow {

/// The process state that a command depends on: the supervisor and the capabilities of the
/// terminal.
struct CommandContext {
  Supervisor& supervisor;
  bool is_terminal = false;
  bool use_color = false;
  bool shows_progress = false;
};

/// Executes `options.command` and returns its exit status. Throws InputError or UsageError on
/// invalid input, and WriteError if an output cannot be written.
int execute_command(const CommandLineOptions& options, const CommandContext& context);

}  // namespace reachflow
