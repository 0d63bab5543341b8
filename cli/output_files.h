// Lists the files that a command writes, checks that it may write them, and removes stale ones.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "cli/options.h"
#include "core/model/model.h"

namespace reachflow {

enum class FileKind : std::uint8_t { Plot, Flow, Counterexample, Certificate, Other };

struct OutputFile {
  FileKind kind;
  std::filesystem::path path;
  std::string option = {};  ///< The option that names it; empty for a default file.
  /// A stale file is removed only if it matches one of these.
  std::span<const FileSignature> signatures = {};
};

/// The default file of a plot, flow, counterexample or certificate, under `--out`.
OutputFile get_default_file(FileKind kind, const OutputSettings& output,
                            const CommandLineOptions& options);

/// The files that options name.
std::vector<OutputFile> list_named_outputs(const CommandLineOptions& options);

/// The files of `list_named_outputs`, and the default files that the command replaces, or removes
/// if it has no content for them.
std::vector<OutputFile> list_outputs(const Model& model, const CommandLineOptions& options,
                                     bool is_recheck);

/// Throws UsageError if an output is also an input or another output, and WriteError if it cannot
/// be written.
void check_outputs(std::span<const OutputFile> outputs, const CommandLineOptions& options);

/// Removes each of `files` whose content shows that reachflow wrote it. Returns a note for each
/// failure.
std::vector<std::string> remove_stale_files(std::span<const OutputFile> files);

}  // namespace reachflow
