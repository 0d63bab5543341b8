#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/hybrid/exploration_sink.h"
#include "core/verify/report.h"
#include "parser/check_model.h"

namespace reachflow {

/// The metadata in a .flow file about the analysis that wrote it.
struct SavedFlowSummary {
  /// Why the segments may not cover all trajectories: empty if they do, nullopt if not recorded.
  std::optional<std::string> incomplete_reason;
  bool cut_by_jump_bound = false;
  /// The recorded horizon, or else the maximum time that the segments cover.
  Rational horizon;
  std::optional<VacuityAnnotation> withdrawn_proof;
  DiagnosticNotes notes;
};

/// Receives the header of a .flow file as a model without dynamics, and returns the sink for the
/// segments.
using SinkFactory = std::function<ExplorationSink&(const Model& model, bool has_horizon)>;

/// Streams the segments of a .flow file written by reachflow or by Flow*. Throws InputError on
/// invalid input.
SavedFlowSummary read_saved_flow(const Source& source, const ModelOverrides& overrides,
                                 const SinkFactory& make_sink);

}  // namespace reachflow
