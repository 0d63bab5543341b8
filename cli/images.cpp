#include "cli/images.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/command_output.h"
#include "cli/console_formatter.h"
#include "parser/spelling_suggestion.h"

namespace reachflow {
namespace {

int find_axis(const System& system, std::string name) {
  std::erase(name, ' ');
  const std::vector<std::string_view> states(system.variables.begin(),
                                             system.variables.begin() + system.declared_count);
  const auto iterator = std::ranges::find(states, name);
  if (iterator != states.end()) return static_cast<int>(iterator - states.begin());
  if (name == "t") return system.get_time_axis();
  throw UsageError(fmt::format("--axes: '{}' is neither a state variable nor t{}", name,
                               format_spelling_suggestion(name, states)));
}

}  // namespace

std::vector<AxisPair> get_projections(const Model& model, const CommandLineOptions& options) {
  std::vector<AxisPair> projections;
  for (const std::string& text : options.axes) {
    const std::size_t comma = text.find(',');
    projections.push_back({comma == std::string::npos
                               ? model.system.get_time_axis()
                               : find_axis(model.system, text.substr(0, comma)),
                           find_axis(model.system, text.substr(comma + 1))});
  }
  if (projections.empty()) projections.resize(options.images.size(), model.output.plot.axes);
  if (projections.size() == 1) projections.resize(options.images.size(), projections.front());
  return projections;
}

std::unique_ptr<Figure> make_figure(const Model& model, const Model& projected_model,
                                    const CommandLineOptions& options) {
  if (options.images.empty()) return nullptr;
  return std::make_unique<Figure>(model, projected_model, get_projections(model, options),
                                  options.images.front());
}

void add_trajectories(Figure& figure, const Model& model, const Report& report,
                      const CommandLineOptions& options) {
  const bool has_run = report.counterexample && !report.counterexample->segments.empty();
  if (!options.run_count && !has_run) return;
  TrajectorySampler sampler(model, options.seed);
  for (int i = 0; i < options.run_count.value_or(0); ++i) {
    if (const std::optional<Trajectory> run = sampler.sample_trajectory())
      figure.add_trajectory(*run);
  }
  if (has_run) figure.add_counterexample(sampler.replay_run(*report.counterexample));
}

void write_images(Figure& figure, const CommandLineOptions& options, Supervisor& supervisor,
                  int status) {
  const std::size_t panel_count =
      options.images.size() == 1 ? std::max<std::size_t>(options.axes.size(), 1) : 1;
  FileTransaction transaction;
  for (std::size_t i = 0; i < options.images.size(); ++i)
    figure.render_image(i, panel_count, transaction.add_file(options.images[i]));
  supervisor.commit_and_report(transaction, status, [&](const auto& images) {
    return options.json ? "" : escape_client_patterns(format_written_files(images));
  });
}

}  // namespace reachflow
