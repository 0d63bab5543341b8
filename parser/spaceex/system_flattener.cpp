#include "parser/spaceex/system_flattener.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "parser/spaceex/formula_reader.h"
#include "parser/spaceex/schema.h"
#include "parser/spelling_suggestion.h"

namespace reachflow::spaceex {
namespace {

constexpr std::size_t max_instance_count = 10'000;
constexpr int max_hierarchy_depth = 64;

/// The values and labels to which the parameters of one instance are bound.
struct InstanceBinding {
  std::string path;  ///< Empty for the system.
  ReplacementMap values = {};
  std::map<std::string, syntax::Lexeme, std::less<>> labels = {};

  std::string qualify_name(std::string_view name) const {
    return path.empty() ? std::string(name) : fmt::format("{}.{}", path, name);
  }
};

/// Returns the error that `name` is not a key of `entries`, with a spelling suggestion.
InputError make_lookup_error(const SourceRange& source_range, std::string_view name,
                             std::string_view problem, const auto& entries) {
  const std::vector<std::string_view> keys(std::from_range, std::views::keys(entries));
  return {source_range,
          fmt::format("{:?} {}{}", name, problem, format_spelling_suggestion(name, keys))};
}

bool is_label(const XmlElement& parameter) { return parameter.get_attribute("type") == "label"; }

class SystemFlattener {
 public:
  SystemFlattener(SourcePool& sources, DiagnosticNotes& notes)
      : sources_(sources), notes_(notes), root_(parse_xml(sources.get_file())) {
    check_schema(root_);
    for (const XmlElement* const component : root_.get_children("component"))
      components_.emplace(component->get_attribute("id"), component);
  }

  System flatten_component(const syntax::Lexeme& name) {
    instantiate_component(find_component(name.get_text(), name), {}, 0);
    if (ignored_attribute_)
      notes_.push_back(
          fmt::format("line {}: `asap`, `timedriven` and `priority` have no effect, as in SpaceEx",
                      ignored_attribute_->get_line_number()));
    return std::move(system_);
  }

 private:
  const XmlElement& find_component(std::string_view id, const SourceRange& source_range) const {
    const auto found = components_.find(id);
    if (found == components_.end())
      throw make_lookup_error(source_range, id, "is not a component of the model", components_);
    return *found->second;
  }

  const Source& add_text_source(const XmlElement& element) {
    text_byte_count_ += element.text.size() + 1;
    if (text_byte_count_ > limits::max_model_bytes)
      throw InputError(element.source_range,
                       fmt::format("the formulas of all instances exceed the limit of {} MiB",
                                   limits::max_model_bytes >> 20));
    return sources_.add_source(element.text, element.text_start);
  }

  void instantiate_component(const XmlElement& component, InstanceBinding binding, int depth) {
    if (depth > max_hierarchy_depth || ++instance_count_ > max_instance_count)
      throw InputError(component.source_range,
                       fmt::format("the system has more than {} levels or {} instances",
                                   max_hierarchy_depth, max_instance_count));
    for (const XmlElement* const parameter : component.get_children("param"))
      declare_parameter(*parameter, binding);
    const std::vector<const XmlElement*> binds = component.get_children("bind");
    if (binds.empty()) return add_instance(component, binding);
    if (!component.get_children("location").empty() ||
        !component.get_children("transition").empty())
      throw InputError(binds.front()->source_range,
                       "a component cannot have both <bind> elements and locations or transitions");
    for (const XmlElement* const bind : binds) {
      const XmlElement& child =
          find_component(bind->get_attribute("component"), bind->source_range);
      instantiate_component(child, read_binding(*bind, child, binding), depth + 1);
    }
  }

