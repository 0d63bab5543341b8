#pragma once

#include "core/model/model.h"
#include "core/support/deadline.h"
#include "core/verify/flowpipe_output.h"
#include "core/verify/report.h"

namespace reachflow {

struct AnalysisOptions {
  Deadline deadline;
  bool computes_final_box = true;
  int thread_count = 1;
};

/// The plain command: computes the whole flowpipe with the settings of `model`, sends it to
/// `output`, and makes bounded attempts to decide the property. `model` must have a horizon.
Report analyze_flowpipes(const Model& model, const AnalysisOptions& options,
                         FlowpipeOutput& output);

}  // namespace reachflow
