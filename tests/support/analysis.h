// Runs the engine in this process on the text of a model.
#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "core/verify/report.h"
#include "parser/check_model.h"
#include "tests/support/recording_sink.h"

namespace reachflow::testing {

struct RecordedAnalysis {
  Model model;
  Report report;
  std::vector<SegmentRecord> segments;  ///< In the order of emission.
};

CheckedModel parse_test_model(const std::string& text,
                              const std::vector<std::string>& settings = {});
RecordedAnalysis analyze_text(const std::string& text,
                              const std::vector<std::string>& settings = {}, int thread_count = 1);

/// Computes the report of the `verify` command.
Report decide_text(const std::string& text, const std::vector<std::string>& settings = {},
                   std::chrono::milliseconds timeout = std::chrono::seconds(60));

/// Requires at least one segment.
std::int64_t get_max_jump_count(const RecordedAnalysis& analysis);

/// Returns the interval of `variable` in the final set, or the entire line if there is no final
/// set.
Interval get_final_interval(const RecordedAnalysis& analysis, int variable = 0);

/// Returns the text of a continuous model with the given block contents.
std::string make_continuous_model(const std::string& variables, const std::string& settings,
                                  const std::string& equations, const std::string& initial);

/// Returns the text of a hybrid model with the given block contents.
std::string make_hybrid_model(const std::string& variables, const std::string& settings,
                              const std::string& modes, const std::string& jumps,
                              const std::string& initial);

/// Replaces every occurrence of `pattern`.
std::string replace_all_occurrences(std::string text, const std::string& pattern,
                                    const std::string& replacement);

std::string read_file(const std::filesystem::path& path);
/// Returns the sorted paths of the `.model` files in `directory`.
std::vector<std::filesystem::path> list_model_files(const std::filesystem::path& directory);

}  // namespace reachflow::testing
