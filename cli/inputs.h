// Reads the files that the command line names. Each function throws UsageError or InputError.
#pragma once

#include "cli/options.h"
#include "parser/check_model.h"

namespace reachflow {

/// Reads `path`, or the standard input if `path` is nullopt or `-`. Rejects a text longer than
/// `max_bytes`, except that a `.flow` file may have `limits::max_file_bytes`.
Source read_source(const std::optional<std::filesystem::path>& path,
                   std::size_t max_bytes = limits::max_model_bytes);

/// Every file that the command may read, with `/dev/stdin` for the standard input.
std::vector<std::filesystem::path> list_inputs(const CommandLineOptions& options);

/// The base name of the output files of a model at `path` that has no `output` setting.
std::string get_default_name(const std::filesystem::path& path);

ModelOverrides make_overrides(const CommandLineOptions& options);

/// Parses and checks `source`, which may be in any supported input language.
CheckedModel read_any_model(const Source& source, const CommandLineOptions& options);

}  // namespace reachflow
