#include "writers/file_signature.h"

#include <gmock/gmock.h>

#include "tests/support/command.h"

namespace reachflow::testing {
namespace {

TEST(FileSignature, RequiresThePrefixAndTheMarkerLine) {
  const TemporaryWorkspace workspace;
  const std::filesystem::path path = workspace.get_directory() / "file";
  constexpr std::array signatures{FileSignature{"head", "#: marker"}, FileSignature{"csv,"}};
  EXPECT_FALSE(has_signature(path, signatures));
  EXPECT_FALSE(has_signature(workspace.get_directory(), signatures));
  const auto is_match = [&](const std::string& content) {
    workspace.write_file("file", content);
    return has_signature(path, signatures);
  };
  for (const char* const content : {"head\n\n#: marker 1\nbody", "head\n#: marker", "csv,"})
    EXPECT_TRUE(is_match(content)) << content;
  for (const char* const content :
       {"", "csv", "head\nbody\n", "head\n #: marker", "\nhead\n#: marker"})
    EXPECT_FALSE(is_match(content)) << content;
}

TEST(FileSignature, ReadsTheContentAfterTheMarkerLine) {
  const TemporaryWorkspace workspace;
  const std::filesystem::path path = workspace.get_directory() / "file";
  workspace.write_file("file", "head\nbody\nRun:\n\n{}\n");
  EXPECT_EQ(read_after_signature(path, {"head", "Run:"}), "{}\n");
  EXPECT_EQ(read_after_signature(path, {"head", "Other:"}), "");
}

}  // namespace
}  // namespace reachflow::testing
