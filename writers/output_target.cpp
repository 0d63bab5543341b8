#include "writers/output_target.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <string>

namespace reachflow {
namespace {

namespace fs = std::filesystem;

/// Resolves symbolic links one at a time, because the last one may dangle or name a file
/// descriptor.
fs::path resolve_symlinks(const fs::path& path, const fs::path& descriptor_directory) {
  constexpr int max_link_count = 40;
  fs::path current = fs::absolute(path);
  for (int link_count = 0; link_count < max_link_count; ++link_count) {
    const fs::path directory = fs::weakly_canonical(current.parent_path());
    current = directory / current.filename();
    if (directory == descriptor_directory || !fs::is_symlink(current)) return current;
    current = directory / fs::read_symlink(current);
  }
  throw WriteError(path, std::make_error_code(std::errc::too_many_symbolic_link_levels));
}

/// Returns the descriptor of the standard output or error if it is redirected to the regular file
/// `path`.
std::optional<int> find_redirected_stream(const fs::path& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return std::nullopt;
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat stream{};
    if (fstat(descriptor, &stream) == 0 && stream.st_dev == file.st_dev &&
        stream.st_ino == file.st_ino)
      return descriptor;
  }
  return std::nullopt;
}

}  // namespace

OutputTarget resolve_output_target(const fs::path& path) try {
  const fs::path descriptor_directory = fs::weakly_canonical("/proc/self/fd");
  OutputTarget target;
  target.path =
      path == "-" ? descriptor_directory / "1" : resolve_symlinks(path, descriptor_directory);
  const std::string name = target.path.filename();
  if (name.empty() || fs::is_directory(target.path))
    throw WriteError(path, std::make_error_code(std::errc::is_a_directory));
  if (target.path.parent_path() == descriptor_directory) {
    std::from_chars(name.data(), name.data() + name.size(), target.descriptor.emplace(-1));
  } else {
    target.descriptor = find_redirected_stream(target.path);
  }
  target.is_stream = target.descriptor || fs::is_other(target.path);
  return target;
} catch (const fs::filesystem_error& error) {
  throw WriteError(path, error.code());
}

void check_writable(const fs::path& path, bool may_create_directory) {
  const OutputTarget target = resolve_output_target(path);
  if (target.descriptor) {
    open_descriptor(dup(*target.descriptor), "wb", path);
    return;
  }
  if (access(target.path.c_str(), W_OK) != 0 && errno != ENOENT)
    throw WriteError::make_error_from_errno(path);
  if (target.is_stream) return;
  if (!may_create_directory && access(target.path.parent_path().c_str(), F_OK) != 0)
    throw WriteError::make_error_from_errno(path);
  open_unnamed_file(target, path);
}

FileHandle open_unnamed_file(const OutputTarget& target, const fs::path& name) {
  std::error_code error;
  fs::path directory =
      target.is_stream ? fs::temp_directory_path(error) : target.path.parent_path();
  if (error) throw WriteError(name, error);
  while (!fs::exists(directory, error) && directory.has_relative_path())
    directory = directory.parent_path();
  int descriptor = open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, default_file_mode);
  if (descriptor < 0 && errno == EOPNOTSUPP) {  // As on NFS.
    std::string temporary = directory / ".reachflow-XXXXXX";
    descriptor = mkostemp(temporary.data(), O_CLOEXEC);
    if (descriptor >= 0) unlink(temporary.c_str());
  }
  return open_descriptor(descriptor, "w+b", name);
}

}  // namespace reachflow
