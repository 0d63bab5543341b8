// Transactional output: content is staged first and committed last, so a failure modifies no file.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include "core/support/deadline.h"
#include "writers/output_target.h"
#include "writers/spool.h"

namespace reachflow {

/// The new content of a file. It is unnamed until its `FileTransaction` commits, so no file remains
/// if the process terminates earlier.
class StagedFile {
 public:
  /// Unless `path` is a stream, the file is abandoned if `deadline` expires while it copies a
  /// spilled spool.
  StagedFile(std::filesystem::path path, const Deadline& deadline);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  const std::filesystem::path& get_path() const { return path_; }
  bool is_abandoned() const { return is_abandoned_; }
  StagedFile& operator<<(std::string_view text);
  StagedFile& operator<<(const Spool& spool);

 private:
  friend class FileTransaction;

  void flush_buffer();
  void link_temporary_path();
  void replace_target();

  std::filesystem::path path_;
  OutputTarget target_;
  std::filesystem::path temporary_path_;  ///< Exists only during the commit.
  FileHandle file_;
  Deadline deadline_;
  bool is_abandoned_ = false;
};

/// A set of files that replace their destinations only after all of them have been written.
class FileTransaction {
 public:
  /// Files abandoned at `deadline` are excluded, so that the others can still be committed.
  explicit FileTransaction(const Deadline& deadline = {}) : deadline_(deadline) {}

  StagedFile& add_file(std::filesystem::path path);
  /// True if a staged file that is not abandoned has `path`.
  bool contains_file(const std::filesystem::path& path) const;
  /// Returns the paths for which every staged file is abandoned.
  std::vector<std::filesystem::path> list_abandoned_paths() const;
  /// Writes all buffered data. Afterwards `commit_files` cannot block on a stream.
  void flush_files();
  /// Creates missing directories and replaces each destination atomically, preserving its
  /// permissions. Returns the paths of the replaced files; streams are not listed.
  std::vector<std::filesystem::path> commit_files();

 private:
  Deadline deadline_;
  std::vector<std::unique_ptr<StagedFile>> files_;
};

}  // namespace reachflow
