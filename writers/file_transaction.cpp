#include "writers/file_transaction.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <tuple>
#include <utility>

namespace reachflow {
namespace {

namespace fs = std::filesystem;

/// Creates `path` with the content of the unnamed file `descriptor`. Returns false on failure, with
/// `errno` set.
bool link_or_copy_file(int descriptor, const fs::path& path, mode_t mode) {
  std::array<char, 32> source{};
  fmt::format_to(source.data(), "/proc/self/fd/{}", descriptor);
  if (linkat(AT_FDCWD, source.data(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0) return true;
  // Only a file that was opened with O_TMPFILE can be linked.
  const int copy = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (copy < 0) return false;
  constexpr std::size_t max_transfer_size = 1 << 18;
  off_t offset = 0;
  ssize_t byte_count = 1;
  while (byte_count > 0) byte_count = sendfile(copy, descriptor, &offset, max_transfer_size);
  return close(copy) == 0 && byte_count == 0;
}

}  // namespace

StagedFile::StagedFile(fs::path path, const Deadline& deadline)
    : path_(std::move(path)), target_(resolve_output_target(path_)) {
  if (!target_.is_stream) {
    deadline_ = deadline;
    file_ = open_unnamed_file(target_, path_);
    temporary_path_ = target_.path.parent_path() /
                      fmt::format(".reachflow-{}-{}", getpid(), static_cast<void*>(this));
  } else if (target_.descriptor) {
    // Preserves the order of the output if the descriptor is that of `stdout`.
    if (std::fflush(stdout) != 0) throw WriteError::make_error_from_errno("the standard output");
    file_ = open_descriptor(fcntl(*target_.descriptor, F_DUPFD_CLOEXEC, 0), "wb", path_);
  } else {
    file_ = open_descriptor(open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), "wb", path_);
  }
}

StagedFile::~StagedFile() {
  std::error_code ignored;
  if (!temporary_path_.empty()) fs::remove(temporary_path_, ignored);
}

StagedFile& StagedFile::operator<<(std::string_view text) {
  write_bytes(file_.get(), text, path_);
  return *this;
}

StagedFile& StagedFile::operator<<(const Spool& spool) {
  if (!spool.copy_file_to_stream(file_.get(), path_, deadline_)) is_abandoned_ = true;
  return *this;
}

void StagedFile::flush_buffer() {
  if (std::fflush(file_.get()) != 0) throw WriteError::make_error_from_errno(path_);
}

void StagedFile::link_temporary_path() {
  struct stat target_status{};
  const bool has_target = stat(target_.path.c_str(), &target_status) == 0;
  const mode_t mode = has_target ? target_status.st_mode & ACCESSPERMS : default_file_mode;
  const int descriptor = fileno(file_.get());
  // A private file must never be readable under its temporary name.
  if (has_target) fchmod(descriptor, mode);
  if (!link_or_copy_file(descriptor, temporary_path_, mode))
    throw WriteError::make_error_from_errno(path_);
  if (!has_target) return;
  // Best effort: changing the owner needs privileges, and some file systems have no modes.
  std::ignore = chown(temporary_path_.c_str(), target_status.st_uid, target_status.st_gid);
  chmod(temporary_path_.c_str(), mode);
}

void StagedFile::replace_target() {
  if (std::rename(temporary_path_.c_str(), target_.path.c_str()) != 0)
    throw WriteError::make_error_from_errno(path_);
  temporary_path_.clear();
}

StagedFile& FileTransaction::add_file(fs::path path) {
  return *files_.emplace_back(std::make_unique<StagedFile>(std::move(path), deadline_));
}

bool FileTransaction::contains_file(const fs::path& path) const {
  return std::ranges::any_of(
      files_, [&](const auto& file) { return file->get_path() == path && !file->is_abandoned(); });
}

std::vector<fs::path> FileTransaction::list_abandoned_paths() const {
  std::vector<fs::path> paths;
  for (const auto& file : files_) {
    if (!contains_file(file->get_path())) paths.push_back(file->get_path());
  }
  return paths;
}

void FileTransaction::flush_files() {
  for (const auto& file : files_) file->flush_buffer();
}

std::vector<fs::path> FileTransaction::commit_files() {
  flush_files();
  auto replacements = files_ | std::views::filter([](const auto& file) {
                        return !file->target_.is_stream && !file->is_abandoned();
                      });
  std::vector<fs::path> paths;
  for (const auto& file : replacements) {
    std::error_code error;
    fs::create_directories(file->target_.path.parent_path(), error);
    if (error) throw WriteError(file->get_path(), error);
    paths.push_back(file->get_path());
  }
  // Nothing allocates while a temporary path exists, so an allocation failure cannot leak one.
  for (const auto& file : replacements) file->link_temporary_path();
  for (const auto& file : replacements) file->replace_target();
  return paths;
}

}  // namespace reachflow
