#pragma once

#include <array>
#include <filesystem>
#include <memory>

#include "core/model/model.h"
#include "writers/file_signature.h"
#include "writers/segment_writer.h"

namespace reachflow {

/// Also of the files of `make_flow_map_writer`.
inline constexpr std::array flow_signatures{FileSignature{"state var ", "#: reachflow-format "}};

/// Writes every segment as a Taylor model, in Flow*'s `.flow` format.
std::unique_ptr<SegmentWriter> make_flow_writer(const Model& model,
                                                const std::filesystem::path& path,
                                                SizeLimit& limit);

}  // namespace reachflow
