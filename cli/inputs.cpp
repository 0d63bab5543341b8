#include "cli/inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "parser/parse.h"
#include "parser/spaceex/spaceex_reader.h"
#include "writers/file_transaction.h"

namespace reachflow {
namespace {

std::filesystem::path get_default_config(std::filesystem::path model_path) {
  return model_path.replace_extension(".cfg");
}

}  // namespace

Source read_source(const std::optional<std::filesystem::path>& path, std::size_t max_bytes) {
  const bool is_file = path && *path != "-";
  Source source{is_file ? path->string() : "<stdin>", {}};
  const FileHandle file(is_file ? std::fopen(path->c_str(), "rb") : nullptr);
  std::FILE* const input = is_file ? file.get() : stdin;
  std::error_code size_error;
  if (is_file && std::filesystem::file_size(*path, size_error) > limits::max_file_bytes &&
      !size_error)
    throw UsageError(
        fmt::format("{} is larger than {} MiB", source.name, limits::max_file_bytes >> 20));
  std::array<char, 1 << 16> buffer{};
  while (input != nullptr && source.text.size() <= max_bytes) {
    const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), input);
    if (size == 0) break;
    source.text.append(buffer.data(), size);
    if (source.text.size() > max_bytes && !is_spaceex(source) && is_saved_flow(source))
      max_bytes = limits::max_file_bytes;
  }
  if (input == nullptr || std::ferror(input) != 0) {
    throw UsageError(
        fmt::format("cannot read {}: {}", source.name, std::generic_category().message(errno)));
  }
  check_source_size(source, max_bytes);
  return source;
}

std::vector<std::filesystem::path> list_inputs(const CommandLineOptions& options) {
  std::vector<std::filesystem::path> inputs = options.reports;
  inputs.push_back(options.file.value_or("-"));
  if (options.file && !options.config) inputs.push_back(get_default_config(*options.file));
  for (const auto& path : {options.config, options.init, options.replay}) {
    if (path) inputs.push_back(*path);
  }
  if (options.command == CommandLineOptions::Command::Check && options.certificate)
    inputs.push_back(*options.certificate);
  std::ranges::replace(inputs, std::filesystem::path("-"), "/dev/stdin");
  return inputs;
}

std::string get_default_name(const std::filesystem::path& path) {
  if (path == "-" || !path.has_stem()) return ModelOverrides().default_output_name;
  std::string name = path.stem().string();
  // A line break would end the quotes around it in a plot script.
  std::ranges::replace_if(name, [](unsigned char c) { return c < ' '; }, '_');
  return name;
}

ModelOverrides make_overrides(const CommandLineOptions& options) {
  ModelOverrides overrides;
  for (const std::string& text : options.settings) overrides.settings.push_back({"--set", text});
  for (const std::string& text : options.parameters)
    overrides.parameters.push_back({"--par", text});
  if (options.unsafe) overrides.unsafe = {"--unsafe", *options.unsafe};
  if (options.init) overrides.initial = read_source(options.init);
  if (options.dialect)
    overrides.dialect =
        options.dialect == "hypro" ? syntax::Dialect::HyPro : syntax::Dialect::Flowstar;
  overrides.use_automatic_accuracy = options.ignores_accuracy_settings;
  overrides.default_output_name = get_default_name(options.file.value_or("-"));
  return overrides;
}

CheckedModel read_any_model(const Source& source, const CommandLineOptions& options) {
  if (!is_spaceex(source)) {
    if (options.config) throw UsageError("--config applies only to a SpaceEx model");
    return read_model(source, make_overrides(options));
  }
  reject_options(options, {"--dialect"}, "a SpaceEx model");
  if (!options.config && (!options.file || *options.file == "-"))
    throw UsageError("a SpaceEx model on the standard input requires --config FILE");
  return read_spaceex(
      source, read_source(options.config ? *options.config : get_default_config(*options.file)),
      make_overrides(options));
}

}  // namespace reachflow
