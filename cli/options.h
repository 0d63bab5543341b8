#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/certificate/certificate.h"
#include "writers/export_format.h"

namespace reachflow {

inline constexpr const char* version_string = "reachflow 0.2.0";

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ExportRequest {
  const ExportFormat* format;
  std::filesystem::path path;
};

struct CommandLineOptions {
  enum class Command : std::uint8_t { Run, Verify, Simulate, Check, Convert, Merge, Print };

  Command command = Command::Run;
  std::string text;  ///< The help or version text, for `Command::Print`.
  std::optional<std::filesystem::path> file;
  std::optional<std::filesystem::path> config;
  std::optional<std::string> dialect;  ///< `flowstar` or `hypro`.
  std::vector<std::string> settings;
  std::vector<std::string> parameters;
  std::optional<std::string> unsafe;
  std::optional<std::filesystem::path> init;
  bool ignores_accuracy_settings = false;
  std::filesystem::path output_directory;
  bool json = false;
  std::vector<ExportRequest> exports;  ///< In the order of `export_formats`.
  std::vector<std::filesystem::path> images;
  std::vector<std::string> axes;
  double max_file_megabytes = 250;  ///< The limit for each default output file.
  int thread_count = 1;
  std::optional<double> timeout;
  std::optional<ProofMethod> method;
  std::optional<std::filesystem::path> certificate;
  std::optional<int> run_count;
  std::uint64_t seed = 1;
  std::optional<std::filesystem::path> replay;
  std::optional<std::filesystem::path> graph;
  std::optional<std::pair<int, int>> shard;
  std::vector<std::filesystem::path> reports;
  std::vector<std::string> given_names;  ///< The names of the options on the command line.
};

/// Throws UsageError. If `is_interactive` is true and there are no arguments, it selects the help
/// text.
CommandLineOptions parse_options(std::span<const char* const> arguments, bool is_interactive);

/// Throws UsageError if one of the options in `names` is given, since `context` would ignore it.
void reject_options(const CommandLineOptions& options,
                    std::initializer_list<std::string_view> names, std::string_view context);

}  // namespace reachflow
