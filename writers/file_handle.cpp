#include "writers/file_handle.h"

#include <fmt/core.h>

#include <cerrno>

namespace reachflow {

WriteError::WriteError(const std::filesystem::path& path, const std::error_code& cause)
    : std::runtime_error(fmt::format("cannot write {}: {}", path.string(), cause.message())) {}

WriteError WriteError::make_error_from_errno(const std::filesystem::path& path) {
  return {path, std::error_code(errno, std::generic_category())};
}

FileHandle open_descriptor(int descriptor, const char* mode, const std::filesystem::path& name) {
  FileHandle file(descriptor < 0 ? nullptr : fdopen(descriptor, mode));
  if (!file) throw WriteError::make_error_from_errno(name);
  return file;
}

void write_bytes(std::FILE* file, std::string_view text, const std::filesystem::path& name) {
  if (std::fwrite(text.data(), 1, text.size(), file) != text.size())
    throw WriteError::make_error_from_errno(name);
}

}  // namespace reachflow
