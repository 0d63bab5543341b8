#pragma once

#include <array>
#include <filesystem>
#include <memory>

#include "core/model/model.h"
#include "writers/file_signature.h"
#include "writers/segment_writer.h"

namespace reachflow {

inline constexpr std::array plot_signatures{
    FileSignature{"set terminal postscript enhanced color\nset output './images/"},
    FileSignature{"plot( ["}};

/// Writes a gnuplot or MATLAB script, as the plot setting of `model` selects.
std::unique_ptr<SegmentWriter> make_plot_writer(const Model& model,
                                                const std::filesystem::path& path,
                                                SizeLimit& limit);

}  // namespace reachflow
