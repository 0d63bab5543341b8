// The registry of the output formats that have their own command-line option.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "writers/file_signature.h"

namespace reachflow {

struct Model;
class SegmentWriter;

/// A file format for the segments of an analysis, which the option `OPTION FILE` requests.
struct ExportFormat {
  std::string_view option;
  std::string_view help;
  /// A stale file is removed only if it matches one of these.
  std::span<const FileSignature> signatures;
  /// `model` must outlive the writer.
  std::unique_ptr<SegmentWriter> (*make_writer)(const Model& model,
                                                const std::filesystem::path& path);
};

/// The `ExportFormat::make_writer` of a writer whose constructor has the same parameters.
template <class Writer>
std::unique_ptr<SegmentWriter> make_export_writer(const Model& model,
                                                  const std::filesystem::path& path) {
  return std::make_unique<Writer>(model, path);
}

// Each format is defined in the source file of its writer.
extern const ExportFormat bounds_format;
extern const ExportFormat final_set_format;

/// All formats, in the order in which their files are staged.
inline constexpr std::array export_formats{&bounds_format, &final_set_format};

}  // namespace reachflow
