#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "parser/syntax.h"

namespace reachflow {

/// Maps mode names to locations. The single mode of a continuous model has no name.
class ModeTable {
 public:
  /// A component index, and a location index within that component.
  using LocationIndex = std::pair<std::size_t, std::size_t>;

  /// Adds the next component. Each of `modes` is registered as `prefix` followed by its name.
  void add_component(std::string_view prefix, std::span<const syntax::Mode> modes);

  LocationIndex operator[](const syntax::Lexeme& name) const;
  /// Throws InputError if two of `names` belong to the same component.
  std::vector<LocationIndex> find_locations(std::span<const syntax::Lexeme> names) const;

 private:
  std::map<std::string, LocationIndex, std::less<>> indices_;
  std::size_t component_count_ = 0;
};

}  // namespace reachflow
