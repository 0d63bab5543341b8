#include "parser/omission_notes.h"

#include <fmt/format.h>

#include <set>

namespace reachflow {

void add_missing_equation_note(const syntax::Model& tree, const System& system,
                               const Network& network, DiagnosticNotes& notes) {
  std::set<std::string> without_equation;
  std::set<int> expected;
  for (int i = 0; i < system.declared_count && tree.automata.empty() && !system.is_discrete(); ++i)
    expected.insert(i);
  for (const Component& component : network.components) {
    if (!tree.automata.empty()) expected = component.get_flow_variables(network.variable_count);
    for (const Location& location : component.locations) {
      const std::set<int> with_equation =
          location.flow.get_updated_variables(network.variable_count);
      for (const int variable : expected) {
        if (!location.is_urgent && !with_equation.contains(variable))
          without_equation.insert(system.variables[variable]);
      }
    }
  }
  add_name_list_note(notes, "no equation for",
                     std::vector(without_equation.begin(), without_equation.end()),
                     system.is_hybrid() ? " in some modes: the default derivative is 0"
                                        : ": the default derivative is 0");
}

void add_omitted_mode_note(const syntax::Model& tree, const Specification& specification,
                           DiagnosticNotes& notes) {
  if (!tree.is_hybrid || !specification.has_unsafe_set() || !tree.automata.empty()) return;
  std::set<std::size_t> listed;
  for (const UnsafeRegion& region : specification.get_unsafe_regions()) {
    if (region.locations.empty()) return;
    listed.insert(region.locations.front().second);
  }
  std::vector<std::string_view> omitted;
  for (std::size_t i = 0; i < tree.modes.size(); ++i) {
    if (!listed.contains(i)) omitted.push_back(tree.modes[i].name.get_text());
  }
  if (omitted.empty()) return;
  notes.push_back(fmt::format(
      "`unsafe` omits mode{} {}, where all states are therefore safe{}",
      omitted.size() > 1 ? "s" : "", fmt::join(omitted, ", "),
      tree.dialect == syntax::Dialect::Flowstar ? "; Flow* 2.1.0 treats them as unsafe" : ""));
}

}  // namespace reachflow
