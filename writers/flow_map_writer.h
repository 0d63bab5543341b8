#pragma once

#include <filesystem>
#include <memory>

#include "core/model/model.h"
#include "writers/segment_writer.h"

namespace reachflow {

/// Writes the `.flow` format for linear systems: the initial sets, and each step as a map from the
/// initial state. `stage_file` computes the maps, and stops at `deadline`.
std::unique_ptr<SegmentWriter> make_flow_map_writer(const Model& model,
                                                    const std::filesystem::path& path,
                                                    SizeLimit& limit, const Deadline& deadline);

}  // namespace reachflow
