#pragma once

#include "core/verify/checkers/flowpipe_analysis.h"
#include "core/verify/report.h"

namespace reachflow {

/// Returns the verdict and its evidence, with `completed` set if `result` is conclusive. The names
/// of modes and variables come from `model`.
Report make_report(const Model& model, VerificationResult result);

/// Returns the report for a flowpipe, with `completed` set if it contains every run.
Report make_flowpipe_report(const Model& model, FlowpipeAnalysis analysis);

}  // namespace reachflow
