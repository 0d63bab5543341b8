// Formats the console output: Flow*'s lines, which its clients parse, followed by reachflow's own.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "core/model/model.h"
#include "core/verify/report.h"

namespace reachflow {

class ConsoleFormatter {
 public:
  /// If `use_color` is true, the lines contain the same ANSI escape sequences as Flow*'s.
  explicit ConsoleFormatter(bool use_color) : use_color_(use_color) {}

  std::string format_run_summary(const Model& model, const Report& report) const;
  std::string format_verify_summary(const Report& report) const;
  std::string format_recheck_summary(const Report& report) const;

 private:
  std::string format_escape(int code) const;
  std::string format_verdict_line(std::string_view label, Verdict verdict) const;
  std::string format_time_line(std::string_view label, double seconds) const;

  bool use_color_;
};

/// The progress lines that Flow* prints while it writes its output files.
std::string format_file_phases(const Model& model);

/// The coverage of the verdict or the reason why it is UNKNOWN, the notes, and the paths in
/// `files`.
std::string format_explanation(const Model& model, const Report& report,
                               std::span<const std::filesystem::path> files);

/// Like `format_explanation`, for a `report` that was merged from shard reports.
std::string format_merged_explanation(const Report& report);
std::string format_written_files(std::span<const std::filesystem::path> files);

/// A summary of the variables, modes and jumps of `model`, for `reachflow check`.
std::string format_model_description(const Model& model, std::span<const std::string> notes);

}  // namespace reachflow
