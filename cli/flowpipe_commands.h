// The plain command, which computes complete flowpipes or reads them from a `.flow` file.
#pragma once

#include "cli/commands.h"
#include "parser/check_model.h"
#include "writers/plot/figure.h"

namespace reachflow {

void run_flowpipe_analysis(const CheckedModel& checked_model, const CommandLineOptions& options,
                           const CommandContext& context);
void recheck_saved_flow(const Source& saved_flow, const CommandLineOptions& options,
                        const CommandContext& context);

/// Returns a figure of the flowpipe of `model`, computed until `deadline` expires. Writes no file.
std::unique_ptr<Figure> draw_flowpipe(Model model, const CommandLineOptions& options,
                                      const CommandContext& context, const Deadline& deadline);

}  // namespace reachflow
