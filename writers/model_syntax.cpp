#include "writers/model_syntax.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "core/model/transforms/dwell_time_bound.h"

namespace reachflow {

std::vector<std::string> append_primed_names(std::vector<std::string> names) {
  for (std::size_t i = 0, count = names.size(); i < count; ++i) names.push_back(names[i] + '\'');
  return names;
}

std::string format_locations(const System& system,
                             std::span<const std::pair<std::size_t, std::size_t>> locations) {
  std::vector<std::string> names;
  for (const auto& [index, location] : locations) {
    const Component& component = system.network->components[index];
    names.push_back(component.get_qualified_name(component.locations[location]));
  }
  return system.is_hybrid() ? fmt::format("{}", fmt::join(names, " & ")) : "";
}

std::string format_mode(const System& system, ModeId mode) {
  std::vector<std::pair<std::size_t, std::size_t>> locations;
  for (const std::size_t location : system.network->get_locations(mode))
    locations.emplace_back(locations.size(), location);
  return format_locations(system, locations);
}

std::vector<std::string> format_comparisons(const Constraint& constraint,
                                            std::span<const std::string> names) {
  std::string value = constraint.value.to_string(names);
  // A leading minus sign would be parsed as a continuation of the previous line.
  if (value.starts_with('-')) value = fmt::format("({})", value);
  const std::string_view or_equal = constraint.is_strict ? "" : "=";
  std::vector<std::string> comparisons;
  if (constraint.lower && constraint.lower == constraint.upper && !constraint.is_strict)
    return {fmt::format("{} = {}", value, format_rational(*constraint.lower))};
  if (constraint.lower)
    comparisons.push_back(
        fmt::format("{} >{} {}", value, or_equal, format_rational(*constraint.lower)));
  if (constraint.upper)
    comparisons.push_back(
        fmt::format("{} <{} {}", value, or_equal, format_rational(*constraint.upper)));
  return comparisons;
}

std::string format_constraints(const System& system, const Conjunction& constraints) {
  if (constraints.empty()) return "";
  std::vector<std::string> names = system.variables;
  for (int i = system.declared_count; i < system.get_dimension(); ++i) {
    names[i] =
        Expression::make_constant(system.hidden_ranges[i - system.declared_count]).to_string({});
  }
  std::string text;
  for (const Constraint& constraint : constraints) {
    if (is_dwell_time_bound(system, constraint)) continue;
    for (const std::string& comparison : format_comparisons(constraint, names))
      text += comparison + '\n';
  }
  return text;
}

std::string format_unsafe_blocks(const Model& model, std::span<const ModeId> modes) {
  std::string text;
  for (const ModeId mode : modes) {
    for (const Conjunction& conjunction : model.specification.get_unsafe_set(mode)) {
      text += fmt::format(
          "{}\n{{\n{}}}\n\n",
          model.system.has_modes() ? model.system.automaton->get_mode(mode).name : "unsafe",
          format_constraints(model.system, conjunction));
    }
  }
  return model.system.has_modes() && model.specification.has_unsafe_set()
             ? "unsafe\n{\n" + text + "}\n\n"
             : text;
}

std::string format_init_heading(const RestartMetadata& start, bool is_exact) {
  return fmt::format("init at time {}{}{}", format_rational(start.elapsed_time),
                     is_exact ? " exact" : "", start.is_cut_by_jump_bound ? " cut" : "");
}

std::string format_rational_range(const RationalRange& range) {
  return fmt::format("[{}, {}]", format_rational(range.lo), format_rational(range.hi));
}

std::string format_parameter_range(const System& system, int variable) {
  const RationalRange& range = system.hidden_ranges[variable - system.declared_count];
  return fmt::format("{} in {}", system.variables[variable], format_rational_range(range));
}

std::string format_plot_setting(const System& system, const PlotSettings& plot) {
  const std::string shape = plot.shape == PlotSettings::Shape::Grid
                                ? fmt::format("grid {}", plot.grid_size)
                            : plot.shape == PlotSettings::Shape::Interval ? "interval"
                                                                          : "octagon";
  return fmt::format("{} {} {} , {}",
                     plot.format == PlotSettings::Format::Matlab ? "matlab" : "gnuplot", shape,
                     system.get_axis_name(plot.axes[0]), system.get_axis_name(plot.axes[1]));
}

std::string format_output_name(const OutputSettings& output) {
  std::string name = output.name;
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.'; }, '_');
  const auto is_digit = [](unsigned char c) { return std::isdigit(c) != 0; };
  const bool is_valid =
      std::ranges::all_of(name, is_digit) || !(is_digit(name.front()) || name.front() == '.');
  return is_valid ? name : '_' + name;
}

}  // namespace reachflow
