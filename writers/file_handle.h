// Owned C streams, whose failures are reported as WriteError.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <system_error>

namespace reachflow {

class WriteError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  WriteError(const std::filesystem::path& path, const std::error_code& cause);
  /// Returns an error for `path` whose cause is the current value of `errno`.
  static WriteError make_error_from_errno(const std::filesystem::path& path);
};

struct FileCloser {
  void operator()(std::FILE* file) const { (void)std::fclose(file); }
};
using FileHandle = std::unique_ptr<std::FILE, FileCloser>;

/// Takes ownership of `descriptor`, which is negative after a failed system call. Throws WriteError
/// for `name` on failure.
FileHandle open_descriptor(int descriptor, const char* mode, const std::filesystem::path& name);

/// Writes all of `text` to `file`. Throws WriteError for `name` on failure.
void write_bytes(std::FILE* file, std::string_view text, const std::filesystem::path& name);

}  // namespace reachflow
