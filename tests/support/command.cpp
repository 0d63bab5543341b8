#include "tests/support/command.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <stdexcept>

#include "tests/support/analysis.h"

namespace reachflow::testing {

namespace fs = std::filesystem;

TemporaryWorkspace::TemporaryWorkspace() {
  std::string name = fs::temp_directory_path() / "reachflow-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("no temporary directory");
  root_ = name;
  fs::create_directory(get_directory());
}

TemporaryWorkspace::~TemporaryWorkspace() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

CommandResult TemporaryWorkspace::run_command(const std::string& command,
                                              const std::string& input) const {
  std::ofstream(root_ / "in", std::ios::binary) << input;
  std::array<std::string, 3> argument_strings{
      "bash", "-c",
      fmt::format("cd '{}/work' && export PATH='{}':$PATH && exec <../in >../out 2>../err\n{}",
                  root_.string(), fs::current_path().string(), command)};
  const std::array<char*, 4> arguments{argument_strings[0].data(), argument_strings[1].data(),
                                       argument_strings[2].data(), nullptr};
  pid_t child = 0;
  if (posix_spawnp(&child, "bash", nullptr, nullptr, arguments.data(), environ) != 0)
    throw std::runtime_error("no shell");
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(root_ / "out"),
          read_file(root_ / "err")};
}

void TemporaryWorkspace::write_file(const std::string& name, const std::string& text) const {
  fs::create_directories((get_directory() / name).parent_path());
  std::ofstream(get_directory() / name, std::ios::binary) << text;
}

std::string TemporaryWorkspace::read_text(const std::string& name) const {
  return read_file(get_directory() / name);
}

std::vector<std::string> TemporaryWorkspace::list_files() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::recursive_directory_iterator(get_directory())) {
    if (!entry.is_directory()) names.push_back(entry.path().lexically_relative(get_directory()));
  }
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> split_text(const std::string& text, const std::string& separator) {
  std::vector<std::string> fields;
  std::size_t start = 0;
  for (std::size_t end = 0; (end = text.find(separator, start)) != std::string::npos;
       start = end + separator.size()) {
    fields.push_back(text.substr(start, end - start));
  }
  if (start < text.size()) fields.push_back(text.substr(start));
  return fields;
}

}  // namespace reachflow::testing
