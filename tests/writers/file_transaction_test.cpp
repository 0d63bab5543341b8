#include "writers/file_transaction.h"

#include <gmock/gmock.h>

#include "tests/support/command.h"

namespace reachflow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

Spool make_line_spool(const std::filesystem::path& destination, int line_count,
                      SizeLimit* limit = nullptr) {
  Spool spool(destination, limit);
  for (int i = 0; i < line_count; ++i) spool.get_buffer() += "line\n";
  return spool;
}

TEST(FileTransaction, CommitsSmallFilesAfterItsDeadline) {
  const TemporaryWorkspace workspace;
  const std::filesystem::path large = workspace.get_directory() / "large";
  const std::filesystem::path small = workspace.get_directory() / "small";
  FileTransaction transaction(Deadline(Deadline::Clock::now(), nullptr));
  transaction.add_file(large) << make_line_spool(large, 1'000'000);
  transaction.add_file(small) << make_line_spool(small, 1);
  EXPECT_THAT(workspace.list_files(), IsEmpty());
  EXPECT_THAT(transaction.list_abandoned_paths(), ElementsAre(large));
  EXPECT_THAT(transaction.commit_files(), ElementsAre(small));
  EXPECT_THAT(workspace.list_files(), ElementsAre("small"));
  EXPECT_EQ(workspace.read_text("small"), "line\n");
}

TEST(FileTransaction, ModifiesNoFileWithoutACommit) {
  const TemporaryWorkspace workspace;
  workspace.write_file("existing", "old");
  {
    FileTransaction transaction;
    transaction.add_file(workspace.get_directory() / "existing") << "new";
    transaction.add_file(workspace.get_directory() / "created") << "new";
    transaction.flush_files();
  }
  EXPECT_THAT(workspace.list_files(), ElementsAre("existing"));
  EXPECT_EQ(workspace.read_text("existing"), "old");
}

TEST(Spool, PreservesOrderAndCountsEachByteOnceWhenSpilled) {
  constexpr int line_count = 100'000;
  std::string expected = "first\n";
  for (int i = 0; i < line_count; ++i) expected += "line\n";
  const TemporaryWorkspace workspace;
  const std::filesystem::path path = workspace.get_directory() / "text";
  SizeLimit limit(expected.size());
  Spool spool(path, &limit);
  spool.get_buffer() += "first\n";
  spool.append_spool(make_line_spool(path, line_count, &limit));
  EXPECT_FALSE(limit.is_exceeded());
  limit.add_bytes(1);
  EXPECT_TRUE(limit.is_exceeded());
  FileTransaction transaction;
  transaction.add_file(path) << spool;
  transaction.commit_files();
  EXPECT_TRUE(workspace.read_text("text") == expected);
}

}  // namespace
}  // namespace reachflow::testing
