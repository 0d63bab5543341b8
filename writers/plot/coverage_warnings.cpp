#include "writers/plot/coverage_warnings.h"

#include <fmt/core.h>

namespace reachflow {

CoverageWarnings list_coverage_warnings(const Report& report) {
  CoverageWarnings warnings;
  if (!report.completed) warnings.emplace("INCOMPLETE unless the saved analysis completed");
  if (report.completed == false)
    warnings.emplace("INCOMPLETE: the analysis did not cover every run");
  if (report.cut_by_jump_bound) warnings.emplace("INCOMPLETE: the jump bound may have cut runs");
  if (report.shard && report.shard->count > 1) {
    warnings.insert(fmt::format("INCOMPLETE: shard {} of {} of the initial set",
                                report.shard->index, report.shard->count));
  }
  return warnings;
}

}  // namespace reachflow
