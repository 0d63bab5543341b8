#include "cli/output_files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <system_error>
#include <utility>

#include "cli/inputs.h"
#include "writers/certificate_writer.h"
#include "writers/counterexample_writer.h"
#include "writers/flow_writer.h"
#include "writers/plot/plot_writer.h"

namespace reachflow {
namespace {

namespace fs = std::filesystem;

std::string describe_output(const OutputFile& file) {
  return fmt::format("{} {}", file.option.empty() ? "the output" : file.option, file.path.string());
}

/// Also detects hard links, and equal paths of files that do not exist yet.
bool is_same_file(const fs::path& first, const fs::path& second) {
  std::error_code ignored_error;
  return first == second || fs::equivalent(first, second, ignored_error);
}

/// Whether `directory` is `--out` or one of its standard subdirectories, which are created on
/// demand.
bool is_output_directory(const fs::path& directory, const CommandLineOptions& options) {
  std::error_code ignored_error;
  return std::ranges::any_of(std::array{"outputs", "images", "counterexamples"}, [&](auto name) {
    const fs::path standard =
        fs::weakly_canonical(fs::absolute(options.output_directory / name), ignored_error);
    return directory == standard || directory == standard.parent_path();
  });
}

void check_is_not_input(const OutputFile& output, const OutputTarget& target,
                        const CommandLineOptions& options) {
  std::error_code ignored_error;
  if (!fs::is_regular_file(target.path, ignored_error)) return;
  for (const fs::path& input : list_inputs(options)) {
    if (is_same_file(target.path, input))
      throw UsageError(
          fmt::format("{} would overwrite the input {}", describe_output(output), input.string()));
  }
}

}  // namespace

OutputFile get_default_file(FileKind kind, const OutputSettings& output,
                            const CommandLineOptions& options) {
  const auto make_file = [&](const char* directory, const char* extension,
                             std::span<const FileSignature> signatures) {
    return OutputFile{.kind = kind,
                      .path = options.output_directory / directory / (output.name + extension),
                      .signatures = signatures};
  };
  switch (kind) {
    case FileKind::Plot:
      return make_file("outputs",
                       output.plot.format == PlotSettings::Format::Matlab ? ".m" : ".plt",
                       plot_signatures);
    case FileKind::Flow: return make_file("outputs", ".flow", flow_signatures);
    case FileKind::Counterexample:
      return make_file("counterexamples", ".counterexample", counterexample_signatures);
    case FileKind::Certificate: return make_file("outputs", ".certificate", certificate_signatures);
    case FileKind::Other: break;
  }
  throw_precondition_failure("kind != FileKind::Other");
}

std::vector<OutputFile> list_named_outputs(const CommandLineOptions& options) {
  std::vector<OutputFile> files;
  for (const auto& [format, path] : options.exports)
    files.push_back({FileKind::Other, path, std::string(format->option), format->signatures});
  if (options.certificate && options.command != CommandLineOptions::Command::Check)
    files.push_back(
        {FileKind::Certificate, *options.certificate, "--certificate", certificate_signatures});
  if (options.graph) files.push_back({FileKind::Other, *options.graph, "--graph"});
  for (const fs::path& image : options.images) files.push_back({FileKind::Other, image, "--image"});
  return files;
}

std::vector<OutputFile> list_outputs(const Model& model, const CommandLineOptions& options,
                                     bool is_recheck) {
  std::vector<OutputFile> files = list_named_outputs(options);
  const bool is_plain = options.command == CommandLineOptions::Command::Run;
  if (!is_plain && options.command != CommandLineOptions::Command::Verify) return files;
  const auto add_if = [&](bool condition, FileKind kind) {
    if (condition) files.push_back(get_default_file(kind, model.output, options));
  };
  const OutputSettings& output = model.output;
  const bool has_flowpipe = is_plain && !model.specification.bounds.is_unbounded();
  add_if(has_flowpipe && output.writes_plot, FileKind::Plot);
  add_if(has_flowpipe && output.writes_flowpipes && !is_recheck, FileKind::Flow);
  add_if(is_recheck ? output.writes_flowpipes && model.specification.has_unsafe_set()
                    : output.writes_flowpipes ||
                          (output.writes_plot && model.specification.has_unsafe_set()),
         FileKind::Counterexample);
  add_if(
      model.specification.bounds.is_unbounded() && output.writes_flowpipes && !options.certificate,
      FileKind::Certificate);
  return files;
}

void check_outputs(std::span<const OutputFile> outputs, const CommandLineOptions& options) {
  std::vector<OutputTarget> targets;
  for (const OutputFile& output : outputs) {
    const OutputTarget target = resolve_output_target(output.path);
    check_is_not_input(output, target, options);
    if (options.json && target.descriptor == STDOUT_FILENO)
      throw UsageError(
          fmt::format("--json and {} both need the standard output", describe_output(output)));
    for (std::size_t i = 0; i < targets.size() && target.path != "/dev/null"; ++i) {
      if (is_same_file(targets[i].path, target.path))
        throw UsageError(fmt::format("{} and {} are the same file", describe_output(outputs[i]),
                                     describe_output(output)));
    }
    targets.push_back(target);
    // `verify` writes a default file only for some verdicts, so it works in a read-only directory.
    if (!output.option.empty() || !options.output_directory.empty() ||
        options.command == CommandLineOptions::Command::Run)
      check_writable(output.path, is_output_directory(target.path.parent_path(), options));
  }
}

std::vector<std::string> remove_stale_files(std::span<const OutputFile> files) {
  std::vector<std::string> notes;
  for (const OutputFile& file : files) {
    try {
      const OutputTarget target = resolve_output_target(file.path);
      if (!target.is_stream && has_signature(target.path, file.signatures)) fs::remove(target.path);
    } catch (const std::runtime_error& error) {
      notes.push_back(fmt::format("{} is from an earlier run and was not removed: {}",
                                  file.path.string(), error.what()));
    }
  }
  return notes;
}

}  // namespace reachflow