  InstanceBinding read_binding(const XmlElement& bind, const XmlElement& component,
                               const InstanceBinding& parent) {
    std::map<std::string_view, const XmlElement*> unmapped;
    for (const XmlElement* const parameter : component.get_children("param"))
      unmapped.emplace(parameter->get_attribute("name"), parameter);
    InstanceBinding binding{parent.qualify_name(bind.get_attribute("as"))};
    for (const XmlElement* const map : bind.get_children("map")) {
      const std::string_view key = map->get_attribute("key");
      const auto parameter = unmapped.extract(key);
      if (parameter.empty())
        throw make_lookup_error(map->source_range, key, "is not a parameter of the bound component",
                                unmapped);
      if (parameter.mapped()->get_attribute("local") == "true")
        throw InputError(map->source_range,
                         fmt::format("{:?} is local, so it cannot be mapped", key));
      if (is_label(*parameter.mapped())) {
        binding.labels.emplace(key, find_label(*map, parent));
      } else {
        Expr value = read_expression(add_text_source(*map));
        rename_variables(parent, value);
        binding.values.emplace(key, value.kind == Expr::Kind::Name ? value : make_group(value));
      }
    }
    for (const auto& [name, parameter] : unmapped) {
      if (parameter->get_attribute("local") == "false")
        throw InputError(bind.source_range,
                         fmt::format("parameter {:?} is not local, so it needs a <map>", name));
    }
    return binding;
  }

  /// A parameter that is not mapped belongs to its instance. Only that declaration determines
  /// whether the variable is constant.
  void declare_parameter(const XmlElement& parameter, InstanceBinding& binding) {
    const std::string_view name = parameter.get_attribute("name");
    const std::string path = binding.qualify_name(name);
    if (is_label(parameter)) {
      if (!binding.labels.contains(name))
        binding.labels.emplace(name,
                               sources_.add_identifier(path, parameter.source_range, label_names_));
      return;
    }
    for (const std::string_view key : {"d1", "d2"}) {
      if (parameter.attributes.contains(key) && parameter.get_attribute(key) != "1")
        throw InputError(parameter.source_range, "vector and matrix parameters are not supported");
    }
    if (parameter.get_attribute("type") == "int")
      throw InputError(parameter.source_range, "parameters of type int are not supported");
    if (binding.values.contains(name)) return;
    check_variable_count(system_.variables.size() + 1, parameter.source_range);
    const syntax::Lexeme identifier =
        sources_.add_identifier(path, parameter.source_range, variable_names_);
    binding.values.emplace(name, make_name(identifier));
    variable_indices_.emplace(identifier.get_text(), system_.variables.size());
    system_.variables.push_back({identifier, path, parameter.get_attribute("dynamics") == "const"});
  }

  /// The label that the text of `element` names.
  static syntax::Lexeme find_label(const XmlElement& element, const InstanceBinding& binding) {
    const std::string_view name = get_trimmed_text(element);
    const auto found = binding.labels.find(name);
    if (found == binding.labels.end())
      throw make_lookup_error(element.text_start, name, "is not a label of this component",
                              binding.labels);
    return found->second;
  }

  static std::string_view get_trimmed_text(const XmlElement& element) {
    std::string_view text = element.text;
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r\n")));
    return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  }

  void rename_variables(const InstanceBinding& binding, Expr& expr) {
    visit_names(expr, [&](const syntax::Lexeme& name, bool /*is_primed*/) {
      if (!binding.values.contains(name.get_text()))
        throw make_lookup_error(name, name.get_text(), "is not a variable of this component",
                                binding.values);
    });
    substitution_.replace_names(binding.values, expr);
  }

  /// Returns the clauses of the child element `name` of `parent`. An absent child is the formula
  /// `true`.
  syntax::Formula read_clauses(const XmlElement& parent, std::string_view name, FormulaKind kind,
                               const InstanceBinding& binding) {
    const std::vector<const XmlElement*> elements = parent.get_children(name);
    if (elements.empty()) return syntax::Formula(1);
    syntax::Formula clauses = read_formula(add_text_source(*elements.front()), kind);
    if (clauses.size() > 1 && name != "guard")
      throw InputError(elements.front()->source_range,
                       fmt::format("a disjunction in <{}> is not supported", name));
    for (syntax::ConjunctiveClause& clause : clauses) {
      if (!clause.locations.empty())
        throw InputError(clause.locations.front().location,
                         "loc() is allowed only in the configuration");
      for (Comparison& comparison : clause.comparisons) {
        for (Expr& side : comparison.sides) rename_variables(binding, side);
      }
    }
    return clauses;
  }

