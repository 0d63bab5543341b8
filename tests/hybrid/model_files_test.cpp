// Tests the models in tests/traps and models.
#include <gmock/gmock.h>

#include <map>

#include "parser/source.h"
#include "tests/support/oracle.h"

namespace reachflow::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

/// Returns the text after `# key: ` up to the end of that line.
std::string read_header_field(const std::string& text, const std::string& key) {
  const std::size_t start = text.find("# " + key + ": ") + key.size() + 4;
  return text.substr(start, text.find_first_of("\r\n", start) - start);
}

TEST(RegressionModels, VerdictIsConsistentWithExpectHeader) {
  const std::map<std::string, std::vector<std::optional<Verdict>>> allowed{
      {"safe", {Verdict::Safe}},
      {"unsafe", {Verdict::Unsafe, Verdict::Unknown}},
      {"not-safe", {Verdict::Unsafe, Verdict::Unknown}},
      {"not-unsafe", {Verdict::Safe, Verdict::Unknown}}};
  const auto paths = list_model_files("tests/traps");
  ASSERT_GE(paths.size(), 44);
  for (const auto& path : paths) {
    const std::string text = read_file(path);
    const std::string expected = read_header_field(text, "expect");
    if (expected == "error") {
      EXPECT_THAT([&] { parse_test_model(text); },
                  ::testing::ThrowsMessage<InputError>(
                      HasSubstr(":" + read_header_field(text, "line") + ":")))
          << path;
    } else {
      EXPECT_THAT(allowed.at(expected), Contains(analyze_text(text).report.verdict)) << path;
    }
  }
}

TEST(RegressionModels, VerifyReturnsVerdictOfVerifyHeader) {
  int model_count = 0;
  for (const auto& path : list_model_files("tests/traps")) {
    const std::string text = read_file(path);
    if (!text.contains("# verify: ")) continue;
    ++model_count;
    EXPECT_EQ(name_of(*decide_text(text).verdict), read_header_field(text, "verify")) << path;
  }
  EXPECT_GE(model_count, 8);
}

TEST(ExampleModels, AreSafeAndEncloseSimulatedRuns) {
  const auto paths = list_model_files("models");
  ASSERT_FALSE(paths.empty());
  for (const auto& path : paths) {
    const RecordedAnalysis analysis = analyze_text(read_file(path));
    EXPECT_EQ(analysis.report.verdict, Verdict::Safe) << path << analysis.report.reason;
    EXPECT_EQ(find_uncovered_sample(analysis, 4), "") << path;
  }
}

}  // namespace
}  // namespace reachflow::testing
