// No name or formula contains a double quote or a backslash, so none needs escaping.
#include "writers/graph_writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/model/transforms/dwell_time_bound.h"
#include "writers/model_syntax.h"

namespace reachflow {
namespace {

using LabelLines = std::vector<std::string>;

/// Returns a `label` attribute for `lines`, truncated to `max_line_count` lines of
/// `max_line_length` characters.
std::string format_graph_label(LabelLines lines) {
  constexpr std::size_t max_line_count = 16;
  constexpr std::size_t max_line_length = 80;
  if (lines.size() > max_line_count) {
    lines.resize(max_line_count);
    lines.back() = "...";
  }
  for (std::string& line : lines) {
    if (line.size() > max_line_length) line = line.substr(0, max_line_length) + "...";
  }
  return fmt::format("label=\"{}\"", fmt::join(lines, "\\n"));
}

class GraphWriter {
 public:
  explicit GraphWriter(const Model& model)
      : model_(model), names_(append_primed_names(model.system.variables)) {}

  std::string write_graph() {
    text_ = "digraph model {\n  rankdir=LR\n  node [shape=box, style=rounded]\n";
    const Network network = strip_dwell_time_bound(model_.system);
    for (std::size_t c = 0; c < network.components.size(); ++c) {
      std::set<std::size_t> initial_locations;
      for (const InitialSet& set : model_.system.automaton->get_initial_sets())
        initial_locations.insert(network.get_locations(set.mode)[c]);
      write_component(network.components[c], c, network.components[c].name, initial_locations);
    }
    std::size_t index = network.components.size();
    for (const Abstraction& abstraction : network.abstractions)
      write_component(abstraction.automaton, index++,
                      abstraction.automaton.name + " for " +
                          network.components[abstraction.replaced_component].name,
                      {abstraction.initial_location});
    return text_ + "}\n";
  }

 private:
  void append_lines(LabelLines& lines, const Conjunction& constraints,
                    std::string_view prefix = "") const {
    for (const Constraint& constraint : constraints) {
      for (const std::string& comparison : format_comparisons(constraint, names_))
        lines.push_back(std::string(prefix) + comparison);
    }
  }

  void append_lines(LabelLines& lines, const UpdateRelation& update,
                    std::string_view assignment_operator) const {
    for (const auto& [variable, value] : update.equations)
      lines.push_back(
          fmt::format("{}' {} {}", names_[variable], assignment_operator, value.to_string(names_)));
    append_lines(lines, update.relation);
  }

  bool is_unsafe_location(std::size_t component, std::size_t location_index) const {
    return std::ranges::any_of(
        model_.specification.get_unsafe_regions(), [&](const UnsafeRegion& region) {
          return std::ranges::count(region.locations, std::pair(component, location_index)) > 0;
        });
  }

  void write_component(const Component& component, std::size_t c, const std::string& title,
                       const std::set<std::size_t>& initial_locations) {
    text_ += title.empty() ? "  subgraph {\n"
                           : fmt::format("  subgraph cluster_{} {{\n    label=\"{}\"\n", c, title);
    for (const std::size_t initial_location : initial_locations)
      text_ += fmt::format("    s{0}_{1} [shape=point]\n    s{0}_{1} -> m{0}_{1}\n", c,
                           initial_location);
    for (std::size_t p = 0; p < component.locations.size(); ++p) {
      const Location& location = component.locations[p];
      LabelLines lines{location.name + (location.is_urgent ? " (urgent)" : "")};
      append_lines(lines, location.flow, "=");
      append_lines(lines, location.invariant, "while ");
      text_ += fmt::format("    m{}_{} [{}{}]\n", c, p, format_graph_label(std::move(lines)),
                           is_unsafe_location(c, p) ? ", color=red" : "");
      for (const Edge& edge : location.edges) {
        LabelLines edge_lines;
        if (!edge.label.empty()) edge_lines.push_back(edge.label);
        append_lines(edge_lines, edge.guard, edge.is_urgent ? "as soon as " : "if ");
        append_lines(edge_lines, edge.reset, ":=");
        text_ += fmt::format("    m{0}_{1} -> m{0}_{2} [{3}{4}]\n", c, p, edge.target,
                             format_graph_label(std::move(edge_lines)),
                             edge.is_urgent ? ", style=bold" : "");
      }
    }
    text_ += "  }\n";
  }

  const Model& model_;
  std::vector<std::string> names_;
  std::string text_;
};

}  // namespace

std::string format_graphviz(const Model& model) { return GraphWriter(model).write_graph(); }

}  // namespace reachflow
