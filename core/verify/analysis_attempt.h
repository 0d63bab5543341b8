#pragma once

#include <optional>

#include "core/hybrid/explore.h"
#include "core/verify/checkers/output_projection.h"
#include "core/verify/checkers/safety_checker.h"

namespace reachflow {

/// The result of one reachability analysis of a model at one refinement level.
struct AnalysisAttempt {
  ExplorationResult exploration;
  FlowpipeAnalysis analysis;
};

struct AttemptOptions {
  ExplorationLimits limits;
  SafetyChecker::Options checker_options;
};

/// Computes the flowpipes of `model` and checks them against the unsafe set. If `projection` is
/// given, it computes only the projected flowpipes. `output` may be null.
AnalysisAttempt run_analysis_attempt(const Model& model,
                                     const std::optional<OutputProjection>& projection,
                                     const AttemptOptions& options, WorkerPool& workers,
                                     ExplorationSink* output);

/// True if integration failed at so small a fraction of the horizon that the minimum step size,
/// which is proportional to the horizon, may be the cause.
bool is_early_integration_failure(const Model& model, const EarlyTermination& termination);

/// The next precision above `bits` that `model` allows, if rounding errors may have limited
/// `exploration`; otherwise nullopt.
std::optional<int> get_next_precision(const Model& model, const ExplorationResult& exploration,
                                      int bits);

}  // namespace reachflow
