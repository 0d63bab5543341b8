// The warnings that an image or a plot script shows if it may omit reachable states.
#pragma once

#include <set>
#include <string>

#include "core/verify/report.h"

namespace reachflow {

/// Lines of fixed text, which contain no quote and no text from the model.
using CoverageWarnings = std::set<std::string>;

inline constexpr const char* unbounded_enclosure_warning =
    "INCOMPLETE: the enclosure extends beyond the axes";

/// Returns the warnings for the analysis that `report` describes. Empty if its sets contain every
/// run.
CoverageWarnings list_coverage_warnings(const Report& report);

}  // namespace reachflow
