#include "parser/spaceex/schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "parser/spelling_suggestion.h"

namespace reachflow::spaceex {
namespace {

using KeywordList = std::vector<std::string_view>;

struct ElementRule {
  KeywordList required_attributes = {};
  KeywordList optional_attributes = {};
  KeywordList unique_attributes = {};  ///< No sibling of the same name has the same value.
  KeywordList children = {};
  bool has_text = false;
  bool is_repeatable = true;
};

constexpr auto ignored_elements =
    std::to_array<std::string_view>({"note", "labelposition", "middlepoint", "waypoints", "link"});
constexpr auto ignored_attributes =
    std::to_array<std::string_view>({"x", "y", "width", "height", "bezier", "placement", "xmlns"});

class SchemaChecker {
 public:
  void check_element(const XmlElement& element) const {
    const ElementRule& rule = rules_.at(element.name);
    check_attributes(element, rule);
    if (!rule.has_text && element.text.find_first_not_of(" \t\r\n") != std::string::npos)
      throw InputError(element.source_range,
                       fmt::format("<{}> contains text outside its child elements", element.name));
    std::set<std::array<std::string_view, 3>> seen;
    for (const XmlElement& child : element.children) {
      if (std::ranges::contains(ignored_elements, child.name)) continue;
      if (!std::ranges::contains(rule.children, child.name))
        throw InputError(child.source_range,
                         fmt::format("unknown element <{}> in <{}>{}", child.name, element.name,
                                     format_spelling_suggestion(child.name, rule.children)));
      check_element(child);
      const ElementRule& child_rule = rules_.at(child.name);
      if (!child_rule.is_repeatable && !seen.insert({child.name, "", ""}).second)
        throw InputError(child.source_range,
                         fmt::format("<{}> has a second <{}>; merge them or delete one",
                                     element.name, child.name));
      for (const std::string_view key : child_rule.unique_attributes) {
        if (!seen.insert({child.name, key, child.get_attribute(key)}).second)
          throw InputError(child.source_range,
                           fmt::format("an earlier <{}> has the same `{}`, {:?}", child.name, key,
                                       child.get_attribute(key)));
      }
    }
  }

 private:
  void check_attributes(const XmlElement& element, const ElementRule& rule) const {
    KeywordList known_attributes = rule.required_attributes;
    known_attributes.append_range(rule.optional_attributes);
    for (const auto& [key, value] : element.attributes) {
      // A prefixed attribute, such as xsi:schemaLocation, belongs to another XML namespace.
      if (std::ranges::contains(ignored_attributes, key) || key.contains(':')) continue;
      if (!std::ranges::contains(known_attributes, key))
        throw InputError(element.source_range,
                         fmt::format("unknown attribute `{}` in <{}>{}", key, element.name,
                                     format_spelling_suggestion(key, known_attributes)));
      const auto values = enumerations_.find(key);
      if (values != enumerations_.end() && !std::ranges::contains(values->second, value))
        throw InputError(element.source_range, fmt::format("`{}` is {:?}; expected one of {}", key,
                                                           value, fmt::join(values->second, ", ")));
    }
    for (const std::string_view key : rule.required_attributes) {
      if (element.get_attribute(key).empty())
        throw InputError(element.source_range,
                         fmt::format("<{}> needs the attribute `{}`", element.name, key));
    }
  }

  ElementRule text_rule_{.has_text = true, .is_repeatable = false};
  std::map<std::string_view, ElementRule> rules_{
      {"sspaceex", {{}, {"version", "math"}, {}, {"component"}}},
      {"component", {{"id"}, {}, {"id"}, {"param", "location", "transition", "bind"}}},
      {"param", {{"name"}, {"type", "local", "d1", "d2", "dynamics", "controlled"}, {"name"}}},
      {"location", {{"id", "name"}, {}, {"id", "name"}, {"invariant", "flow"}}},
      {"transition",
       {{"source", "target"},
        {"asap", "timedriven", "priority"},
        {},
        {"label", "guard", "assignment"}}},
      {"bind", {{"component", "as"}, {}, {"as"}, {"map"}}},
      {"map", {{"key"}, {}, {"key"}, {}, true}},
      {"invariant", text_rule_},
      {"flow", text_rule_},
      {"label", text_rule_},
      {"guard", text_rule_},
      {"assignment", text_rule_}};
  std::map<std::string_view, KeywordList> enumerations_{{"type", {"real", "int", "label"}},
                                                        {"dynamics", {"any", "const", "explicit"}},
                                                        {"local", {"true", "false"}},
                                                        {"controlled", {"true", "false"}}};
};

}  // namespace

void check_schema(const XmlElement& root) {
  if (root.name != "sspaceex")
    throw InputError(
        root.source_range,
        fmt::format("this XML is not a SpaceEx model: its root is <{}>, not <sspaceex>",
                    root.name));
  SchemaChecker().check_element(root);
}

}  // namespace reachflow::spaceex
