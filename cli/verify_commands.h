// The commands whose exit status encodes the verdict.
#pragma once

#include "cli/commands.h"
#include "parser/check_model.h"

namespace reachflow {

inline constexpr double default_verify_seconds = 60;

int verify_model(const CheckedModel& checked_model, const CommandLineOptions& options,
                 const CommandContext& context);

int run_certificate_check(const Model& model, const Source& certificate,
                          const CommandLineOptions& options, const CommandContext& context);

int merge_reports(const CommandLineOptions& options, const CommandContext& context);

}  // namespace reachflow
