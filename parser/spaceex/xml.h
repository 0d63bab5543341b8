#pragma once

#include <map>
#include <string>
#include <vector>

#include "parser/source.h"

namespace reachflow::spaceex {

struct XmlElement {
  std::string name;
  SourceRange source_range;
  std::map<std::string, std::string, std::less<>> attributes = {};
  std::vector<XmlElement> children = {};
  std::string text = {};  ///< Its direct character data, as UTF-8.
  SourceRange text_start = {};

  /// Returns an empty string if the attribute `key` is absent.
  std::string_view get_attribute(std::string_view key) const;
  std::vector<const XmlElement*> get_children(std::string_view child_name) const;
};

/// Returns the root element of `file`. Internal entities are expanded, and no other file is read.
/// Throws InputError.
XmlElement parse_xml(const Source& file);

}  // namespace reachflow::spaceex
