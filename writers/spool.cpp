#include "writers/spool.h"

#include "writers/output_target.h"

namespace reachflow {
namespace {

constexpr std::size_t chunk_size = 1 << 18;

}  // namespace

void Spool::count_new_bytes() {
  if (limit_ != nullptr) limit_->add_bytes(buffer_.size() - counted_byte_count_);
  counted_byte_count_ = buffer_.size();
}

void Spool::spill_buffer() {
  if (!overflow_file_)
    overflow_file_ = open_unnamed_file(resolve_output_target(destination_), destination_);
  write_bytes(overflow_file_.get(), buffer_, destination_);
  buffer_.clear();
  counted_byte_count_ = 0;
}

std::string& Spool::get_buffer() {
  count_new_bytes();
  if (buffer_.size() >= chunk_size) spill_buffer();
  return buffer_;
}

void Spool::append_spool(Spool&& other) {
  count_new_bytes();
  other.count_new_bytes();
  if (is_empty()) {
    *this = std::move(other);
  } else if (other.overflow_file_) {
    spill_buffer();
    other.copy_file_to_stream(overflow_file_.get(), destination_);
  } else {
    get_buffer() += other.buffer_;
    counted_byte_count_ = buffer_.size();
  }
}

bool Spool::copy_file_to_stream(std::FILE* out, const std::filesystem::path& name,
                                const Deadline& deadline) const {
  if (overflow_file_) {
    if (std::fseek(overflow_file_.get(), 0, SEEK_SET) != 0)
      throw WriteError::make_error_from_errno(name);
    std::string buffer(chunk_size, '\0');
    while (const std::size_t size =
               std::fread(buffer.data(), 1, chunk_size, overflow_file_.get())) {
      if (deadline.has_expired()) return false;
      write_bytes(out, std::string_view(buffer).substr(0, size), name);
    }
    if (std::ferror(overflow_file_.get()) != 0) throw WriteError::make_error_from_errno(name);
  }
  write_bytes(out, buffer_, name);
  return true;
}

}  // namespace reachflow
