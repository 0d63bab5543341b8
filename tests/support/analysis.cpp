#include "tests/support/analysis.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "core/verify/analyze.h"
#include "core/verify/decide.h"

namespace reachflow::testing {
namespace {

class SegmentRecorder final : public FlowpipeOutput {
 public:
  explicit SegmentRecorder(RecordedAnalysis& analysis)
      : analysis_(analysis), sink_(analysis.model.system, segments_) {}

  std::optional<std::vector<int>> get_required_axes() const override { return std::nullopt; }
  ExplorationSink* begin_attempt(const Model& /*model*/) override {
    segments_.clear();
    return &sink_;
  }
  void keep_attempt() override { analysis_.segments = segments_; }

 private:
  RecordedAnalysis& analysis_;
  std::vector<SegmentRecord> segments_;
  RecordingSink sink_;
};

}  // namespace

CheckedModel parse_test_model(const std::string& text, const std::vector<std::string>& settings) {
  ModelOverrides overrides;
  for (const std::string& setting : settings) overrides.settings.push_back({"--set", setting});
  return read_model({"test.model", text}, overrides);
}

RecordedAnalysis analyze_text(const std::string& text, const std::vector<std::string>& settings,
                              int thread_count) {
  RecordedAnalysis analysis{parse_test_model(text, settings).model, {}, {}};
  SegmentRecorder recorder(analysis);
  analysis.report = analyze_flowpipes(analysis.model, {{}, true, thread_count}, recorder);
  return analysis;
}

Report decide_text(const std::string& text, const std::vector<std::string>& settings,
                   std::chrono::milliseconds timeout) {
  return decide(parse_test_model(text, settings).model,
                {{}, {Deadline::Clock::now() + timeout, nullptr}})
      .report;
}

std::int64_t get_max_jump_count(const RecordedAnalysis& analysis) {
  return std::ranges::max(analysis.segments, {}, &SegmentRecord::jump_count).jump_count;
}

Interval get_final_interval(const RecordedAnalysis& analysis, int variable) {
  return analysis.report.final.value_or(Box(variable + 1, Interval::make_entire_line()))[variable];
}

std::string make_continuous_model(const std::string& variables, const std::string& settings,
                                  const std::string& equations, const std::string& initial) {
  return "continuous reachability {\n state var " + variables + "\n setting { " + settings +
         " }\n nonpoly ode { " + equations + " }\n init { " + initial + " }\n}\n";
}

std::string make_hybrid_model(const std::string& variables, const std::string& settings,
                              const std::string& modes, const std::string& jumps,
                              const std::string& initial) {
  return "hybrid reachability { state var " + variables + " setting { " + settings + " } modes { " +
         modes + " } jumps { " + jumps + " } init { " + initial + " } }";
}

std::string replace_all_occurrences(std::string text, const std::string& pattern,
                                    const std::string& replacement) {
  for (std::size_t position = 0; (position = text.find(pattern, position)) != std::string::npos;
       position += replacement.size())
    text.replace(position, pattern.size(), replacement);
  return text;
}

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

std::vector<std::filesystem::path> list_model_files(const std::filesystem::path& directory) {
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    if (entry.path().extension() == ".model") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace reachflow::testing
