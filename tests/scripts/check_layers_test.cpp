// scripts/check-layers on small source trees that satisfy or violate each of its rules.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tests/support/command.h"

namespace reachflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

/// The content of each file, by its path.
using SourceTree = std::map<std::string, std::string>;

std::string format_include(const std::string& header) { return "#include \"" + header + "\"\n"; }

CommandResult run_layer_check(const SourceTree& tree) {
  const TemporaryWorkspace workspace;
  for (const auto& [path, content] : tree) workspace.write_file(path, content);
  return workspace.run_command(
      fmt::format("'{}' .", std::filesystem::absolute("scripts/check-layers").string()));
}

/// Also expects that the exit status is 1 if there is a violation, and 0 otherwise.
std::vector<std::string> list_violations(const SourceTree& tree) {
  const CommandResult result = run_layer_check(tree);
  EXPECT_EQ(result.status, result.out.empty() ? 0 : 1);
  EXPECT_EQ(result.err, "");
  return split_text(result.out, "\n");
}

TEST(LayerCheck, AcceptsIncludesOfLowerLayersAndWithinAComponent) {
  EXPECT_THAT(list_violations({{"cli/a.cpp", format_include("parser/a.h") + "#include <vector>\n"},
                               {"core/flow/a.cpp", format_include("core/flow/linear/a.h")},
                               {"core/flow/linear/a.h", format_include("core/flow/a.h")},
                               {"writers/a.cpp", format_include("core/verify/a.h")}}),
              IsEmpty());
}

TEST(LayerCheck, RejectsAnIncludeOfAHigherLayer) {
  for (const char* const line : {"#include \"core/flow/a.h\"", "  # include <core/flow/a.h>"}) {
    EXPECT_THAT(list_violations({{"core/numeric/a.cpp", line}}),
                ElementsAre("core/numeric/a.cpp: includes core/flow/a.h of a higher layer"));
  }
}

TEST(LayerCheck, RejectsIncludesBetweenParserAndWriters) {
  EXPECT_THAT(
      list_violations({{"parser/grammar.y", format_include("writers/a.h")},
                       {"writers/plot/a.h", format_include("parser/saved/a.h")}}),
      ElementsAre("parser/grammar.y: includes writers/a.h of an independent component",
                  "writers/plot/a.h: includes parser/saved/a.h of an independent component"));
}

TEST(LayerCheck, RejectsADirectoryThatIsNotInTheTable) {
  EXPECT_THAT(list_violations({{"core/flow/unlisted/a.h", ""}}),
              ElementsAre(HasSubstr("core/flow/unlisted is not in the table of layers")));
  for (const char* const header : {"../verify/a.h", "a.h", "tests/support/a.h"}) {
    EXPECT_THAT(list_violations({{"core/flow/a.cpp", format_include(header)}}),
                ElementsAre(HasSubstr("whose directory is not in the table of layers")));
  }
}

TEST(LayerCheck, AllowsOnlyTheHintsHeaderOutsideAHeuristicsDirectory) {
  const std::string internal = format_include("core/flow/heuristics/tuning.h");
  EXPECT_THAT(
      list_violations({{"core/flow/heuristics/a.cpp", internal},
                       {"core/hybrid/a.h", format_include("core/flow/heuristics/hints.h")}}),
      IsEmpty());
  for (const std::string path :
       {"core/flow/a.cpp", "core/flow/heuristics/hints.h", "core/hybrid/heuristics/a.cpp"}) {
    EXPECT_THAT(list_violations({{path, internal}}),
                ElementsAre(StartsWith(path + ": includes core/flow/heuristics/tuning.h")));
  }
}

