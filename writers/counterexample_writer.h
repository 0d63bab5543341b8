#pragma once

#include <array>
#include <filesystem>
#include <memory>

#include "core/model/model.h"
#include "writers/file_signature.h"
#include "writers/segment_writer.h"

namespace reachflow {

/// In a counterexample file, one of these lines follows the segments unless there are none.
inline constexpr FileSignature recorded_run_signature{"Unsafe flowpipes:\n", "Unsafe run:"};
inline constexpr FileSignature missing_run_signature{recorded_run_signature.prefix,
                                                     "No run is recorded."};
inline constexpr std::array counterexample_signatures{recorded_run_signature,
                                                      missing_run_signature};

/// Writes the unsafe and the undecided segments with their start times and computation paths, then
/// the report's validated counterexample. If the report has none, `previous_run_json` is written
/// instead.
std::unique_ptr<SegmentWriter> make_counterexample_writer(const Model& model,
                                                          const std::filesystem::path& path,
                                                          SizeLimit& limit,
                                                          std::string previous_run_json = {});

}  // namespace reachflow