  void add_instance(const XmlElement& component, const InstanceBinding& binding) {
    Instance& instance = system_.instances[system_.instances.size()];
    instance.path = binding.path.empty() ? component.get_attribute("id") : binding.path;
    instance.name = sources_.add_identifier(instance.path, component.source_range, instance_names_);
    for (const syntax::Lexeme& label : std::views::values(binding.labels))
      instance.labels.emplace(label.get_text(), label);
    for (const XmlElement* const parameter : component.get_children("param")) {
      if (is_label(*parameter) || parameter->get_attribute("controlled") == "false") continue;
      const Expr& value = binding.values.find(parameter->get_attribute("name"))->second;
      if (value.kind != Expr::Kind::Name) continue;
      instance.controlled_variables.insert(value.source_range.get_text());
      system_.variables[variable_indices_.at(value.source_range.get_text())].is_controlled = true;
    }
    NameSet mode_names;
    std::map<std::string_view, std::size_t> mode_indices;
    for (const XmlElement* const location : component.get_children("location")) {
      mode_indices.emplace(location->get_attribute("id"), instance.modes.size());
      instance.modes.push_back(read_mode(*location, binding, mode_names));
    }
    if (instance.modes.empty())
      throw InputError(component.source_range, "this component has no <location>");
    for (const XmlElement* const transition : component.get_children("transition"))
      add_transitions(*transition, mode_indices, binding, instance);
  }

  Mode read_mode(const XmlElement& location, const InstanceBinding& binding, NameSet& mode_names) {
    const std::string_view name = location.get_attribute("name");
    Mode mode{sources_.add_identifier(name, location.source_range, mode_names), std::string(name)};
    syntax::Formula invariant =
        read_clauses(location, "invariant", FormulaKind::Condition, binding);
    mode.invariant = invariant.empty() ? Comparisons(1) : std::move(invariant.front().comparisons);
    syntax::Formula flow = read_clauses(location, "flow", FormulaKind::Flow, binding);
    mode.is_urgent = flow.empty();
    if (!mode.is_urgent) mode.flow = std::move(flow.front().comparisons);
    return mode;
  }

  /// Adds one transition per clause of the guard, and none if the assignment is false.
  void add_transitions(const XmlElement& element,
                       const std::map<std::string_view, std::size_t>& mode_indices,
                       const InstanceBinding& binding, Instance& instance) {
    const auto find_mode = [&](std::string_view attribute) {
      const auto found = mode_indices.find(element.get_attribute(attribute));
      if (found == mode_indices.end())
        throw InputError(element.source_range,
                         fmt::format("`{}` is not the id of a <location>", attribute));
      return found->second;
    };
    if (element.get_attribute("asap") == "true" || element.get_attribute("timedriven") == "true" ||
        element.attributes.contains("priority"))
      ignored_attribute_ = ignored_attribute_.value_or(element.source_range);
    Transition transition{find_mode("source"), find_mode("target"), {}};
    for (const XmlElement* const label : element.get_children("label")) {
      if (!get_trimmed_text(*label).empty()) transition.label = find_label(*label, binding);
    }
    for (syntax::ConjunctiveClause& guard :
         read_clauses(element, "guard", FormulaKind::Condition, binding)) {
      for (syntax::ConjunctiveClause& assignment :
           read_clauses(element, "assignment", FormulaKind::Assignment, binding)) {
        Transition& added = instance.transitions.emplace_back(transition);
        added.guard = std::move(guard.comparisons);
        added.assignment = std::move(assignment.comparisons);
      }
    }
  }

  SourcePool& sources_;
  DiagnosticNotes& notes_;
  XmlElement root_;
  std::map<std::string_view, const XmlElement*> components_;
  std::map<std::string_view, std::size_t> variable_indices_;
  NameSet variable_names_;
  NameSet label_names_;
  NameSet instance_names_;
  Substitution substitution_;
  std::size_t instance_count_ = 0;
  std::size_t text_byte_count_ = 0;
  std::optional<SourceRange> ignored_attribute_;
  System system_;
};

}  // namespace

System flatten_system(SourcePool& xml, const syntax::Lexeme& system_name, DiagnosticNotes& notes) {
  return SystemFlattener(xml, notes).flatten_component(system_name);
}

}  // namespace reachflow::spaceex
