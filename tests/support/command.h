// Runs the built program in a subprocess.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace reachflow::testing {

struct CommandResult {
  int status = 0;
  std::string out;
  std::string err;
};

/// An empty temporary directory, removed by the destructor.
class TemporaryWorkspace {
 public:
  TemporaryWorkspace();
  TemporaryWorkspace(const TemporaryWorkspace&) = delete;
  TemporaryWorkspace& operator=(const TemporaryWorkspace&) = delete;
  ~TemporaryWorkspace();

  /// Runs `command` in a shell, with the program on PATH and `input` on standard input.
  CommandResult run_command(const std::string& command, const std::string& input = "") const;

  /// Returns the working directory of commands, against which all file names are resolved.
  std::filesystem::path get_directory() const { return root_ / "work"; }

  void write_file(const std::string& name, const std::string& text) const;
  std::string read_text(const std::string& name) const;
  /// Returns the sorted relative paths of all files.
  std::vector<std::string> list_files() const;

 private:
  std::filesystem::path root_;
};

/// Splits `text` at each `separator`. A trailing empty field is omitted.
std::vector<std::string> split_text(const std::string& text, const std::string& separator);

}  // namespace reachflow::testing