TEST(LayerCheck, AcceptsHintClassesAndIgnoresCallsAndComments) {
  EXPECT_THAT(list_violations({{"core/flow/heuristics/hints.h", R"(
      namespace reachflow {
      /// Similar to f(x) /* or g(x) */.
      enum class Engine : std::uint8_t { Linear, Taylor };
      inline constexpr int max_order = std::max(1, 2);
      class StepHints final : public Base {
       public:
        explicit StepHints(int order) : order_{order}, size_(0) {}
        ~StepHints();
        [[nodiscard]] double suggest_size(/* h(x) */ int n = f(1)) const { return g(size_); }
        void record_step(double size);
       private:
        void shrink_step();
        std::function<int(int)> callback_;
      };
      })"}}),
              IsEmpty());
}

TEST(LayerCheck, RejectsAHintFunctionWithAnotherName) {
  for (const char* const declaration :
       {"std::vector<std::pair<int, int>>\nenclose_set(\nint n);",
        "class Hints { private: int order_; public: bool enclose_set(); };",
        "class Hints { private: struct Part {}; }; bool enclose_set();",
        "struct Hints { int order{1}; bool enclose_set() const { return true; } };",
        "int suggest_order() { return 1; } template <class T = int> T enclose_set(T x);"}) {
    EXPECT_THAT(list_violations({{"core/flow/heuristics/hints.h",
                                  fmt::format("namespace reachflow {{ {} }}", declaration)}}),
                ElementsAre("core/flow/heuristics/hints.h: enclose_set is not named suggest_*"));
  }
}

TEST(LayerCheck, RejectsARecordFunctionThatReturnsAValue) {
  EXPECT_THAT(list_violations({{"core/flow/heuristics/hints.h", "Interval record_step();"}}),
              ElementsAre(HasSubstr("record_step is not named suggest_*")));
}

TEST(LayerCheck, RejectsTrustedCodeThatIncludesUntrustedCode) {
  for (const std::string header : {"core/simulate/a.h", "core/invariant/a.h", "core/falsify/a.h",
                                   "core/verify/strategies/a.h"}) {
    EXPECT_THAT(
        list_violations({{"core/verify/a.cpp", format_include(header)},
                         {"core/verify/checkers/a.cpp", format_include(header)}}),
        ElementsAre("core/verify/checkers/a.cpp: trusted code includes untrusted code: " + header));
  }
}

TEST(LayerCheck, FollowsIncludesFromTrustedCodeTransitively) {
  EXPECT_THAT(list_violations({{"core/verify/checkers/a.cpp", format_include("core/verify/a.h")},
                               {"core/verify/a.h", format_include("core/verify/b.h")},
                               {"core/verify/b.h", format_include("core/falsify/a.h")}}),
              ElementsAre(AllOf(StartsWith("core/verify/checkers/a.cpp: trusted code"),
                                HasSubstr("core/verify/b.h -> core/falsify/a.h"))));
}

TEST(LayerCheck, AllowsUntrustedCodeBehindAHintsHeaderOnly) {
  const std::string untrusted = format_include("core/simulate/a.h");
  EXPECT_THAT(list_violations({{"core/certificate/heuristics/a.cpp", untrusted},
                               {"core/certificate/heuristics/hints.h", untrusted}}),
              ElementsAre(StartsWith("core/certificate/heuristics/hints.h: trusted code")));
}

TEST(LayerCheck, RejectsAClockReadInTheLibrary) {
  for (const char* const line : {"Deadline::Clock::now();", "const Stopwatch stopwatch;",
                                 "x = 1/std::chrono::steady_clock::now();"}) {
    EXPECT_THAT(list_violations({{"cli/a.cpp", line},
                                 {"core/flow/a.cpp", line},
                                 {"core/flow/b.cpp", std::string("// ") + line},
                                 {"core/support/a.h", line}}),
                ElementsAre(StartsWith("core/flow/a.cpp: reads the clock")));
  }
}

TEST(LayerCheck, AllowsTheSafeVerdictOnlyInComparisonsAndAtItsSource) {
  EXPECT_THAT(
      list_violations(
          {{"cli/a.cpp", "a ==\n Verdict::Safe; Verdict::Safe != b; // Verdict::Safe"},
           {"cli/b.cpp", "if (a == Verdict::Safe) b = Verdict::Safe;"},
           {"core/verify/a.cpp", "return reason.empty() ? Verdict::Safe : Verdict::Unknown;"},
           {"core/verify/checkers/verification_result.h", "return Verdict::Safe;"}}),
      ElementsAre("cli/b.cpp: uses Verdict::Safe other than in a comparison",
                  "core/verify/a.cpp: uses Verdict::Safe other than in a comparison"));
}

TEST(LayerCheck, FailsIfTheTreeHasNoSourceFile) {
  const CommandResult result = run_layer_check({});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("has no source files"));
}

}  // namespace
}  // namespace reachflow::testing
