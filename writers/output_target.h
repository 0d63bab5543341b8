#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>

#include "writers/file_handle.h"

namespace reachflow {

/// The permissions of a new file, before the umask is applied.
inline constexpr mode_t default_file_mode = 0666;

/// An output path after resolving all symbolic links.
struct OutputTarget {
  std::filesystem::path path;  ///< Absolute.
  /// The open file descriptor that the path names, as `-` and `/dev/stdout` do.
  std::optional<int> descriptor;
  /// True for a descriptor, a device or a pipe, which is written directly and never replaced.
  bool is_stream = false;
};

/// Throws WriteError if `path` cannot be resolved or is a directory.
OutputTarget resolve_output_target(const std::filesystem::path& path);

/// Throws WriteError unless `path` can be written or created. A missing parent directory is
/// an error unless `may_create_directory`.
void check_writable(const std::filesystem::path& path, bool may_create_directory);

/// Opens an unnamed file on the file system of `target`, or in the temporary directory if `target`
/// is a stream.
FileHandle open_unnamed_file(const OutputTarget& target, const std::filesystem::path& name);

}  // namespace reachflow
