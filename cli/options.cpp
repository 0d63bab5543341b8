#include "cli/options.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <thread>

#include "writers/plot/gnuplot.h"

namespace reachflow {
namespace {

constexpr int max_shard_count = 1'000'000;
constexpr int max_thread_count = 1024;
constexpr int max_run_count = 1'000'000;
constexpr double max_timeout_seconds = 1e9;
constexpr double max_file_megabytes_limit = 1e12;

void declare_options(CLI::App& app, CommandLineOptions& options) {
  app.add_option("FILE", options.file, "A model or a saved .flow file; standard input if absent")
      ->type_name("");
  app.add_option("--config", options.config,
                 "The configuration of a SpaceEx model; by default the .cfg file of the same name")
      ->type_name("FILE");
  app.add_option("--dialect", options.dialect,
                 "The semantics of a .model file; in HyPro's, `time` bounds each visit to a mode")
      ->transform(CLI::IsMember({"flowstar", "hypro"}, CLI::ignore_case))
      ->type_name("");
  app.add_option("--set", options.settings, "Override a setting, as in --set 'time 20'; repeatable")
      ->allow_extra_args(false);
  app.add_option("--par", options.parameters, "Override a parameter; repeatable")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  app.add_option("--unsafe", options.unsafe,
                 "Replace the unsafe set by the body of an `unsafe` block");
  app.add_flag("--auto", options.ignores_accuracy_settings,
               "Ignore the model's accuracy settings, and choose them");
  app.add_option("--out", options.output_directory,
                 "The parent directory of outputs/, images/ and counterexamples/")
      ->type_name("DIR");
  app.add_option("--max-file-size", options.max_file_megabytes,
                 fmt::format("Omit a default output file above this size; {} by default",
                             options.max_file_megabytes))
      ->type_name("MB");
  app.add_flag("--json", options.json, "Print one JSON object and nothing else");
  for (const ExportFormat* const format : export_formats) {
    app.add_option_function<std::filesystem::path>(
           std::string(format->option),
           [&options, format](const std::filesystem::path& path) {
             options.exports.push_back({format, path});
           },
           std::string(format->help))
        ->type_name("FILE");
  }
  app.add_option("--init", options.init, "Start from the `init` block in this file")
      ->type_name("FILE");
  app.add_option("--image", options.images, "Draw a PNG, SVG or PDF with gnuplot; repeatable")
      ->type_name("FILE")
      ->allow_extra_args(false);
  app.add_option("--axes", options.axes,
                 "The variables to draw, with t for time; repeat it for several panels or images")
      ->type_name("X,Y")
      ->allow_extra_args(false);
  app.add_option("--runs", options.run_count,
                 "The number of simulated runs; by default 10 for `simulate`, and otherwise 0")
      ->check(CLI::Range(1, max_run_count).description(""))
      ->type_name("N");
  app.add_option("--seed", options.seed, "The random seed of the simulated runs")->type_name("N");
  app.add_option("--threads", options.thread_count,
                 "The maximum number of threads; all cores by default")
      ->check(CLI::Range(1, max_thread_count).description(""))
      ->type_name("N");
  app.add_option("--timeout", options.timeout,
                 "Stop after this time, and keep the partial results; 60 for `verify`")
      ->type_name("SECONDS");
  app.add_option_function<std::string>(
         "--method",
         [&options](const std::string& name) {
           options.method = static_cast<ProofMethod>(std::ranges::find(method_names, name) -
                                                     method_names.begin());
         },
         "Prove unbounded-time safety by this method only")
      ->check(CLI::IsMember(std::vector<std::string>(method_names.begin(), method_names.end())))
      ->type_name("");
  app.add_option("--certificate", options.certificate,
                 "The certificate of an unbounded-time proof to write or, with `check`, to check")
      ->type_name("FILE");
}

/// Fills `options.given_names`. Rejects an empty value, such as an unset shell variable expands to.
void record_given_options(const CLI::App& app, CommandLineOptions& options) {
  for (const CLI::Option* const option : app.get_options()) {
    if (option->empty()) continue;
    options.given_names.push_back(option->get_name());
    for (const std::string& value : option->results()) {
      if (value.find_first_not_of(" \t\r\n") == std::string::npos)
        throw UsageError(fmt::format("{} has an empty value", option->get_name()));
    }
  }
  for (const CLI::App* const command : app.get_subcommands())
    record_given_options(*command, options);
}

/// Throws UsageError on an option that the command would ignore. `--threads` and `--timeout` are
/// upper bounds, so they apply to every command.
void reject_ignored_options(const CommandLineOptions& options, const std::string& command_name) {
  using Command = CommandLineOptions::Command;
  const Command command = options.command;
  const auto reject_unless = [&](bool applies, std::initializer_list<std::string_view> names) {
    if (!applies) reject_options(options, names, fmt::format("`reachflow {}`", command_name));
  };
  const bool is_analysis = command == Command::Run || command == Command::Verify;
  const bool checks_certificate = command == Command::Check && options.certificate;
  reject_unless(command != Command::Merge, {"FILE", "--config", "--dialect", "--set", "--par",
                                            "--unsafe", "--init", "--auto"});
  for (const ExportRequest& request : options.exports)
    reject_unless(command == Command::Run, {request.format->option});
  reject_unless(command == Command::Run, {"--max-file-size"});
  reject_unless(is_analysis, {"--out", "--method"});
  reject_unless(is_analysis || checks_certificate, {"--certificate"});
  reject_unless(is_analysis || checks_certificate || command == Command::Simulate,
                {"--image", "--axes", "--runs", "--seed"});
  reject_unless(command != Command::Simulate && command != Command::Convert, {"--json"});
  if (checks_certificate) reject_options(options, {"--graph"}, "the check of a certificate");
  if (command == Command::Simulate) reject_options(options, {"--auto"}, "simulation");
  if (options.replay) reject_options(options, {"--runs", "--seed"}, "--replay");
  if (command != Command::Simulate && !options.run_count)
    reject_options(options, {"--seed"}, "a command without --runs");
}

void check_option_values(const CommandLineOptions& options) {
  using Command = CommandLineOptions::Command;
  if (!(options.max_file_megabytes > 0 && options.max_file_megabytes <= max_file_megabytes_limit))
    throw UsageError(
        fmt::format("--max-file-size is {:g} MB, but must be positive and at most {:g}",
                    options.max_file_megabytes, max_file_megabytes_limit));
  if (options.timeout && !(*options.timeout > 0 && *options.timeout <= max_timeout_seconds))
    throw UsageError(fmt::format("--timeout is {:g} s, but must be positive and at most {:g}",
                                 *options.timeout, max_timeout_seconds));
  if (!std::ranges::all_of(options.images, is_image_path))
    throw UsageError("--image requires a file name that ends in .png, .svg or .pdf");
  if (options.images.size() > 1 && options.axes.size() > 1 &&
      options.axes.size() != options.images.size())
    throw UsageError("several --image options require one --axes each, or a single --axes for all");
  if (options.images.empty() &&
      (!options.axes.empty() || (options.run_count && options.command != Command::Simulate)))
    throw UsageError("--axes and --runs require --image FILE");
  if (options.shard &&
      !(1 <= options.shard->first && options.shard->first <= options.shard->second &&
        options.shard->second <= max_shard_count))
    throw UsageError(fmt::format("--shard {}/{} violates 1 <= K <= N <= {}", options.shard->first,
                                 options.shard->second, max_shard_count));
}

}  // namespace

void reject_options(const CommandLineOptions& options,
                    std::initializer_list<std::string_view> names, std::string_view context) {
  const auto rejected = std::ranges::find_first_of(options.given_names, names);
  if (rejected != options.given_names.end())
    throw UsageError(fmt::format("{} does not apply to {}", *rejected, context));
}

CommandLineOptions parse_options(std::span<const char* const> arguments, bool is_interactive) {
  CommandLineOptions options;
  options.thread_count = static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  CLI::App app("Computes the flowpipes of a hybrid system, and proves it safe or unsafe.",
               "reachflow");
  app.set_version_flag("--version", version_string);
  declare_options(app, options);
  CLI::App* const verify =
      app.add_subcommand("verify",
                         "Decide the property, with no settings to tune; exits with 0 if SAFE, 10 "
                         "if UNSAFE, 20 if UNKNOWN")
          ->fallthrough();
  verify->add_option("--shard", options.shard, "Verify only part K of N of the initial set")
      ->delimiter('/')
      ->type_name("K/N");
  CLI::App* const simulate =
      app.add_subcommand("simulate", "Print sampled runs as CSV, or draw them with --image")
          ->fallthrough();
  simulate->add_option("--replay", options.replay, "Replay the counterexample in this file")
      ->type_name("FILE");
  app.require_subcommand(0, 1);
  CLI::App* const check =
      app.add_subcommand("check", "Check the model and print a summary")->fallthrough();
  check->add_option("--graph", options.graph, "Write the automata for Graphviz; - prints them")
      ->type_name("FILE");
  CLI::App* const merge =
      app.add_subcommand(
             "merge",
             "Combine the JSON reports of all the shards of a `verify`, with its exit statuses")
          ->fallthrough();
  merge->add_option("REPORTS", options.reports)->required()->type_name("");
  const CLI::App* const convert =
      app.add_subcommand("convert", "Print the model in reachflow's own language")->fallthrough();

  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::CallForVersion&) {
    options.text = std::string(version_string) + '\n';
  } catch (const CLI::CallForHelp&) {
    options.text = app.help();
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  if (verify->parsed()) options.command = CommandLineOptions::Command::Verify;
  if (simulate->parsed()) options.command = CommandLineOptions::Command::Simulate;
  if (convert->parsed()) options.command = CommandLineOptions::Command::Convert;
  if (merge->parsed()) options.command = CommandLineOptions::Command::Merge;
  // In `check --graph MODEL` the one file is the model, which must not be overwritten.
  if (options.graph && !options.file && options.graph->extension() != ".dot" &&
      options.graph->extension() != ".gv")
    options.file = std::exchange(options.graph, "-");
  if (check->parsed()) options.command = CommandLineOptions::Command::Check;
  if (options.text.empty() && is_interactive && arguments.size() == 1) options.text = app.help();
  if (!options.text.empty()) {
    options.command = CommandLineOptions::Command::Print;
    return options;
  }
  record_given_options(app, options);
  reject_ignored_options(
      options, app.get_subcommands().empty() ? "FILE" : app.get_subcommands().front()->get_name());
  check_option_values(options);
  return options;
}

}  // namespace reachflow
