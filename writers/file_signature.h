#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace reachflow {

/// Identifies the files of one format that reachflow wrote.
struct FileSignature {
  std::string_view prefix;  ///< The first bytes of the file.
  /// If not empty, the start of a later line. It excludes Flow*'s files, which have the same
  /// prefix.
  std::string_view marker = {};
};

/// True if `path` is a regular file that matches one of `signatures`.
bool has_signature(const std::filesystem::path& path, std::span<const FileSignature> signatures);

/// Returns the content of `path` after `signature`, without leading whitespace. Returns an empty
/// string if the file does not match.
std::string read_after_signature(const std::filesystem::path& path, const FileSignature& signature);

}  // namespace reachflow
