#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>

#include "core/support/deadline.h"
#include "writers/file_handle.h"

namespace reachflow {

/// A thread-safe count of the bytes spooled for one file, with an upper limit.
class SizeLimit {
 public:
  explicit SizeLimit(std::uint64_t max_bytes) : max_bytes_(max_bytes) {}

  void add_bytes(std::uint64_t count) { byte_count_ += count; }
  void mark_limit_exceeded() { byte_count_ = max_bytes_ + 1; }
  void reset_count() { byte_count_ = 0; }
  bool is_exceeded() const { return byte_count_ > max_bytes_; }

 private:
  std::uint64_t max_bytes_;
  std::atomic<std::uint64_t> byte_count_ = 0;
};

/// An append-only text buffer of unbounded size and bounded memory. Data beyond one chunk is
/// spilled to an unnamed temporary file.
class Spool {
 public:
  /// The temporary file is created on the file system of `destination`. All appended bytes are
  /// added to `limit`, which may be null; the caller stops appending once it is exceeded.
  explicit Spool(std::filesystem::path destination, SizeLimit* limit = nullptr)
      : destination_(std::move(destination)), limit_(limit) {}

  /// Returns an empty spool with the same destination and size limit.
  Spool make_fragment() const { return Spool(destination_, limit_); }

  /// Returns the in-memory suffix of the text, for appending. Call it once per record: each call
  /// may spill the buffer.
  std::string& get_buffer();
  /// Moves the text of `other` to the end of this spool.
  void append_spool(Spool&& other);
  bool is_empty() const { return buffer_.empty() && !overflow_file_; }
  /// Writes the text to `out`; `name` is for error messages. Returns false if `deadline` expires
  /// while spilled data is being copied.
  bool copy_file_to_stream(std::FILE* out, const std::filesystem::path& name,
                           const Deadline& deadline = {}) const;
  const std::filesystem::path& get_destination() const { return destination_; }

 private:
  void count_new_bytes();
  void spill_buffer();

  std::filesystem::path destination_;
  SizeLimit* limit_;
  std::string buffer_;
  std::size_t counted_byte_count_ = 0;  ///< Prefix of `buffer_` already added to `limit_`.
  FileHandle overflow_file_;
};

}  // namespace reachflow
