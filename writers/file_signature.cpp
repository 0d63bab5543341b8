#include "writers/file_signature.h"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <system_error>

namespace reachflow {
namespace {

/// Returns a stream positioned after the prefix and the marker line of `signature`, or a failed
/// stream if `path` does not match.
std::ifstream open_after_signature(const std::filesystem::path& path,
                                   const FileSignature& signature) {
  std::ifstream file;
  std::error_code ignored_error;
  if (std::filesystem::is_regular_file(path, ignored_error)) file.open(path, std::ios::binary);
  std::string prefix(signature.prefix.size(), '\0');
  if (!file.read(prefix.data(), std::ssize(prefix)) || prefix != signature.prefix)
    file.setstate(std::ios::failbit);
  for (std::string line; file && !line.starts_with(signature.marker);) std::getline(file, line);
  return file;
}

}  // namespace

bool has_signature(const std::filesystem::path& path, std::span<const FileSignature> signatures) {
  return std::ranges::any_of(signatures, [&](const FileSignature& signature) {
    return !open_after_signature(path, signature).fail();
  });
}

std::string read_after_signature(const std::filesystem::path& path,
                                 const FileSignature& signature) {
  std::ifstream file = open_after_signature(path, signature);
  if (!file) return {};
  return {std::istreambuf_iterator<char>(file >> std::ws), {}};
}

}  // namespace reachflow
