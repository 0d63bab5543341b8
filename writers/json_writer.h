#pragma once

#include <span>
#include <string>

#include "core/model/model.h"
#include "core/verify/report.h"

namespace reachflow {

/// Returns `report` as one JSON object. Bounds are rounded outward.
std::string format_report_json(const Model& model, const Report& report);
/// Returns the model-independent keys of `format_report_json` as one JSON object.
std::string format_verdict_json(const Report& report);

/// Returns `counterexample` as one line of JSON, the input format of `simulate --replay`.
std::string format_counterexample_json(const System& system, const Counterexample& counterexample);

/// Returns a summary of the structure of `model` as one JSON object.
std::string format_model_json(const Model& model, std::span<const std::string> notes);

}  // namespace reachflow
